import type { WriteEncoder } from '../../client/write-encoder.js';
import { BadDataError } from '../../diagnostics/errors.js';
import type { Logger } from '../../diagnostics/logger.js';
import type { DeadLetters } from '../../events/dead-letter.js';
import { StageGapError } from '../../lake/stage-errors.js';
import type { StageView } from '../../lake/stage-view.js';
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
  NOTHING_PUBLISHED,
  type Published,
  publishedBytes,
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
  /** Stage when it last had nothing new. */
  #idleAt: Milestone | undefined;

  constructor(parts: PublisherParts, published: Published, offset: number) {
    this.#parts = parts;
    this.#mappers = sourcesOf(parts.feed).map((source) => new RowMapper(parts.feed, source));
    this.#base = published.base;
    this.#sentSeq = published.sentSeq;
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
    return { bytes: publishedBytes({ base: this.#base, sentSeq: this.#sentSeq }), replaces: true };
  }

  close(): void {
    const close = (): void => this.#parts.database.close();
    void Promise.resolve(this.#sending?.chunks.return(undefined)).then(close, close);
  }

  async #startStretch(): Promise<Sending | undefined> {
    const { stage, database } = this.#parts;
    const view = await stage.view();
    const { stageId, seq, version: commit } = view.head;
    if (this.#idleAt?.stageId === stageId && this.#idleAt.seq === seq) return undefined;
    const stretch = await this.#nextStretch(view);
    // The first rows of a Stage are sent under its id, so that a restart knows whose they were.
    this.#base = { ...this.#base, stageId };
    if (!stretch) {
      this.#idleAt = { stageId, seq, commit };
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

  /** What is gone can't be waited for. A dead letter tells of it, and the rest goes on. */
  async #nextStretch(view: StageView): Promise<Stretch | undefined> {
    const { feed, stage, deadLetters, logger } = this.#parts;
    const { entity, table } = feed;
    const isSameStage =
      view.cursor.stageId === this.#base.stageId && view.cursor.seq >= this.#sentSeq;
    if (!isSameStage) this.#sentSeq = 0;
    if (!isSameStage && this.#base.seq === 0) this.#base = NOTHING_PUBLISHED.base;
    try {
      return await nextStretch(entity, stage.log, view, this.#base);
    } catch (error) {
      if (!(error instanceof StageGapError)) throw error;
      const reason = `${error.message} Table ${table.name} goes on from the oldest rows that Stage has.`;
      logger.warn({ entity: entity.name }, reason);
      deadLetters.add(this.outbox, {
        _id: this.#idOf(`${this.#base.seq}-gap`),
        reason,
        entity: entity.name,
      });
      this.#base = NOTHING_PUBLISHED.base;
      return nextStretch(entity, stage.log, view, this.#base);
    }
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
    for (let bytes = 0; sending.next < sending.rows.length && bytes < MAX_BYTES_A_TURN; )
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
          _id: this.#idOf(`${seq}-${index}`),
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

  #idOf(place: string): string {
    return `${publishingJobOf(this.#parts.feed)}-${this.#base.stageId}-${place}`;
  }
}
