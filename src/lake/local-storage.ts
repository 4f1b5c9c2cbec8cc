import { randomUUID } from 'node:crypto';
import { readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { flush, linkIfFree, makeFolder, unlessMissing } from './durable-files.js';
import type { Storage } from './storage.js';

/** Delta readers pass over names that start with `_`. */
const DRAFTS = '_drafts';

/** A table in a folder, which is made on the first write. */
export class LocalStorage implements Storage {
  readonly location: string;

  constructor(folder: string) {
    this.location = resolve(folder);
  }

  read(path: string): Promise<Buffer | undefined> {
    return unlessMissing(readFile(join(this.location, path)));
  }

  create(path: string, bytes: Buffer): Promise<boolean> {
    return this.#store(path, (draft) => writeFile(draft, bytes), linkIfFree);
  }

  put(path: string, write: (localPath: string) => Promise<unknown>): Promise<number> {
    return this.#store(path, write, async (draft, target) => {
      await rename(draft, target);
      return (await stat(target)).size;
    });
  }

  async localPaths(paths: readonly string[]): Promise<string[]> {
    return paths.map((path) => join(this.location, path));
  }

  async list(): Promise<string[]> {
    return (await unlessMissing(readdir(this.location))) ?? [];
  }

  remove(path: string): Promise<void> {
    return rm(join(this.location, path), { force: true });
  }

  async discardUnfinishedWrites(): Promise<void> {
    const drafts = (await unlessMissing(readdir(join(this.location, DRAFTS)))) ?? [];
    for (const draft of drafts) await this.remove(join(DRAFTS, draft));
  }

  async #store<Result>(
    path: string,
    write: (draft: string) => Promise<unknown>,
    publish: (draft: string, target: string) => Promise<Result>,
  ): Promise<Result> {
    const draft = join(this.location, DRAFTS, randomUUID());
    const target = join(this.location, path);
    await makeFolder(dirname(target));
    await makeFolder(dirname(draft));
    try {
      await write(draft);
      await flush(draft);
      const result = await publish(draft, target);
      await flush(dirname(target));
      return result;
    } finally {
      await rm(draft, { force: true });
    }
  }
}
