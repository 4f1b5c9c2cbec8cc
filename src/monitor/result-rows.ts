import type { Row } from '../columns/row.js';
import type { Emitter } from '../correlator/correlator.js';
import type { ExpiryReason, MonitorRules } from '../correlator/rules.js';

/** The row's `_id`. Few sinks need it as a string, and making one for each tuple is slow. */
export type LazyId = () => string;

/** Gets one monitor's rows, in the shapes of its two topics. A row is valid only during the call. */
export interface ResultSink {
  tuple(row: Row, id: LazyId): void;
  expired(row: Row, id: LazyId): void;
}

/** Adds Lakeweir's fields to a monitor's results. An `_id` names the record that caused the row. */
export class ResultRows implements Emitter {
  readonly #sink: ResultSink;
  readonly #idPrefix: Buffer;
  readonly #width: number;
  #row!: Row;
  readonly #id: LazyId = () => this.#row.text(this.#width);
  #cause: number | string = 0;
  #tuples = 0;
  #expired = 0;

  constructor(rules: MonitorRules, partition: number, sink: ResultSink) {
    this.#sink = sink;
    this.#idPrefix = Buffer.from(`${rules.name}-${partition}-`);
    this.#width = rules.columns.length;
  }

  /** Call with each record's offset before it is applied. */
  causedBy(cause: number | string): void {
    this.#cause = cause;
    this.#tuples = 0;
    this.#expired = 0;
  }

  tuple(row: Row): void {
    this.#start(row, '-', this.#tuples++ === 0 ? 0 : this.#tuples);
    this.#sink.tuple(row, this.#id);
  }

  expired(row: Row, missing: string[], reason: ExpiryReason): void {
    this.#start(row, '-x', ++this.#expired);
    row.setText(this.#width + 1, JSON.stringify(missing));
    row.setText(this.#width + 2, reason);
    this.#sink.expired(row, this.#id);
  }

  /** An ordinal of 0 is left out. */
  #start(row: Row, separator: string, ordinal: number): void {
    this.#row = row;
    const { cells } = row;
    const from = cells.length;
    cells.copy(this.#idPrefix, 0, this.#idPrefix.length);
    if (typeof this.#cause === 'number') cells.digits(this.#cause);
    else cells.ascii(this.#cause);
    if (ordinal > 0) {
      cells.ascii(separator);
      cells.digits(ordinal);
    }
    row.claim(this.#width, from);
  }
}
