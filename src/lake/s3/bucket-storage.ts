import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { LakeweirError } from '../../diagnostics/errors.js';
import { mapFew } from '../../time/map-few.js';
import { versionOfDataPath } from '../data-file.js';
import { unlessMissing } from '../durable-files.js';
import { LocalStorage } from '../local-storage.js';
import type { Storage } from '../storage.js';
import type { Bucket } from './bucket.js';
import { download, upload } from './transfers.js';

/** Longer than any query, which opens its files as it goes. */
const CACHE_KEEP_MS = 86_400_000;
const EVICTION_GAP_MS = 3_600_000;

/** A table in a bucket. DuckDB reads and writes its Parquet files in a local cache. */
export class BucketStorage implements Storage {
  readonly location: string;
  readonly #bucket: Bucket;
  readonly #folder: string;
  readonly #cache: LocalStorage;
  #evictedMs = 0;

  constructor(bucket: Bucket, folder: string, cacheFolder: string) {
    this.location = bucket.client.place(folder);
    this.#bucket = bucket;
    this.#folder = folder;
    this.#cache = new LocalStorage(cacheFolder);
  }

  async read(path: string): Promise<Buffer | undefined> {
    return (await this.#bucket.get(this.#keyOf(path)))?.body;
  }

  async create(path: string, bytes: Buffer): Promise<boolean> {
    return (await this.#bucket.swap(this.#keyOf(path), undefined, bytes)) !== undefined;
  }

  async put(path: string, write: (localPath: string) => Promise<unknown>): Promise<number> {
    await this.#evictIfDue();
    return this.#cache.put(path, async (draft) => {
      await write(draft);
      await upload(this.#bucket, draft, this.#keyOf(path));
    });
  }

  async localPaths(paths: readonly string[]): Promise<string[]> {
    const localPaths = await mapFew(paths, (path) => this.#fetch(path));
    await this.#evictIfDue();
    return localPaths;
  }

  async list(): Promise<string[]> {
    const { objects, folders } = await this.#bucket.list(this.#folder);
    return [...objects.keys(), ...folders];
  }

  async remove(path: string): Promise<void> {
    await this.#bucket.remove(this.#keyOf(path));
    await this.#cache.remove(path);
  }

  discardUnfinishedWrites(): Promise<void> {
    return this.#cache.discardUnfinishedWrites();
  }

  #keyOf(path: string): string {
    return `${this.#folder}/${path}`;
  }

  async #fetch(path: string): Promise<string> {
    const localPath = join(this.#cache.location, path);
    // A data file's name is never used again. A checkpoint's is, by a Stage that starts afresh.
    const now = new Date();
    const isCached =
      versionOfDataPath(path) !== undefined &&
      (await unlessMissing(utimes(localPath, now, now).then(() => true)));
    if (isCached) return localPath;
    // The path comes from a commit in the bucket, and must not lead out of the cache.
    const stored = path.includes('..') ? undefined : await this.#bucket.head(this.#keyOf(path));
    if (stored && (await download(this.#bucket, stored, localPath))) return localPath;
    throw new LakeweirError(`${this.location}/${path} is missing. Restore it from a backup.`);
  }

  async #evictIfDue(): Promise<void> {
    const nowMs = Date.now();
    if (nowMs - this.#evictedMs < EVICTION_GAP_MS) return;
    this.#evictedMs = nowMs;
    const { location } = this.#cache;
    for (const name of (await unlessMissing(readdir(location, { recursive: true }))) ?? []) {
      const stats = await unlessMissing(stat(join(location, name)));
      if (stats?.isFile() && nowMs - stats.mtimeMs > CACHE_KEEP_MS)
        await rm(join(location, name), { force: true });
    }
  }
}
