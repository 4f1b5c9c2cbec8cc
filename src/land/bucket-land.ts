import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { LakeweirError } from '../diagnostics/errors.js';
import { type Bucket, OWN_FOLDER, type StoredObject } from '../lake/s3/bucket.js';
import { copy, download, upload } from '../lake/s3/transfers.js';
import { mapFew } from '../time/map-few.js';
import { fingerprint } from './fingerprints.js';
import type { Land } from './land.js';
import { folderOddity, inspectFile, type LandFile, MAX_NAME_BYTES } from './land-file.js';

interface BucketFile extends LandFile {
  readonly stored: StoredObject;
}

const REQUESTS_AT_ONCE = 16;

const isInBucket = (file: LandFile): file is BucketFile => 'stored' in file;
const versionOf = ({ etag, bytes, modifiedAtMs }: StoredObject): string =>
  `${etag.replaceAll('"', '')}-${bytes}-${modifiedAtMs}`;

/**
 * Land and Ingested in a bucket. A move is a copy that carries the file's identity, then a delete.
 * A claimed file stays in Land until its copy is in Ingested, so no crash or lost lease can lose it.
 */
export class BucketLand implements Land {
  readonly path: string;
  readonly ingestedPath: string;
  readonly #bucket: Bucket;
  readonly #land: string;
  readonly #ingested: string;
  readonly #work: string;
  readonly #downloads: string;
  /** A listing lacks identities, so each version is asked for its own once. */
  readonly #known = new Map<string, BucketFile>();

