import type { WriteEncoder } from '../../client/write-encoder.js';
import { BadDataError, LakeweirError } from '../../diagnostics/errors.js';
import type { Logger } from '../../diagnostics/logger.js';
import type { DeadLetters } from '../../events/dead-letter.js';
import type { CommitMark } from '../../lake/commit-log.js';
import { StageGapError } from '../../lake/stage-errors.js';
import { isInHistory, type StageView } from '../../lake/stage-view.js';
import type { Reader, StateChange } from '../../log/event-log.js';
import { Outbox } from '../../log/outbox.js';
import type { Batch } from '../../log/record-cursor.js';
import type { Processor } from '../../log/run-task.js';
import type { Clock } from '../../time/clock.js';
import { type EntityFeed, publishingJobOf } from '../job-names.js';
import type { OpenStage } from '../site.js';
import { nextStretch, type Stretch } from './next-rows.js';
import {
  type Milestone,
  milestoneOf,
  NOTHING_PUBLISHED,
  type Published,
  publishedBytes,
  sentCursor,
  sourcesOf,
} from './published-state.js';
import { RowMapper, type Value } from './row-mapper.js';

export interface PublisherParts extends OpenStage {
  readonly feed: EntityFeed;
  readonly encoder: WriteEncoder;
  readonly deadLetters: DeadLetters;
  readonly clock: Clock;
  readonly logger: Logger;
}

/** The stretch that is going out. Each row has its `_seq`, and then each mapper's values. */
interface Sending {
  readonly end: Milestone;
  readonly chunks: AsyncGenerator<Value[][]>;
  rows: Value[][];
  next: number;
}

const MAX_BYTES_A_TURN = 2 ** 20;

/**
 * Turns an entity's new and changed rows into a table's writes, in the order of their `_seq`. Its
 * input is no partition, so the "offset" of its task only counts its advances.
 */
export class RowPublisher implements Reader, Processor {
  readonly outbox: Outbox = new Outbox();
  offset: number;
  readonly #parts: PublisherParts;
  readonly #mappers: readonly RowMapper[];
  #base: Milestone;
  #sentSeq: number;
  #sending: Sending | undefined;
  #origin: CommitMark | undefined;
  /** Stage's newest commit when it last had nothing new. */
  #idleAt: string | undefined;

  constructor(parts: PublisherParts, published: Published, offset: number) {
    this.#parts = parts;
    this.#mappers = sourcesOf(parts.feed).map((source) => new RowMapper(parts.feed, source));
    this.#base = published.base;
    this.#sentSeq = published.sentSeq;
    this.#origin = published.origin;
    this.offset = offset;
  }

