import type { Row } from '../columns/row.js';
import { Correlator } from '../correlator/correlator.js';
import { type Restored, restore } from '../correlator/restore.js';
import type { MonitorRules } from '../correlator/rules.js';
import { snapshotBytesOf, snapshotOf } from '../correlator/state-journal.js';
import { BadDataError } from '../diagnostics/errors.js';
import { KeyText } from '../events/key-text.js';
import { keyColumnsOf, writeShape } from '../events/table-shapes.js';
import type { Topics } from '../events/topics.js';
import { markOf, type WriteMark } from '../events/write-marks.js';
import type { Saved } from '../log/event-log.js';
import type { Span } from '../log/outbox.js';
import type { RecordCursor } from '../log/record-cursor.js';
import type { Table } from '../topology/monitor-schema.js';
import type { Detours } from './detour.js';
import { ResultRows, type ResultSink } from './result-rows.js';
import { SeenWrites } from './seen-writes.js';
import { WriteReader } from './write-reader.js';

/** Gets all that comes of a partition's records: into the log when live, elsewhere in a replay. */
export interface PartitionSink {
  resultsOf(monitor: MonitorRules): ResultSink;
  /** The record is a write that goes to the end of its key's home, which may be this partition. */
  forward(record: RecordCursor, key: Span | null, home: number): void;
  deadLetter(record: RecordCursor, reason: string): void;
  /** The record was added by Lakeweir. */
  marked(mark: WriteMark): void;
  /** The record is a write on its key's home. Unless it is a repeat, the monitors get it next. */
  readonly arrived?:
    | ((record: RecordCursor, write: Row, timeMs: number, isRepeat: boolean) => void)
    | undefined;
}

export interface PartitionPlan {
  readonly topics: Topics;
  readonly table: Table;
  readonly monitors: readonly MonitorRules[];
  readonly partition: number;
  readonly partitions: number;
}

/** Applies one partition of a table's writes to its monitors. Live runs and replays share it. */
export class TablePartition {
  readonly correlators: readonly Correlator[];
  /** The latest time that the log has given a record here. */
  logTimeMs = 0;

  readonly #partition: number;
  readonly #partitions: number;
  readonly #sink: PartitionSink;
  readonly #detours: Detours;
  readonly #results: readonly ResultRows[];
  readonly #keyText: KeyText;
  readonly #reader: WriteReader;
  readonly #seen: SeenWrites | undefined;
  /** The monitors' correlators, and the one that remembers writes for `dedupeBy`. */
  readonly #stateful: readonly Correlator[];
  /** Nothing is ever on its way from another partition or topic, so each record tells the time. */
  readonly #isOnlyInput: boolean;

  constructor(
    { topics, table, monitors, partition, partitions }: PartitionPlan,
    sink: PartitionSink,
    detours: Detours,
  ) {
    const { fields } = writeShape(table);
    this.#partition = partition;
    this.#partitions = partitions;
    this.#sink = sink;
    this.#detours = detours;
    this.#results = monitors.map(
      (rules) => new ResultRows(rules, partition, sink.resultsOf(rules)),
    );
    this.correlators = monitors.map((rules, index) => new Correlator(rules, this.#results[index]!));
    this.#keyText = new KeyText(fields, keyColumnsOf(table));
    this.#reader = new WriteReader(topics, table, this.correlators);
    this.#seen = SeenWrites.of(table);
    this.#stateful = [...this.correlators, ...(this.#seen ? [this.#seen.correlator] : [])];
    this.#isOnlyInput = partitions === 1 && !monitors.some(({ timesMayLag }) => timesMayLag);
  }

  get nextExpiryMs(): number {
    return Math.min(...this.#stateful.map((correlator) => correlator.nextExpiryMs));
  }

  get snapshotBytes(): number {
    return snapshotBytesOf(this.#stateful);
  }

  snapshot(): Buffer {
    return snapshotOf(this.#stateful);
  }

  /** Acts as a tick at this offset would. */
  expireAt(offset: number, nowMs: number): void {
    for (const results of this.#results) results.causedBy(offset);
    this.#expire(nowMs);
  }

  /** Takes up saved state, and emits the keys that changed rules have made complete. */
  restore({ state, offset }: Saved): Restored {
    const restored = restore(this.#stateful, state);
    for (const correlator of restored.changed) {
      // The counts keep these ids apart from those of another change at the same offset.
      const { tuples, expired } = correlator.counts;
      this.#results[this.correlators.indexOf(correlator)]?.causedBy(
        `${offset}-c${tuples + expired}`,
      );
      correlator.emitAllReady();
    }
    return restored;
  }

  async apply(records: RecordCursor): Promise<void> {
    this.#reader.startBatch(records);
    if (!records.next()) return;
    while (!this.#applyUntilUnknownSchema(records)) await this.#reader.fetchSchema();
  }

  /** Starts at the cursor's current record. Returns false when it stops at one that needs a schema. */
  #applyUntilUnknownSchema(records: RecordCursor): boolean {
    do {
      if (!this.#applyRecord(records)) return false;
    } while (records.next());
    return true;
  }

  #applyRecord(record: RecordCursor): boolean {
    let write: Row | undefined;
    let mark: WriteMark | undefined;
    let fault = record.fault;
    try {
      mark = markOf(record);
      if (fault === undefined && mark?.kind !== 'tick') {
        write = this.#reader.read(record);
        if (!write) return false;
      }
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      fault = error.message;
    }

    const { offset } = record;
    if (record.timeMs > this.logTimeMs) this.logTimeMs = record.timeMs;
    for (const results of this.#results) results.causedBy(offset);
    if (this.#isOnlyInput) this.#expire(record.timeMs);
    if (mark) this.#sink.marked(mark);
    if (mark?.kind === 'forwarded' && mark.partition === this.#partition) {
      if (!this.#detours.cameBack(mark.offset)) return true;
    }

    if (fault !== undefined) {
      this.#sink.deadLetter(record, fault);
    } else if (mark?.kind === 'tick') {
      this.#expire(Math.min(mark.timeMs, record.timeMs));
    } else {
      this.#route(record, write!, mark);
    }
    return true;
  }

  #route(record: RecordCursor, write: Row, mark: WriteMark | undefined): void {
    const { correlators } = this;
    // A key that is held here is at home here, and it must be looked up anyway.
    const found = correlators[0]?.records.find(write, this.#reader.warmedIndex) ?? 0;
    const home = found ? this.#partition : this.#keyText.homeOf(write, this.#partitions);
    const isAway = home !== this.#partition;
    if (isAway) this.#detours.sentAway();
    // A tick may already vouch for a write that Lakeweir put here, so that one must not fall behind it.
    if (isAway || (!mark && this.#detours.takes(record, write))) {
      this.#sink.forward(record, this.#keyText.of(write), home);
      return;
    }
    const timeMs = mark?.kind === 'forwarded' ? mark.timeMs : record.timeMs;
    const isRepeat = this.#seen?.isRepeat(write, record.offset, timeMs) ?? false;
    this.#sink.arrived?.(record, write, timeMs, isRepeat);
    if (isRepeat) return;
    for (let index = 0; index < correlators.length; index++)
      correlators[index]!.write(write, record.offset, timeMs, index === 0 ? found : undefined);
  }

  #expire(nowMs: number): void {
    for (const correlator of this.#stateful) correlator.expire(nowMs);
  }
}