  /** Whoever ends a session empties `downloadFolder`. */
  constructor(bucket: Bucket, entity: string, downloadFolder: string) {
    this.#bucket = bucket;
    this.#land = `SDL/Land/${entity}`;
    this.#ingested = `SDL/Ingested/${entity}`;
    this.#work = `${OWN_FOLDER}/${entity}`;
    this.#downloads = downloadFolder;
    this.path = bucket.client.place(this.#land);
    this.ingestedPath = bucket.client.place(this.#ingested);
  }

  async find(name: string): Promise<BucketFile | undefined> {
    const file = await this.#inspect(this.#land, name);
    if (file) this.#known.set(name, file);
    else this.#known.delete(name);
    return file;
  }

  async names(): Promise<string[]> {
    const { objects, folders } = await this.#bucket.list(this.#land);
    return [...objects.keys(), ...folders];
  }

  async list(accepts: (name: string) => boolean): Promise<LandFile[]> {
    const { objects, folders } = await this.#bucket.list(this.#land);
    for (const name of this.#known.keys()) if (!objects.has(name)) this.#known.delete(name);
    const describe = async (name: string): Promise<LandFile | undefined> => {
      const known = this.#known.get(name);
      return known && versionOf(known.stored) === versionOf(objects.get(name)!)
        ? known
        : this.find(name);
    };
    const files = await mapFew([...objects.keys()].filter(accepts), describe, REQUESTS_AT_ONCE);
    const nested = folders
      .filter((name) => accepts(name) && !objects.has(name))
      .map((name) => ({
        name,
        path: '',
        bytes: 0,
        identity: '',
        changedAtMs: 0,
        isFolder: true,
        oddity: folderOddity(name),
      }));
    return [...files.filter((file) => file !== undefined), ...nested];
  }

  watch(): undefined {
    return undefined;
  }

  async fetch(files: readonly LandFile[]): Promise<void> {
    const missing = files.filter(isInBucket).filter(({ path }) => !existsSync(path));
    await mapFew(missing, ({ stored, path }) => download(this.#bucket, stored, path));
  }

  inspectAgain(file: LandFile): Promise<LandFile | undefined> {
    return isInBucket(file) ? this.find(file.name) : inspectFile(file.name, file.path);
  }

  async copyIn({ name, path }: LandFile): Promise<string> {
    const identity = randomUUID();
    await upload(this.#bucket, path, `${this.#work}/copying/${name}`, identity);
    return identity;
  }

  async finishDelivery({ isWhole = false } = {}): Promise<void> {
    const mark = `${this.#work}/delivered`;
    if (isWhole)
      await this.#bucket.client.send({ method: 'PUT', key: mark, body: Buffer.from('whole') });
    const isDelivered = isWhole || (await this.#bucket.head(mark)) !== undefined;
    await this.#empty('copying', async (file) => isDelivered && this.#copyToLand(file));
    if (isDelivered) await this.#bucket.remove(mark);
  }

  async setAside(file: LandFile): Promise<void> {
    await this.#copyAside(file as BucketFile);
    await this.#removeFromLand(file);
  }

  async claim(files: readonly LandFile[]): Promise<boolean> {
    const claim = ({ stored, name, identity }: BucketFile): Promise<boolean> =>
      copy(this.#bucket, stored, `${this.#work}/claimed/${name}`, identity);
    return (await mapFew(files as BucketFile[], claim, REQUESTS_AT_ONCE)).every(Boolean);
  }

  releaseClaims(archivedAs: (file: LandFile) => string | undefined): Promise<void> {
    return this.#empty('claimed', async (file) => {
      const place = archivedAs(file);
      if (place === undefined) return this.#copyToLand(file);
      await this.#copy(file, `${this.#ingested}/${place}`);
      await this.#removeFromLand(file);
    });
  }

  async isFree(place: string): Promise<boolean> {
    return !(await this.#bucket.head(`${this.#ingested}/${place}`));
  }

  async copyOut(name: string, archivedAs: string | null, to: string): Promise<boolean> {
    const stored = await this.#bucket.head(
      archivedAs === null ? `${this.#land}/${name}` : `${this.#ingested}/${archivedAs}`,
    );
    return stored !== undefined && download(this.#bucket, stored, to);
  }

  async #inspect(folder: string, name: string): Promise<BucketFile | undefined> {
    const stored = await this.#bucket.head(`${folder}/${name}`);
    if (!stored) return undefined;
    const version = versionOf(stored);
    return {
      name,
      path: join(this.#downloads, fingerprint(name, version), name),
      bytes: stored.bytes,
      identity: stored.label ?? version,
      changedAtMs: stored.modifiedAtMs,
      isFolder: false,
      oddity:
        Buffer.byteLength(name) > MAX_NAME_BYTES
          ? `The name ${name} is too long. Rename the file.`
          : undefined,
      stored,
    };
  }

  /** Removes each file of a work folder once `keep` has put it elsewhere. */
  async #empty(
    work: 'copying' | 'claimed',
    keep: (file: BucketFile) => Promise<unknown>,
  ): Promise<void> {
    const folder = `${this.#work}/${work}`;
    const move = async (name: string): Promise<void> => {
      const file = await this.#inspect(folder, name);
      if (!file) return;
      await keep(file);
      await this.#bucket.remove(file.stored.key, file.stored.etag);
    };
    await mapFew([...(await this.#bucket.list(folder)).objects.keys()], move, REQUESTS_AT_ONCE);
  }

  /** If a newer file has its name, that one stays. */
  async #copyToLand(file: BucketFile): Promise<void> {
    const present = await this.find(file.name);
    if (!present) await this.#copy(file, `${this.#land}/${file.name}`);
    else if (present.identity !== file.identity) await this.#copyAside(file);
  }

  #copyAside(file: BucketFile): Promise<void> {
    return this.#copy(file, `${this.#land}/.replaced/${randomUUID()}/${file.name}`);
  }

  async #copy({ stored, identity }: BucketFile, key: string): Promise<void> {
    if (await copy(this.#bucket, stored, key, identity)) return;
    throw new LakeweirError(
      `${this.#bucket.client.place(stored.key)} changed while it was moved. Try again.`,
    );
  }

  async #removeFromLand({ name, identity }: LandFile): Promise<void> {
    const present = await this.find(name);
    if (present?.identity === identity)
      await this.#bucket.remove(present.stored.key, present.stored.etag);
  }
}
