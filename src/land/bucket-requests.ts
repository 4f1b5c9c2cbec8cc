import { OutageError } from '../diagnostics/errors.js';
import { type Bucket, OWN_FOLDER } from '../lake/s3/bucket.js';
import type { RequestStore } from './requests.js';

/** A write holds only if nobody has written since the read, so a worker that lost its lease undoes nothing. */
export class BucketRequests implements RequestStore {
  readonly place: string;
  readonly #bucket: Bucket;
  readonly #key: string;
  #etag: string | undefined;

  constructor(bucket: Bucket, entity: string) {
    this.#bucket = bucket;
    this.#key = `${OWN_FOLDER}/${entity}/requests.json`;
    this.place = bucket.client.place(this.#key);
  }

  async read(): Promise<string | undefined> {
    const found = await this.#bucket.get(this.#key);
    this.#etag = found?.etag;
    return found?.body.toString() || undefined;
  }

  async write(text = ''): Promise<void> {
    const etag = await this.#bucket.swap(this.#key, this.#etag, Buffer.from(text));
    if (!etag) throw new OutageError(`Another process changed ${this.place} meanwhile. Try again.`);
    this.#etag = etag;
  }
}
