import { readSavedState } from '../../correlator/saved-state.js';
import { BadDataError, LakeweirError, OutageError } from '../../diagnostics/errors.js';
import { markOf } from '../../events/write-marks.js';
import { type PartitionRange, readRange } from '../../log/read-topic.js';
import type { RecordCursor } from '../../log/record-cursor.js';
import { type Detours, lastSentRound } from '../detour.js';
import { jobNameOf } from '../monitor-rules.js';
import type { PartitionReplay, Subject } from './replay-plan.js';

/** The last write that the live run sent round. Infinity where its state can't tell. */
async function lastLiveDetour(
  { topics, table, writes }: Subject,
  partition: number,
): Promise<number> {
  const job = { name: topics.qualified(jobNameOf(table)), partitions: writes.partitions };
  try {
    const { state } = await topics.log.inspect(job, partition);
    return state.length === 0 ? Infinity : lastSentRound(readSavedState(state).notes);
  } catch (error) {
    // A replay is how one recovers from a damaged state.
    if (error instanceof LakeweirError && !(error instanceof OutageError)) return Infinity;
    throw error;
  }
}

/**
 * Which writes the live run sent round, known from their copies further on in the partition.
 * Deciding again would not do, since under other columns other writes are readable.
 */
export class RecordedDetours implements Detours {
  readonly #subject: Subject;
  readonly #plan: PartitionReplay;
  /** No later write is taken to have gone round. */
  #lastOffset = -1;
  /** What is left to search. */
  #range: PartitionRange | undefined;
  #ahead: AsyncGenerator<RecordCursor> | undefined;
  /** The first offsets of the copies that were found, rising, from `#next` on. */
  #found: number[] = [];
  #next = 0;
  #lastFound = -1;

  constructor(subject: Subject, plan: PartitionReplay) {
    this.#subject = subject;
    this.#plan = plan;
  }

  async open(): Promise<void> {
    const { topics, writes } = this.#subject;
    const { partition, warmUpFrom: start, isRough } = this.#plan;
    if (isRough || writes.partitions === 1) return;
    this.#lastOffset = await lastLiveDetour(this.#subject, partition);
    if (this.#lastOffset < start) return;
    const { stable, end } = (await topics.log.bounds(writes))[partition]!;
    this.#range = { partition, start, stable, end };
  }

  /** Call before the writes up to an offset are applied. */
  async lookUpTo(offset: number): Promise<void> {
    this.#found = this.#found.slice(this.#next);
    this.#next = 0;
    const { topics, writes } = this.#subject;
    while (this.#range && this.#lastFound < Math.min(offset - 1, this.#lastOffset)) {
      this.#ahead ??= readRange(topics.log, writes, this.#range);
      const { done, value: records } = await this.#ahead.next();
      let start = this.#range.start;
      for (; !done && records.next(); start = records.offset + 1) this.#note(records);
      this.#range = done ? undefined : { ...this.#range, start };
    }
  }

  /** Closes its reader, until `lookUpTo` needs one again. */
  async rest(): Promise<void> {
    await this.#ahead?.return(undefined);
    this.#ahead = undefined;
  }

  sentAway(): void {}

  takes({ offset }: RecordCursor): boolean {
    while (this.#next < this.#found.length && this.#found[this.#next]! < offset) this.#next++;
    return offset <= this.#lastOffset && this.#found[this.#next] === offset;
  }

  cameBack(firstOffset: number): boolean {
    return firstOffset <= this.#lastOffset || firstOffset < this.#plan.warmUpFrom;
  }

  #note(record: RecordCursor): void {
    try {
      const mark = markOf(record);
      if (mark?.kind !== 'forwarded' || mark.partition !== this.#plan.partition) return;
      this.#found.push(mark.offset);
      this.#lastFound = mark.offset;
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
    }
  }
}
