import { equalBytes } from '../../bytes/byte-runs.js';
import { cellText } from '../../columns/cell.js';
import type { Row } from '../../columns/row.js';
import type { Correlator } from '../../correlator/correlator.js';
import { KEPT } from '../../correlator/value-layout.js';
import { keyColumnsOf } from '../../events/table-shapes.js';
import { markOf } from '../../events/write-marks.js';
import type { RecordCursor } from '../../log/record-cursor.js';
import type { LazyId } from '../result-rows.js';
import { emptyTally, PartitionRun } from './partition-run.js';
import type { PartitionReplay, Subject } from './replay-plan.js';

export interface ExplainedValue {
  readonly column: string;
  /** As text, so that a long or a decimal keeps its digits. */
  readonly value: string;
  /**
   * `used` in a tuple; `kept` for further ones; `waiting`; `expired`; `replaced` by a newer value
   * before it was used; `repeat` of an earlier write, by `dedupeBy`.
   */
  fate: 'used' | 'kept' | 'waiting' | 'expired' | 'replaced' | 'repeat';
  /** The `_id`s of the first rows that it is in. */
  readonly rows: string[];
}

export interface WriteStep {
  readonly step: 'write';
  readonly offset: number;
  readonly at: string;
  /** Where it first came, if it was forwarded or is a source's. */
  readonly origin?: { topic: string; partition: number; offset: number } | undefined;
  readonly values: ExplainedValue[];
}

export interface RowStep {
  readonly step: 'tuple' | 'expired';
  readonly _id: string;
  /** Each with the offset of its write. */
  readonly values: { column: string; value: string; offset: number }[];
  readonly missing?: string[];
  readonly reason?: string;
}

export interface KeyStory {
  /** The latest, in the order that they happened. */
  readonly steps: (WriteStep | RowStep)[];
  readonly earlierSteps: number;
  readonly tuples: number;
  readonly expired: number;
  /** What the key's next tuple lacks, if any of its values is waiting. */
  readonly waitingFor: string[] | undefined;
}

const MAX_ROWS_OF_A_VALUE = 10;

/** Follows one key through a replay of its partition. All keys run, since limits make them affect each other. */
class KeyFollower {
  readonly #subject: Subject;
  readonly #key: Row;
  readonly #keyColumns: readonly number[];
  readonly #otherColumns: readonly number[];
  readonly #maxSteps: number;
  readonly #run: PartitionRun;
  readonly #correlator: Correlator;
  /** The writes among the steps, by offset. */
  readonly #writes = new Map<number, WriteStep>();
  readonly #counts = { earlierSteps: 0, tuples: 0, expired: 0 };
  readonly #steps: (WriteStep | RowStep)[] = [];
  #following = false;

