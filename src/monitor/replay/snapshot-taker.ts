import { isDeepStrictEqual } from 'node:util';
import type { Topic } from '../../log/event-log.js';
import type { Lane } from '../../log/outbox.js';
import type { Batch } from '../../log/record-cursor.js';
import type { Clock } from '../../time/clock.js';
import type { TablePartition } from '../table-partition.js';
import { addSnapshot, type RulesInForce, type SnapshotHead } from './snapshots.js';

export interface SnapshotPlan {
  readonly topic: Topic;
  readonly intervalMs: number;
  readonly rules: RulesInForce;
  /** The partition's latest snapshot. */
  readonly last: SnapshotHead | undefined;
}

/** How many intervals a large state may wait for as many bytes of writes as it has itself. */
const MAX_STRETCH = 24;
/** A state this small never waits. */
const SMALL_BYTES = 2 ** 16;

/** Saves a live partition's state now and then, and whenever its rules have changed. */
export class SnapshotTaker {
  readonly #plan: SnapshotPlan;
  readonly #partition: TablePartition;
  readonly #lane: Lane;
  readonly #clock: Clock;
  #rulesAreSaved: boolean;
  #lastMs: number | undefined;
  #inputBytes = 0;

  constructor(plan: SnapshotPlan, partition: TablePartition, lane: Lane, clock: Clock) {
    this.#plan = plan;
    this.#partition = partition;
    this.#lane = lane;
    this.#clock = clock;
    this.#rulesAreSaved = isDeepStrictEqual(plan.last?.rules, plan.rules);
    this.#lastMs = plan.last?.timeMs;
  }

  /** A snapshot comes before writes, not after, so that retention keeps it as long as them. */
  before({ segments, offset }: Batch): void {
    const writtenMs = segments.find(({ fault }) => !fault)?.timeMs;
    this.#lastMs ??= writtenMs;
    if (!this.#rulesAreSaved || (writtenMs !== undefined && this.#isDue(writtenMs))) {
      const { topic, rules } = this.#plan;
      const state = this.#partition.snapshot();
      const timeMs = writtenMs ?? this.#clock.now();
      addSnapshot(topic, this.#lane, { offset, timeMs, sizeBytes: state.length, rules }, state);
      this.#rulesAreSaved = true;
      this.#lastMs = writtenMs;
      this.#inputBytes = 0;
    }
    for (const { records } of segments) this.#inputBytes += records.length;
  }

  #isDue(writtenMs: number): boolean {
    const intervals = (writtenMs - this.#lastMs!) / this.#plan.intervalMs;
    if (intervals < 1) return false;
    return (
      intervals >= MAX_STRETCH || this.#partition.snapshotBytes <= this.#inputBytes + SMALL_BYTES
    );
  }
}
