import { giveBack } from '../bytes/buffer-pool.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import type { Correlator } from '../correlator/correlator.js';
import type { MonitorRules } from '../correlator/rules.js';
import type { StateJournal } from '../correlator/state-journal.js';
import type { Logger } from '../diagnostics/logger.js';
import { counted } from '../diagnostics/wording.js';
import type { DeadLetters } from '../events/dead-letter.js';
import { homeOf, KeyText } from '../events/key-text.js';
import type { RowEncoder } from '../events/row-encoder.js';
import { keyColumnsOf } from '../events/table-shapes.js';
import { markHeader, type WriteMark } from '../events/write-marks.js';
import type { Saved, StateChange, Topic } from '../log/event-log.js';
import { bytesOf, type Lane, Outbox, type Span } from '../log/outbox.js';
import { type Batch, RecordCursor } from '../log/record-cursor.js';
import type { Processor } from '../log/run-task.js';
import type { Clock } from '../time/clock.js';
import { Detour } from './detour.js';
import type { Pace } from './keep-pace.js';
import { type SnapshotPlan, SnapshotTaker } from './replay/snapshot-taker.js';
import type { ResultSink } from './result-rows.js';
import { SeenWrites } from './seen-writes.js';
import { type PartitionPlan, type PartitionSink, TablePartition } from './table-partition.js';
import { Ticker } from './ticker.js';

export interface RowOutput {
  readonly topic: Topic;
  readonly encoder: RowEncoder;
}

export interface LivePlan extends PartitionPlan {
  readonly writes: Topic;
  /** By monitor. */
  readonly outputs: ReadonlyMap<string, { tuples: RowOutput; expired: RowOutput }>;
  readonly deadLetters: DeadLetters;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly awaitForwarding: () => Promise<void>;
  /** Undefined where the topic's times can't be compared. */
  readonly keepPace: ((pace: Pace, stop: AbortSignal) => Promise<void>) | undefined;
  readonly snapshots: SnapshotPlan;
}

const WARNING_GAP_MS = 10_000;
/** The share of `maxPending` that one partition's lead over another may take up. */
const LEAD_SHARE = 1 / 4;
const MIN_LEAD_OFFSETS = 5000;

/** A table partition whose results go to the log. */
export class LivePartition implements Processor, PartitionSink {
  readonly outbox: Outbox = new Outbox();
  readonly #plan: LivePlan;
  readonly #writeLanes: readonly Lane[];
  readonly #partition: TablePartition;
  readonly #detour: Detour;
  readonly #journal: StateJournal;
  readonly #ticker: Ticker;
  readonly #snapshots: SnapshotTaker;
  readonly #value = new ByteWriter();
  readonly #maxLeadOffsets: number;
  #forwardedSincePause = 0;
  #warnedMs = Number.NEGATIVE_INFINITY;

  constructor(plan: LivePlan, saved: Saved) {
    const { table, writes, clock, logger, awaitForwarding } = plan;
    this.#plan = plan;
    this.#writeLanes = this.#lanesOf(writes);
    const maxPending = Math.min(...plan.monitors.map((rules) => rules.maxPending));
    this.#maxLeadOffsets = Math.max(maxPending * LEAD_SHARE, MIN_LEAD_OFFSETS);
    const keyText = new KeyText(table.columns, keyColumnsOf(table));
    this.#detour = new Detour(keyText, writes.maxRecordBytes);
    this.#partition = new TablePartition(plan, this, this.#detour);
    const { journal, notes, dropped } = this.#partition.restore(saved);
    if (notes) this.#detour.restore(notes);
    this.#journal = journal;
    for (const { name, heldValues } of dropped) {
      if (heldValues === 0 || SeenWrites.isItsName(name)) continue;
      logger.warn(
        { partition: plan.partition },
        `Monitor ${name} is no longer in the topology. Dropping the ${counted(heldValues, 'value')} that it held.`,
      );
    }
    const lane = this.#writeLanes[plan.partition]!;
    this.#ticker = new Ticker({ partition: this.#partition, lane, clock, awaitForwarding });
    const snapshotLane = this.outbox.lane(plan.snapshots.topic, plan.partition);
    this.#snapshots = new SnapshotTaker(plan.snapshots, this.#partition, snapshotLane, clock);
  }