  async poll(waitMs: number): Promise<Batch> {
    const { offset } = this;
    this.#sending ??= await this.#startStretch();
    const caughtUp = !this.#sending;
    if (this.#sending) await this.#sendSome(this.#sending);
    else if (this.offset === offset) await this.#parts.clock.sleep(waitMs);
    return { segments: [], offset, nextOffset: this.offset, caughtUp };
  }

  async apply(): Promise<void> {}

  takeState(): StateChange {
    return { bytes: publishedBytes(this.#published), replaces: true };
  }

  close(): void {
    const close = (): void => this.#parts.database.close();
    void Promise.resolve(this.#sending?.chunks.return(undefined)).then(close, close);
  }

  get #published(): Published {
    return { base: this.#base, sentSeq: this.#sentSeq, origin: this.#origin };
  }

  async #startStretch(): Promise<Sending | undefined> {
    const { stage, database } = this.#parts;
    const view = await stage.view();
    const { stageId, seq } = view.cursor;
    if (this.#idleAt === view.head.commitId) return undefined;
    const stretch = await this.#nextStretch(view);
    // The first rows of a Stage are sent under its id, so that a restart knows whose they were.
    this.#base = { ...this.#base, stageId };
    const reachedSeq = stretch ? Math.max(stretch.end.seq, this.#sentSeq) : seq;
    this.#origin = await stage.log.originOf(reachedSeq, view.head.version);
    if (!stretch) {
      this.#idleAt = view.head.commitId;
      this.#sentSeq = seq;
      this.offset++;
      return undefined;
    }
    const values = this.#mappers.flatMap((mapper) => mapper.selected);
    const chunks = database.stream<Value[]>(
      `SELECT _seq::DOUBLE, ${values.join(', ')} FROM (${stretch.sql})
       WHERE _seq > ${this.#sentSeq} AND NOT _deleted ORDER BY _seq`,
    );
    return { end: stretch.end, chunks, rows: [], next: 0 };
  }

  async #nextStretch(view: StageView): Promise<Stretch | undefined> {
    const { feed, stage } = this.#parts;
    try {
      await view.checkBookmark(sentCursor(this.#published));
      if (view.cursor.stageId !== this.#base.stageId) this.#base = NOTHING_PUBLISHED.base;
      // The base may be a later commit without rows, whose version a restored Stage has used again.
      const commit = Math.min(this.#base.commit, this.#origin?.version ?? Infinity);
      this.#base = { ...this.#base, commit };
      return await nextStretch(feed.entity, stage.log, view, this.#base);
    } catch (error) {
      if (!(error instanceof StageGapError)) throw error;
      return this.#afterLostPlace(view, error);
    }
  }

  /** Nothing tells which of Stage's rows the table has had, so only the topology can say how to go on. */
  async #afterLostPlace(view: StageView, gap: StageGapError): Promise<Stretch | undefined> {
    const { feed, stage, deadLetters, logger } = this.#parts;
    const { entity, table } = feed;
    const fromStart = sourcesOf(feed).every(({ ifLost }) => ifLost === 'start');
    if (!fromStart && !sourcesOf(feed).every(({ ifLost }) => ifLost === 'end')) {
      throw new LakeweirError(
        `${gap.message} So table ${table.name} has lost its place, and going on could repeat writes.\n` +
          `Where its sources name ${entity.name}, set ifLost: end to pass over all that Stage has now, ` +
          'or ifLost: start to publish it. Then start the worker again.',
      );
    }
    const way = fromStart ? 'from the oldest' : 'after the newest';
    const reason = `${gap.message} Table ${table.name} goes on ${way} rows that Stage has.`;
    logger.warn({ entity: entity.name }, reason);
    const _id = this.#idOf(view.head.commitId, `${this.#base.seq}-gap`);
    deadLetters.add(this.outbox, { _id, reason, entity: entity.name });

    if (!fromStart) {
      this.#base = milestoneOf(view.head);
      return undefined;
    }
    if (!(await isInHistory(stage.log, view.cursor, sentCursor(this.#published))))
      this.#sentSeq = 0;
    this.#base = NOTHING_PUBLISHED.base;
    return nextStretch(entity, stage.log, view, this.#base);
  }

  async #sendSome(sending: Sending): Promise<void> {
    this.offset++;
    if (sending.next === sending.rows.length) {
      const { done, value } = await sending.chunks.next();
      if (done) {
        this.#base = sending.end;
        this.#sentSeq = Math.max(this.#sentSeq, sending.end.seq);
        this.#sending = undefined;
        return;
      }
      sending.rows = value;
      sending.next = 0;
    }
    for (let bytes = 0; sending.next < sending.rows.length && bytes < MAX_BYTES_A_TURN;)
      bytes += this.#send(sending.rows[sending.next++]!);
  }

  /** Returns about how many bytes it added. */
  #send(values: readonly Value[]): number {
    const { encoder, deadLetters, feed } = this.#parts;
    const seq = values[0] as number;
    let bytes = 0;
    for (let index = 0, first = 1; index < this.#mappers.length; index++) {
      const mapper = this.#mappers[index]!;
      try {
        mapper.map(values, first);
        bytes += encoder.add(this.outbox, mapper.write);
      } catch (error) {
        if (!(error instanceof BadDataError)) throw error;
        const value = mapper.print(values, first);
        const reason = `The row with _seq ${seq} makes no write to ${feed.table.name}: ${error.message}`;
        deadLetters.add(this.outbox, {
          _id: this.#idOf(this.#origin!.id, `${seq}-${index}`),
          reason,
          entity: feed.entity.name,
          value,
        });
        bytes += value.length;
      }
      first += mapper.selected.length;
    }
    this.#sentSeq = seq;
    return bytes;
  }

  /** It names a commit, since a restored Stage gives its places to other rows. */
  #idOf(commitId: string, place: string): string {
    return `${publishingJobOf(this.#parts.feed)}-${commitId}-${place}`;
  }
}
