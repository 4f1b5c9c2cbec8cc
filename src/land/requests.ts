import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { parseStored } from '../diagnostics/stored-json.js';
import { flush, makeFolder, unlessMissing } from '../lake/durable-files.js';
import type { Entity, Mode } from '../topology/entity-schema.js';
import type { LandFile } from './land-file.js';

const FORMAT_VERSION = 1;
const storedSchema = z.object({ requests: z.array(z.tuple([z.string(), z.custom<Request>()])) });

/** What a `land` event or `ingest` said about a file that is still in Land. */
export interface Request {
  /** The file that was meant. The date and mode also hold for a corrected file of the same name. */
  readonly identity: string;
  readonly asOf?: string;
  readonly mode?: Mode;
  /** It was named on the command line. */
  readonly isNamed?: boolean;
  /** `ingest` copied it, so it needn't settle. */
  readonly isCopied?: boolean;
  /** It came from `ingest`, which answers whether a second overwrite is meant. */
  readonly byPerson?: boolean;
  readonly force?: boolean;
  /** It was found to be a staged file that `archive: false` left in Land, and needn't be read again. */
  readonly isStaged?: boolean;
}

/** By file name. */
export type Requests = ReadonlyMap<string, Request>;

/** What still holds of a request for the file that has its name now. */
export function requestFor(
  entity: Entity,
  file: LandFile,
  earlier: Request | undefined,
): Request | undefined {
  if (!earlier || earlier.identity === file.identity) return earlier;
  const { identity, asOf, mode } = earlier;
  // Where a feed reuses one name, another file is another delivery, and no correction.
  return entity.identifyBy === 'name' ? { identity, asOf, mode } : undefined;
}

/** A request for a file, on top of what holds of an earlier one. */
export function renewRequest(
  entity: Entity,
  file: LandFile,
  earlier: Request | undefined,
  given: Omit<Request, 'identity'>,
): Request {
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  return {
    ...requestFor(entity, file, earlier),
    ...Object.fromEntries(set),
    identity: file.identity,
  };
}

/** One text, which is replaced whole. Undefined stands for none. */
export interface RequestStore {
  readonly place: string;
  read(): Promise<string | undefined>;
  write(text: string | undefined): Promise<void>;
}

export class LocalRequests implements RequestStore {
  readonly place: string;

  constructor(dataFolder: string, entity: string) {
    this.place = join(dataFolder, 'requests', `${entity}.json`);
  }

  read(): Promise<string | undefined> {
    return unlessMissing(readFile(this.place, 'utf8'));
  }

  async write(text: string | undefined): Promise<void> {
    if (text === undefined) return rm(this.place, { force: true });
    const draft = `${this.place}.tmp`;
    await makeFolder(dirname(this.place));
    await writeFile(draft, text, { flush: true });
    await rename(draft, this.place);
    await flush(dirname(this.place));
  }
}

/** An entity's requests, kept outside Land so that no producer can write them. Read before writing. */
export class RequestFile {
  readonly #store: RequestStore;
  #stored: string | undefined;

  constructor(store: RequestStore) {
    this.#store = store;
  }

  async read(): Promise<Map<string, Request>> {
    this.#stored = await this.#store.read();
    if (this.#stored === undefined) return new Map();
    const { requests } = parseStored(this.#stored, this.#store.place, storedSchema, FORMAT_VERSION);
    return new Map(requests);
  }

  async write(requests: Requests): Promise<void> {
    const text =
      requests.size > 0
        ? JSON.stringify({ version: FORMAT_VERSION, requests: [...requests] })
        : undefined;
    if (text === this.#stored) return;
    await this.#store.write(text);
    this.#stored = text;
  }
}
