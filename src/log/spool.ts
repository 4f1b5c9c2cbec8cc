import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Parcel } from './event-log.js';

const MAX_BYTES_IN_MEMORY = 32 * 2 ** 20;

type Spilled = Omit<Parcel, 'records'> & { readonly position: number; readonly length: number };

/** Holds parcels until all are known to be good. Past a limit it keeps them on disk. */
export class Spool implements Iterable<Parcel> {
  sizeBytes = 0;
  readonly #parcels: (Parcel | Spilled)[] = [];
  #file: { descriptor: number; length: number } | undefined;

  add(parcels: readonly Parcel[]): void {
    for (const parcel of parcels) {
      this.sizeBytes += parcel.records.length;
      this.#parcels.push(this.sizeBytes <= MAX_BYTES_IN_MEMORY ? parcel : this.#spill(parcel));
    }
  }

  *[Symbol.iterator](): Iterator<Parcel> {
    for (const parcel of this.#parcels) {
      if ('records' in parcel) {
        yield parcel;
        continue;
      }
      const records = Buffer.allocUnsafe(parcel.length);
      readSync(this.#file!.descriptor, records, 0, parcel.length, parcel.position);
      yield { ...parcel, records };
    }
  }

  close(): void {
    if (this.#file) closeSync(this.#file.descriptor);
  }

  #spill({ records, ...place }: Parcel): Spilled {
    this.#file ??= { descriptor: openUnnamedFile(), length: 0 };
    const position = this.#file.length;
    writeFileSync(this.#file.descriptor, records);
    this.#file.length += records.length;
    return { ...place, position, length: records.length };
  }
}

/** With no name left, the file goes away however the process ends. */
function openUnnamedFile(): number {
  const path = join(tmpdir(), `lakeweir-spool-${randomUUID()}`);
  const descriptor = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return descriptor;
}
