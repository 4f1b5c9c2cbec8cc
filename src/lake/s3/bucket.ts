import { randomUUID } from 'node:crypto';
import { LakeweirError } from '../../diagnostics/errors.js';
import {
  NOT_FOUND,
  PRECONDITION_FAILED,
  S3Client,
  type S3Options,
  type S3Reply,
} from './s3-client.js';
import { XmlElement } from './s3-xml.js';

/** One version of an object. */
export interface StoredObject {
  readonly key: string;
  readonly etag: string;
  readonly bytes: number;
  /** In whole seconds, by the store's clock. */
  readonly modifiedAtMs: number;
}

export interface ObjectContent {
  readonly body: Buffer;
  readonly etag: string;
  /** By the store's own clock, so machines need not agree on the time. */
  readonly ageMs: number;
}

/** The names straight under a prefix, without it. */
export interface Listing {
  readonly objects: ReadonlyMap<string, StoredObject>;
  readonly folders: readonly string[];
}

/** Lakeweir's own objects, beside SDL and FDL. */
export const OWN_FOLDER = '_lakeweir';
export const LABEL_HEADER = 'x-amz-meta-lakeweir';

const wholeSeconds = (time = ''): number => Math.floor(Date.parse(time) / 1000) * 1000;
/** Listings encode names as a form does. */
const decodeListed = (name: string): string => decodeURIComponent(name.replaceAll('+', ' '));

/** The objects under the lake's prefix. */
export class Bucket {
  readonly client: S3Client;
  #checked: Promise<void> | undefined;

  constructor(options: S3Options) {
    this.client = new S3Client(options);
  }

  async get(key: string): Promise<ObjectContent | undefined> {
    const { status, body, headers } = await this.client.send({
      method: 'GET',
      key,
      accepts: [NOT_FOUND],
    });
    if (status === NOT_FOUND) return undefined;
    return {
      body,
      etag: headers.etag!,
      ageMs: wholeSeconds(headers.date) - wholeSeconds(headers['last-modified']),
    };
  }

  /** `label` is what the object was uploaded or copied with. */
  async head(key: string): Promise<(StoredObject & { label: string | undefined }) | undefined> {
    const { status, headers } = await this.client.send({
      method: 'HEAD',
      key,
      accepts: [NOT_FOUND],
    });
    if (status === NOT_FOUND) return undefined;
    return {
      key,
      etag: headers.etag!,
      bytes: Number(headers['content-length']),
      modifiedAtMs: wholeSeconds(headers['last-modified']),
      label: headers[LABEL_HEADER] as string | undefined,
    };
  }

  /**
   * Writes an object only if it still has the ETag or, without one, doesn't exist. Resolves its new
   * ETag, or undefined when another writer came first.
   */
  async swap(key: string, etag: string | undefined, body: Buffer): Promise<string | undefined> {
    await this.requireConditions();
    return this.#swap(key, etag, body);
  }

  /** With an ETag, a store that can will spare another version. */
  async remove(key: string, etag?: string): Promise<void> {
    const headers: Record<string, string> = etag ? { 'If-Match': etag } : {};
    await this.client.send({
      method: 'DELETE',
      key,
      headers,
      accepts: [NOT_FOUND, PRECONDITION_FAILED],
    });
  }

  async list(folder: string): Promise<Listing> {
    const prefix = `${this.client.options.prefix}${folder}/`;
    const query = { 'list-type': '2', delimiter: '/', 'encoding-type': 'url', prefix };
    const objects = new Map<string, StoredObject>();
    const folders: string[] = [];
    for (let token = ''; ;) {
      const next: Record<string, string> = token ? { 'continuation-token': token } : {};
      const page = this.#pageOf(
        await this.client.send({ method: 'GET', query: { ...query, ...next } }),
      );
      const nameOf = (key: string): string =>
        (page.text('EncodingType') === 'url' ? decodeListed(key) : key).slice(prefix.length);
      for (const entry of page.all('Contents')) {
        const name = nameOf(entry.text('Key'));
        // Consoles make an object of the folder itself.
        if (name === '') continue;
        objects.set(name, {
          key: `${folder}/${name}`,
          etag: entry.text('ETag'),
          bytes: Number(entry.text('Size')),
          modifiedAtMs: wholeSeconds(entry.text('LastModified')),
        });
      }
      folders.push(
        ...page.all('CommonPrefixes').map((entry) => nameOf(entry.text('Prefix')).slice(0, -1)),
      );
      token = page.text('NextContinuationToken');
      if (!token) return { objects, folders };
    }
  }

  /** Rejects unless the store honours both conditions of a put. It asks once. */
  requireConditions(): Promise<void> {
    this.#checked ??= this.#tryConditions().catch((error) => {
      this.#checked = undefined;
      throw error;
    });
    return this.#checked;
  }

  async #tryConditions(): Promise<void> {
    const key = `${OWN_FOLDER}/trial-${randomUUID()}`;
    const first = await this.#swap(key, undefined, Buffer.from('first'));
    const isHonoured =
      first &&
      !(await this.#swap(key, undefined, Buffer.from('taken'))) &&
      (await this.#swap(key, first, Buffer.from('second'))) &&
      !(await this.#swap(key, first, Buffer.from('stale')));
    await this.remove(key);
    if (isHonoured) return;
    throw new LakeweirError(
      `The store of ${this.client.place()} ignores If-None-Match or If-Match on a put, so two workers ` +
        "could overwrite each other's commits. Upgrade it, or use another store.",
    );
  }

  async #swap(key: string, etag: string | undefined, body: Buffer): Promise<string | undefined> {
    const { status, headers, isRepeat } = await this.client.send({
      method: 'PUT',
      key,
      body,
      headers: etag ? { 'If-Match': etag } : { 'If-None-Match': '*' },
      accepts: etag ? [PRECONDITION_FAILED, NOT_FOUND] : [PRECONDITION_FAILED],
    });
    if (status < 300) return headers.etag!;
    // The writer that came first may be this one, whose reply was lost.
    const found = isRepeat ? await this.get(key) : undefined;
    return found?.body.equals(body) ? found.etag : undefined;
  }

  #pageOf({ body }: S3Reply): XmlElement {
    const page = XmlElement.parse(body);
    if (page.name === 'ListBucketResult') return page;
    throw new LakeweirError(
      `${this.client.options.bucketUrl} does not answer as S3 does. Check lake.endpoint.`,
    );
  }
}