  /** Only to be looked at, and only between batches. */
  get correlators(): readonly Correlator[] {
    return this.#partition.correlators;
  }

  get nextExpiryMs(): number {
    return this.#partition.nextExpiryMs;
  }

  get restMs(): number {
    return this.nextExpiryMs - Math.max(this.#plan.clock.now(), this.#partition.logTimeMs);
  }

  /** Partitions keep pace only between batches, so a batch must be a small part of the lead. */
  get backlogRecords(): number {
    return this.#maxLeadOffsets / 4;
  }

  get isFollowed(): boolean {
    return this.#forwardedSincePause > 0;
  }

  get mustPause(): boolean {
    return this.#forwardedSincePause > this.#maxLeadOffsets / 2;
  }

  async pause(stop: AbortSignal): Promise<void> {
    const { partition, keepPace } = this.#plan;
    this.#forwardedSincePause = 0;
    const timeMs = this.#partition.logTimeMs;
    await keepPace?.({ partition, timeMs, maxLeadOffsets: this.#maxLeadOffsets }, stop);
  }

  async apply(batch: Batch): Promise<void> {
    this.#snapshots.before(batch);
    await this.#partition.apply(new RecordCursor(batch));
    // All that lasts of a record has been copied.
    for (const { records } of batch.segments) giveBack(records);
    this.#ticker.advance();
  }

  takeState(): StateChange {
    return this.#journal.takeChange(this.#detour.save());
  }

  resultsOf({ name }: MonitorRules): ResultSink {
    const { tuples, expired } = this.#plan.outputs.get(name)!;
    return { tuple: this.#publisher(tuples), expired: this.#publisher(expired) };
  }

  forward(record: RecordCursor, key: Span | null, home: number): void {
    const { offset, timeMs, bytes, valueStart, valueEnd } = record;
    this.#forwardedSincePause++;
    const value = { bytes, start: valueStart, length: valueEnd - valueStart };
    const header = markHeader({
      kind: 'forwarded',
      timeMs,
      partition: this.#plan.partition,
      offset,
    });
    if (this.#writeLanes[home]!.add(key, value, header)) return;
    this.deadLetter(record, `the write is too large to forward to partition ${home}`);
  }

  deadLetter(record: RecordCursor, reason: string): void {
    const { deadLetters, writes, partition } = this.#plan;
    deadLetters.addRecord(this.outbox, writes, partition, record, reason);
    // Such a reason holds no user's value, and may mean that input was lost.
    if (record.fault) this.#plan.logger.error({ topic: writes.name, partition }, reason);
    this.#warnOfDeadLetters();
  }

  marked(mark: WriteMark): void {
    if (mark.kind === 'tick') this.#ticker.sawTick();
  }

  #lanesOf(topic: Topic): Lane[] {
    return Array.from({ length: topic.partitions }, (_, partition) =>
      this.outbox.lane(topic, partition),
    );
  }

  #publisher({ topic, encoder }: RowOutput): ResultSink['tuple'] {
    const { table, deadLetters, partition, partitions } = this.#plan;
    const keyText = new KeyText(table.columns, keyColumnsOf(table));
    const ownLane =
      topic.partitions === partitions ? this.outbox.lane(topic, partition) : undefined;
    const value = this.#value;
    return (row, id) => {
      const key = keyText.of(row);
      value.length = 0;
      encoder.encode(row, value);
      if ((ownLane ?? this.outbox.lane(topic, homeOf(key, topic.partitions))).add(key, value))
        return;
      const reason = `the row has ${counted(value.length, 'byte')}, more than ${topic.name} takes`;
      deadLetters.add(this.outbox, {
        _id: id(),
        reason,
        key: key ? bytesOf(key) : undefined,
        value: value.view(),
      });
      this.#warnOfDeadLetters();
    };
  }

  #warnOfDeadLetters(): void {
    const { clock, logger, writes, partition } = this.#plan;
    if (clock.now() - this.#warnedMs < WARNING_GAP_MS) return;
    this.#warnedMs = clock.now();
    logger.warn(
      { topic: writes.name, partition },
      'Records are going to dead letters. See why with "lakeweir dead-letters".',
    );
  }
}
