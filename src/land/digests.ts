import { codeOf } from '../diagnostics/errors.js';
import type { FileEntry } from './journal-entries.js';
import type { Land } from './land.js';
import { digestOf, type LandFile } from './land-file.js';

const FILES_AT_ONCE = 16;
const UNREADABLE = ['EACCES', 'EPERM', 'ENOENT'];

/** The SHA-256 of the files of one pass, each worked out once. Null for a file that can't be read. */
export class Digests {
  readonly #land: Land;
  readonly #pending: ReadonlyMap<string, FileEntry>;
  readonly #known = new Map<string, Promise<string | null>>();

  constructor(land: Land, pending: ReadonlyMap<string, FileEntry>) {
    this.#land = land;
    this.#pending = pending;
  }

  of(file: LandFile): Promise<string | null> {
    const digest = this.#known.get(file.name) ?? this.#find(file);
    this.#known.set(file.name, digest);
    return digest;
  }

  async ofAll(files: readonly LandFile[]): Promise<(string | null)[]> {
    const digests: (string | null)[] = [];
    for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
      const some = files.slice(start, start + FILES_AT_ONCE);
      digests.push(...(await Promise.all(some.map((file) => this.of(file)))));
    }
    return digests;
  }

  async #find(file: LandFile): Promise<string | null> {
    if (file.oddity) return null;
    const { identity, record } = this.#pending.get(file.name) ?? {};
    if (identity === file.identity && Date.parse(record!.landedAt) === file.changedAtMs) {
      return record!.sha256;
    }
    await this.#land.fetch([file]);
    return digestOf(file).catch((error) => {
      if (UNREADABLE.includes(codeOf(error) ?? '')) return null;
      throw error;
    });
  }
}
