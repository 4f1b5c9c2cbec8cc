import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { LocalStorage } from './local-storage.js';
import type { Storage } from './storage.js';

/** Reads a real table, and keeps every write in a scratch folder. For dry runs, while nobody else writes. */
export class TrialStorage implements Storage {
  readonly location: string;
  readonly #real: Storage;
  readonly #scratch: LocalStorage;

  constructor(real: Storage, scratchFolder: string) {
    this.location = real.location;
    this.#real = real;
    this.#scratch = new LocalStorage(scratchFolder);
  }

  async read(path: string): Promise<Buffer | undefined> {
    return (await this.#scratch.read(path)) ?? this.#real.read(path);
  }

  create(path: string, bytes: Buffer): Promise<boolean> {
    return this.#scratch.create(path, bytes);
  }

  put(path: string, write: (localPath: string) => Promise<unknown>): Promise<number> {
    return this.#scratch.put(path, write);
  }

  async localPaths(paths: readonly string[]): Promise<string[]> {
    const found: string[] = [];
    for (const path of paths) {
      const own = join(this.#scratch.location, path);
      found.push(...(existsSync(own) ? [own] : await this.#real.localPaths([path])));
    }
    return found;
  }

  list(): Promise<string[]> {
    return this.#scratch.list();
  }

  remove(path: string): Promise<void> {
    return this.#scratch.remove(path);
  }

  discardUnfinishedWrites(): Promise<void> {
    return this.#scratch.discardUnfinishedWrites();
  }
}