  constructor(subject: Subject, plan: PartitionReplay, key: Row, maxSteps: number) {
    this.#subject = subject;
    this.#key = key;
    this.#maxSteps = maxSteps;
    this.#keyColumns = keyColumnsOf(subject.table);
    this.#otherColumns = [...subject.table.columns.keys()].filter(
      (each) => !this.#keyColumns.includes(each),
    );
    const sink = {
      tuple: (row: Row, id: LazyId) => this.#emitted('tuple', row, id()),
      expired: (row: Row, id: LazyId) => this.#emitted('expired', row, id()),
      arrived: this.#arrived.bind(this),
    };
    this.#run = new PartitionRun(subject, plan, sink, emptyTally());
    this.#correlator = this.#run.partition.correlators[0]!;
  }

  async follow(): Promise<KeyStory> {
    const { store } = this.#correlator.records;
    await this.#run.warmUp();
    this.#following = true;
    for (const value of this.#heldValues()) {
      const offset = store.offset(value);
      const write = this.#writes.get(offset) ?? this.#addWrite(offset, store.timeMs(value));
      const fate = store.role(value) === KEPT ? 'used' : 'replaced';
      const cell = this.#cell(
        store.column(value),
        store.heap.bytes,
        store.cellStart(value),
        store.cellEnd(value),
      );
      write.values.push({ ...cell, fate, rows: [] });
    }
    for await (const _ of this.#run.run());

    let waitingFor: string[] | undefined;
    for (const value of this.#heldValues()) {
      const isKept = store.role(value) === KEPT;
      const explained = this.#valueOf(store.offset(value), store.column(value));
      if (explained) explained.fate = isKept ? 'kept' : 'waiting';
      if (!isKept) waitingFor ??= this.#correlator.missing(store.record(value));
    }
    this.#trim();
    return { steps: this.#steps, ...this.#counts, waitingFor };
  }

  *#heldValues(): Generator<number> {
    const { records } = this.#correlator;
    const { store } = records;
    const record = records.find(this.#key);
    for (let value = store.oldest; value !== 0; value = store.newer(value))
      if (store.record(value) === record) yield value;
  }

  #isOurs({ cells, starts, ends }: Row): boolean {
    const key = this.#key;
    for (const column of this.#keyColumns) {
      if (
        !equalBytes(
          cells.bytes,
          starts[column]!,
          ends[column]!,
          key.cells.bytes,
          key.starts[column]!,
          key.ends[column]!,
        )
      )
        return false;
    }
    return true;
  }

  #arrived(record: RecordCursor, write: Row, timeMs: number, isRepeat: boolean): void {
    if (!this.#following || !this.#isOurs(write)) return;
    const mark = markOf(record);
    const origin =
      mark && mark.kind !== 'tick'
        ? {
            topic: mark.kind === 'sourced' ? mark.topic.toString() : this.#subject.writes.name,
            partition: mark.partition,
            offset: mark.offset,
          }
        : undefined;
    const { values } = this.#addWrite(record.offset, timeMs, origin);
    // A value that is in no row, and is not held at the end, can only have been replaced.
    for (const column of this.#otherColumns.filter((each) => write.has(each)))
      values.push({
        ...this.#cellOf(write, column),
        fate: isRepeat ? 'repeat' : 'replaced',
        rows: [],
      });
  }

  #emitted(step: RowStep['step'], row: Row, _id: string): void {
    if (!this.#isOurs(row)) return;
    this.#counts[step === 'tuple' ? 'tuples' : 'expired']++;
    const values = this.#otherColumns
      .filter((column) => row.has(column))
      .map((column) => {
        const offset = this.#correlator.records.gatheredOffset(column);
        const explained = this.#valueOf(offset, column);
        if (explained?.fate === 'replaced') explained.fate = step === 'tuple' ? 'used' : 'expired';
        if (explained && explained.rows.length < MAX_ROWS_OF_A_VALUE) explained.rows.push(_id);
        return { ...this.#cellOf(row, column), offset };
      });
    const added = (index: number): string => row.text(this.#subject.table.columns.length + index);
    const why = step === 'expired' && { missing: JSON.parse(added(1)), reason: added(2) };
    this.#add({ step, _id, values, ...why });
  }

  #valueOf(offset: number, column: number): ExplainedValue | undefined {
    const { name } = this.#subject.table.columns[column]!;
    return this.#writes.get(offset)?.values.find((value) => value.column === name);
  }

  #cellOf(row: Row, column: number): { column: string; value: string } {
    return this.#cell(column, row.cells.bytes, row.starts[column]!, row.ends[column]!);
  }

  #cell(
    column: number,
    bytes: Buffer,
    start: number,
    end: number,
  ): { column: string; value: string } {
    const { name, type } = this.#subject.table.columns[column]!;
    return { column: name, value: cellText(type, bytes, start, end) };
  }

  #addWrite(offset: number, timeMs: number, origin?: WriteStep['origin']): WriteStep {
    const write: WriteStep = {
      step: 'write',
      offset,
      at: new Date(timeMs).toISOString(),
      origin,
      values: [],
    };
    this.#writes.set(offset, write);
    this.#add(write);
    return write;
  }

  #add(step: WriteStep | RowStep): void {
    if (this.#steps.push(step) >= 2 * this.#maxSteps) this.#trim();
  }

  #trim(): void {
    for (const step of this.#steps.splice(0, this.#steps.length - this.#maxSteps)) {
      this.#counts.earlierSteps++;
      if (step.step === 'write') this.#writes.delete(step.offset);
    }
  }
}

/** What became of each of a key's writes, and where each of its rows came from. */
export const keyStory = (
  subject: Subject,
  plan: PartitionReplay,
  key: Row,
  maxSteps: number,
): Promise<KeyStory> => new KeyFollower(subject, plan, key, maxSteps).follow();
