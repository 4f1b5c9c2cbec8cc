import { basename, dirname, resolve } from 'node:path';
import { BadDataError, messageOf, OutageError } from '../diagnostics/errors.js';
import { didYouMean, quoted } from '../diagnostics/wording.js';
import type { DeadLetters } from '../events/dead-letter.js';
import type { EventReader } from '../events/event-codec.js';
import type { LandEvent } from '../events/land-events.js';
import type { Topic } from '../log/event-log.js';
import { Outbox } from '../log/outbox.js';
import { type Batch, RecordCursor } from '../log/record-cursor.js';
import type { Processor } from '../log/run-task.js';
import { MODES } from '../topology/entity-schema.js';
import { isTaken } from './batch-plan.js';
import { MAX_NAME_BYTES } from './land-file.js';
import { type Request, renewRequest } from './requests.js';
import { withEntityLock, withLedger } from './session.js';
import type { Site } from './site.js';

interface Announcement extends Pick<Request, 'asOf' | 'mode'> {
  readonly name: string;
  readonly offset: number;
}

export interface LandProcessorOptions {
  readonly sites: ReadonlyMap<string, Site>;
  readonly topic: Topic;
  readonly partition: number;
  readonly reader: EventReader<LandEvent>;
  readonly deadLetters: DeadLetters;
  /** Processes what has been announced for an entity. Never rejects. */
  ingest(site: Site): Promise<void>;
}

/** The name of the file that an event means, which must lie straight in the entity's Land. */
function nameInLand({ folder, entity }: Site, file: string): string {
  const path = resolve(folder.path, file.replace(`${folder.path}/`, ''));
  const name = basename(path);
  if (
    dirname(path) !== resolve(folder.path) ||
    name.includes('\0') ||
    Buffer.byteLength(name) > MAX_NAME_BYTES
  ) {
    throw new BadDataError(`${quoted(file)} is not a name in the Land folder of ${entity.name}`);
  }
  if (!isTaken(entity, name))
    throw new BadDataError(`${quoted(name)} is named like a temporary file`);
  return name;
}

/**
 * Consumes `land` events. Each is saved as a request before its offset is committed, and the ledger
 * stages a file once, so an event that comes again does no harm.
 */
export class LandProcessor implements Processor {
  readonly outbox: Outbox = new Outbox();
  readonly restMs = Number.POSITIVE_INFINITY;
  readonly #options: LandProcessorOptions;

  constructor(options: LandProcessorOptions) {
    this.#options = options;
  }

  async apply(batch: Batch): Promise<void> {
    const { topic, partition, deadLetters } = this.#options;
    const refusals = new Map<number, string>();
    const bySite = new Map<Site, Announcement[]>();
    for (const record = new RecordCursor(batch); record.next();) {
      try {
        const [site, announcement] = await this.#read(record);
        if (!bySite.has(site)) bySite.set(site, []);
        bySite.get(site)!.push(announcement);
      } catch (error) {
        if (!(error instanceof BadDataError)) throw error;
        refusals.set(record.offset, error.message);
      }
    }
    for (const [site, announcements] of bySite) {
      await withEntityLock(site, () => this.#save(site, announcements, refusals)).catch((cause) => {
        throw new OutageError(`Entity ${site.entity.name}: ${messageOf(cause)}.`, { cause });
      });
    }
    for (const record = new RecordCursor(batch); record.next();) {
      const reason = refusals.get(record.offset);
      if (reason) deadLetters.addRecord(this.outbox, topic, partition, record, reason);
    }
    for (const site of bySite.keys()) await this.#options.ingest(site);
  }

  async #read(record: RecordCursor): Promise<[Site, Announcement]> {
    const { sites, reader } = this.#options;
    const event = await reader.read(record);
    const site = sites.get(event.entity);
    if (!site) {
      const nearest = didYouMean(event.entity, [...sites.keys()]);
      throw new BadDataError(`no entity ${quoted(event.entity)} takes files.${nearest}`);
    }
    const mode = MODES.find((each) => each === event.mode);
    if (!mode && event.mode !== null) {
      throw new BadDataError(`the mode ${quoted(event.mode)} is not ${MODES.join(' or ')}`);
    }
    const name = nameInLand(site, event.file);
    return [site, { name, offset: record.offset, asOf: event.asOf ?? undefined, mode }];
  }

  async #save(
    site: Site,
    announcements: readonly Announcement[],
    refusals: Map<number, string>,
  ): Promise<void> {
    const { entity, folder, requests: requestFile } = site;
    const requests = await requestFile.read();
    const missing: Announcement[] = [];
    for (const announcement of announcements) {
      const { name, offset, asOf, mode } = announcement;
      const file = await folder.find(name);
      if (file?.oddity) refusals.set(offset, file.oddity);
      else if (file)
        requests.set(name, renewRequest(entity, file, requests.get(name), { asOf, mode }));
      else if (!requests.has(name)) missing.push(announcement);
    }
    await requestFile.write(requests);
    if (missing.length === 0) return;
    await withLedger(site, (ledger) => {
      for (const { name, offset } of missing.filter(({ name }) => !ledger.lastTaken(name))) {
        refusals.set(
          offset,
          `there is no file ${quoted(name)} in the Land folder of ${entity.name}`,
        );
      }
    });
  }
}
