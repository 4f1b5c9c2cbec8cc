import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { Row } from '../../columns/row.js';
import { BadDataError } from '../../diagnostics/errors.js';
import { parseStored } from '../../diagnostics/stored-json.js';
import type { DeadLetters } from '../../events/dead-letter.js';
import type { RowDecoder } from '../../events/row-decoder.js';
import { commitMarkSchema } from '../../lake/commit-log.js';
import type { Cursor } from '../../lake/stage-view.js';
import type { Position, Reader, StateChange, Topic } from '../../log/event-log.js';
import type { MergedPartition, MergedPartitions } from '../../log/merged-partitions.js';
import { Outbox } from '../../log/outbox.js';
import type { Batch } from '../../log/record-cursor.js';
import type { Processor } from '../../log/run-task.js';
import { DAY_MS } from '../../time/duration.js';
import { allEnded } from '../../time/waiting.js';
import type { Site } from '../site.js';
import { RowBuffer } from './row-buffer.js';
import type { StageWriter } from './stage-writer.js';

/** Version 1 is read as it is. It has no `origin`. */
const STATE_VERSION = 2;
const stateSchema = z.object({
  offsets: z.array(z.int()),
  stageId: z.string(),
  seq: z.int(),
  origin: commitMarkSchema.optional(),
});

/** What the task has committed to the log. Its cursor names the Stage of which that is true. */
export interface StagerState extends Cursor {
  /** By partition. Before these, every row is in Stage and every dead letter is published. */
  readonly offsets: readonly number[];
}

export function parseStagerState(bytes: Buffer, job: string): StagerState | undefined {
  if (bytes.length === 0) return undefined;
  return parseStored(bytes, `The state of ${job}`, stateSchema, STATE_VERSION);
}

export interface StagerParts {
  readonly site: Site;
  readonly topic: Topic;
  readonly merged: MergedPartitions;
  readonly decoder: RowDecoder;
  readonly deadLetters: DeadLetters;
  readonly writer: StageWriter;
  /** By partition, the name of its offset in Stage. */
  readonly offsetNames: readonly string[];
  /** Whether someone waits for the rows, so that they shouldn't wait for more. */
  readonly isAwaited: () => boolean;
}

/** Each commit is a file for ever, so rows wait this long for others. */
const GATHER_MS = 2000;
const MAX_ROW_BYTES = 32 * 2 ** 20;
const MAX_DEAD_LETTER_BYTES = 8 * 2 ** 20;
const MAX_RECORDS_A_TURN = 20_000;
/** Each of a commit's many steps waits for a turn to end. */
const RECORDS_A_SHORT_TURN = 1000;
const BACKLOG_WAIT_MS = 5;
const MINUTE_MS = 60_000;

/**
 * Stages a topic's records. Rows commit to Stage with their offsets, and only then do the dead
 * letters among them commit to the log with theirs. After a crash between the two, the records are
 * read again, and those that Stage has are passed over.
 */
export class StreamStager implements Reader, Processor {
  readonly outbox: Outbox = new Outbox();
  readonly #parts: StagerParts;
  readonly #row: Row;
  #rows: RowBuffer;
  /** By partition, where the records start that Stage lacked when the task began. */
  readonly #unstaged: readonly number[];
  /** The dead letters among the gathered records. */
  #held = new Outbox();
  #heldBytes = 0;
  #offsets: readonly number[];
  #gatheringSinceMs: number | undefined;
  #asOf = { minute: Number.NaN, day: 0 };

  constructor(parts: StagerParts) {
    const { site, offsetNames, writer, merged } = parts;
    this.#parts = parts;
    this.#row = new Row(site.entity.columns.length);
    this.#rows = new RowBuffer(site.entity.columns);
    this.#unstaged = offsetNames.map((name) => writer.head.offsets[name] ?? 0);
    this.#offsets = merged.partitions.map(({ offset }) => offset);
  }

  /** Its input is no one partition, so the "offset" of its task is the sum of its positions. */
  get offset(): number {
    return this.#offsets.reduce((sum, offset) => sum + offset, 0);
  }

  get restMs(): number {
    return this.#gatheringSinceMs === undefined ? Number.POSITIVE_INFINITY : 0;
  }

