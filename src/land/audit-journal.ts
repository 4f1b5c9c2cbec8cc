import { diqmEvent, dpqmEvent } from '../events/land-events.js';
import type { Topics } from '../events/topics.js';
import { type Commit, type CommitLog, txnIdOf } from '../lake/commit-log.js';
import type { Outbox } from '../log/outbox.js';
import type { Journal } from '../relay/relay.js';
import type { JournalEntry } from './journal-entries.js';

const MAX_STEP_BYTES = 8 * 2 ** 20;

/** An entity's commits as DIQM and DPQM on `audit`, and its rejected rows on `dead-letters`. */
export class AuditJournal implements Journal {
  readonly name: string;
  readonly #entity: string;
  readonly #log: CommitLog;
  readonly #topics: Topics;

  constructor(entity: string, log: CommitLog, topics: Topics) {
    this.name = `stage.${entity}`;
    this.#entity = entity;
    this.#log = log;
    this.#topics = topics;
  }

  async readAfter(cursor: string | undefined, outbox: Outbox): Promise<string | undefined> {
    let next: string | undefined;
    for await (const commit of this.#log.from(await this.#versionAfter(cursor))) {
      await this.#publish(commit, outbox);
      next = `${commit.stageId} ${commit.version} ${commit.id} ${commit.timeMs}`;
      if (outbox.sizeBytes >= MAX_STEP_BYTES) break;
    }
    return next;
  }

  /** A cursor of Lakeweir 0.1.0 has only its first two fields. */
  async #versionAfter(cursor: string | undefined): Promise<number> {
    const [stageId, version, id, timeMs] = cursor?.split(' ') ?? [];
    if (stageId === undefined || (await this.#log.find(0))?.stageId !== stageId) return 0;
    if (id === undefined || (await this.#log.has({ version: Number(version), id }))) {
      return Number(version) + 1;
    }
    // Stage came back from a backup. The commits made since are younger than all that were published.
    let first = (await this.#log.newest())!.version + 1;
    while (first > 0 && (await this.#log.get(first - 1)).timeMs >= Number(timeMs)) first--;
    return first;
  }

  async #publish(commit: Commit, outbox: Outbox): Promise<void> {
    const { stageId, version, journal } = commit;
    const source = txnIdOf(commit) ?? stageId;
    const entity = this.#entity;
    const entries = journal as readonly JournalEntry[];
    const files = await this.#topics.eventWriter(diqmEvent);
    const batches = await this.#topics.eventWriter(dpqmEvent);
    const hasRejected = entries.some(({ kind }) => kind === 'rejected');
    const deadLetters = hasRejected ? await this.#topics.deadLetters() : undefined;
    for (const [index, entry] of entries.entries()) {
      const _id = `${source}-${version}-${index}`;
      if (entry.kind === 'file') files.add(outbox, { _id, ...entry.record }, entity);
      if (entry.kind === 'batch') batches.add(outbox, { _id, ...entry.record }, entity);
      if (entry.kind === 'rejected') {
        const { file, line, reason, text } = entry;
        deadLetters?.add(outbox, { _id, entity, file, line, reason, value: Buffer.from(text) });
      }
    }
  }
}
