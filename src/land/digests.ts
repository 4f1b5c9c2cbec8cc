import { codeOf } from '../diagnostics/errors.js';
import { mapFew } from '../time/map-few.js';
import { digestOf } from './file-digest.js';
import type { FileEntry } from './journal-entries.js';
import type { Land } from './land.js';
import { FILES_AT_ONCE, type LandFile } from './land-file.js';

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

  ofAll(files: readonly LandFile[]): Promise<(string | null)[]> {
    return mapFew(files, (file) => this.of(file), FILES_AT_ONCE);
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