  async poll(waitMs: number, wake?: AbortSignal): Promise<Batch> {
    const { merged, writer } = this.#parts;
    const { offset } = this;
    await writer.sweepIfDue();
    await merged.refill(this.#isDue() ? 0 : waitMs, wake);
    await this.#gather(MAX_RECORDS_A_TURN);
    if (this.#rows.count === 0 || this.#isDue()) await this.#release();
    return { segments: [], offset, nextOffset: this.offset, caughtUp: merged.caughtUp };
  }

  async apply(): Promise<void> {}

  positions(): Position[] {
    const topic = this.#parts.topic.name;
    return this.#offsets.map((offset, partition) => ({ topic, partition, offset }));
  }

  takeState(): StateChange {
    const state: StagerState = { offsets: this.#offsets, ...this.#parts.writer.bookmark };
    return {
      bytes: Buffer.from(JSON.stringify({ version: STATE_VERSION, ...state })),
      replaces: true,
    };
  }

  close(): void {
    this.#parts.merged.close();
  }

  #isFull(): boolean {
    return this.#rows.sizeBytes >= MAX_ROW_BYTES || this.#heldBytes >= MAX_DEAD_LETTER_BYTES;
  }

  #isDue(): boolean {
    if (this.#gatheringSinceMs === undefined) return false;
    const { site, merged, isAwaited } = this.#parts;
    const waitedMs = Math.abs(site.clock.now() - this.#gatheringSinceMs);
    return this.#isFull() || waitedMs >= GATHER_MS || (merged.caughtUp && isAwaited());
  }

  async #gather(maxRecords: number): Promise<void> {
    const { merged, decoder, site } = this.#parts;
    decoder.forgetUnknownSchemas();
    for (let count = 0; count < maxRecords && !this.#isFull(); count++) {
      const next = merged.earliest();
      if (!next) break;
      while (!this.#take(next)) await decoder.fetchSchema();
      merged.take(next);
    }
    if (this.#rows.count > 0) this.#gatheringSinceMs ??= site.clock.now();
  }

  /** Returns false, having taken nothing, when a schema is missing. */
  #take({ partition, current }: MergedPartition): boolean {
    const { decoder, deadLetters, topic } = this.#parts;
    const record = current!;
    try {
      if (record.fault) throw new BadDataError(record.fault);
      if (!decoder.decode(record.bytes, record.valueStart, record.valueEnd, this.#row))
        return false;
      if (record.offset >= this.#unstaged[partition]!)
        this.#rows.add(this.#row, this.#dayOf(record.timeMs));
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      deadLetters.addRecord(this.#held, topic, partition, record, error.message);
      this.#heldBytes = this.#held.sizeBytes;
    }
    return true;
  }

  /** In the topology's zone, whose clocks are slow to ask. */
  #dayOf(timeMs: number): number {
    const minute = Math.floor(timeMs / MINUTE_MS);
    if (minute !== this.#asOf.minute) {
      const localMs = timeMs + this.#parts.site.zone.offsetMsAt(timeMs);
      this.#asOf = { minute, day: Math.floor(localMs / DAY_MS) };
    }
    return this.#asOf.day;
  }

  /** Stages what is gathered, and lets the log's next commit say so. */
  async #release(): Promise<void> {
    const { merged, writer, offsetNames, site } = this.#parts;
    // Polls go on in the background and may move a position, so they are taken at one moment.
    const offsets = merged.partitions.map(({ offset }) => offset);
    const [rows, held] = [this.#rows, this.#held];
    this.#held = new Outbox();
    this.#heldBytes = 0;
    this.#gatheringSinceMs = undefined;
    if (rows.count > 0) {
      // In a backlog the next rows are about as many, and growing a buffer copies it.
      const capacityBytes = merged.caughtUp ? undefined : 2 * rows.sizeBytes;
      this.#rows = new RowBuffer(site.entity.columns, capacityBytes);
      const staged = offsetNames.map((name, at) => [
        name,
        Math.max(offsets[at]!, this.#unstaged[at]!),
      ]);
      await this.#gatherDuring(writer.append(rows, Object.fromEntries(staged)));
    }
    this.outbox.takeOver(held);
    this.#offsets = offsets;
  }

  /** DuckDB writes on a thread of its own, so a backlog's next rows are read meanwhile. */
  async #gatherDuring(appending: Promise<void>): Promise<void> {
    const { merged } = this.#parts;
    let hasEnded = false;
    const ending = appending.finally(() => {
      hasEnded = true;
    });
    const gather = async (): Promise<void> => {
      while (!hasEnded && !merged.caughtUp && !this.#isFull()) {
        if (!merged.earliest()) await merged.refill(BACKLOG_WAIT_MS);
        await this.#gather(RECORDS_A_SHORT_TURN);
        await setImmediate();
      }
    };
    await allEnded([ending, gather()]);
  }
}
