import type { WriteEncoder } from '../../client/write-encoder.js';
import { BadDataError } from '../../diagnostics/errors.js';
import type { DeadLetters } from '../../events/dead-letter.js';
import { markHeader } from '../../events/write-marks.js';
import type { Position, Reader, StateChange, Topic } from '../../log/event-log.js';
import type { MergedPartition, MergedPartitions } from '../../log/merged-partitions.js';
import { Outbox } from '../../log/outbox.js';
import type { Batch } from '../../log/record-cursor.js';
import type { Processor } from '../../log/run-task.js';
import type { SourceMapper } from './source-mapper.js';

export const FEEDER_STATE_VERSION = 1;

export interface Feed {
  readonly topic: Topic;
  readonly nameBytes: Buffer;
  /** A topic may be listed twice, with different maps. */
  readonly mappers: readonly SourceMapper[];
}

export interface FeederParts {
  readonly table: string;
  readonly feeds: ReadonlyMap<string, Feed>;
  readonly merged: MergedPartitions;
  readonly encoder: WriteEncoder;
  readonly deadLetters: DeadLetters;
  /** Saved positions in topics that are no longer sources, kept in case they come back. */
  readonly resting: readonly Position[];
  /** Rejects when the task should start again. */
  readonly checkTopics: () => Promise<void>;
}

const MAX_RECORDS_A_TURN = 20_000;

/**
 * Turns the records of a table's source topics into its writes. It reads as well as processes,
 * since its input is no one partition; the "offset" of its task is the sum of its positions.
 */
export class SourceFeeder implements Reader, Processor {
  readonly outbox: Outbox = new Outbox();
  readonly #parts: FeederParts;
  #positions: Position[] = [];

  constructor(parts: FeederParts) {
    this.#parts = parts;
    this.#notePositions();
  }

  get offset(): number {
    return this.#positions.reduce((sum, { offset }) => sum + offset, 0);
  }

  async poll(waitMs: number): Promise<Batch> {
    const { merged, feeds, checkTopics } = this.#parts;
    const { offset } = this;
    await checkTopics();
    await merged.refill(waitMs);
    const mappers = [...feeds.values()].flatMap((feed) => feed.mappers);
    for (const mapper of mappers) mapper.schemas.forgetUnusable();
    for (
      let count = 0, next = merged.earliest();
      next && count < MAX_RECORDS_A_TURN;
      count++, next = merged.earliest()
    ) {
      while (!this.#feed(next)) for (const mapper of mappers) await mapper.schemas.fetchMissing();
      merged.take(next);
    }
    this.#notePositions();
    return { segments: [], offset, nextOffset: this.offset, caughtUp: merged.caughtUp };
  }

  async apply(): Promise<void> {}

  positions(): Position[] {
    return this.#positions;
  }

  takeState(): StateChange {
    const positions = [...this.#positions, ...this.#parts.resting];
    return {
      bytes: Buffer.from(JSON.stringify({ version: FEEDER_STATE_VERSION, positions })),
      replaces: true,
    };
  }

  close(): void {
    this.#parts.merged.close();
  }

  /** Polls go on in the background and may move a position, so a step takes them at one moment. */
  #notePositions(): void {
    this.#positions = this.#parts.merged.partitions.map(({ topic, partition, offset }) => ({
      topic,
      partition,
      offset,
    }));
  }

  /** Returns false, having added nothing, when a schema is missing. */
  #feed({ topic: name, partition, current }: MergedPartition): boolean {
    const { table, feeds, encoder, deadLetters } = this.#parts;
    const { topic, nameBytes, mappers } = feeds.get(name)!;
    const record = current!;
    try {
      if (record.fault) throw new BadDataError(record.fault);
      for (const mapper of mappers) if (!mapper.map(record)) return false;
      if (mappers.length > 1) for (const { write } of mappers) encoder.check(write);
      const header = markHeader({
        kind: 'sourced',
        topic: nameBytes,
        partition,
        offset: record.offset,
      });
      for (const { write } of mappers) encoder.add(this.outbox, write, header);
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      deadLetters.addRecord(this.outbox, topic, partition, record, error.message, table);
    }
    return true;
  }
}
