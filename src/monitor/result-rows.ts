import { Row } from '../columns/row.js';
import type { Emitter } from '../correlator/correlator.js';
import type { ExpiryReason, MonitorRules } from '../correlator/rules.js';

/** Gets one monitor's rows, in the shapes of its two topics. A row is valid only during the call. */
export interface ResultSink {
  tuple(row: Row, id: string): void;
  expired(row: Row, id: string): void;
}

/** Adds Lakeweir's fields to a monitor's results. An `_id` names the record that caused the row. */
export class ResultRows implements Emitter {
  readonly #sink: ResultSink;
  readonly #idPrefix: string;
  readonly #width: number;
  readonly #row: Row;
  #cause: number | string = 0;
  #tuples = 0;
  #expired = 0;

  constructor(rules: MonitorRules, partition: number, sink: ResultSink) {
    this.#sink = sink;
    this.#idPrefix = `${rules.name}-${partition}-`;
    this.#width = rules.columns.length;
    this.#row = new Row(this.#width + 3);
  }

  /** Call with each record's offset before it is applied. */
  causedBy(cause: number | string): void {
    this.#cause = cause;
    this.#tuples = 0;
    this.#expired = 0;
  }

  tuple(values: Row): void {
    const id = this.#start(values, this.#tuples++ === 0 ? '' : `-${this.#tuples}`);
    this.#sink.tuple(this.#row, id);
  }

  expired(values: Row, missing: string[], reason: ExpiryReason): void {
    const id = this.#start(values, `-x${++this.#expired}`);
    this.#row.setText(this.#width + 1, JSON.stringify(missing));
    this.#row.setText(this.#width + 2, reason);
    this.#sink.expired(this.#row, id);
  }

  #start(values: Row, suffix: string): string {
    const id = `${this.#idPrefix}${this.#cause}${suffix}`;
    this.#row.copyFrom(values);
    this.#row.setText(this.#width, id);
    return id;
  }
}
