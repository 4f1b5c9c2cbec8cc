import type { DatabaseSync, StatementSync } from 'node:sqlite';
import type { ColumnType } from '../../columns/column-type.js';
import { sqlName, sqlString } from '../../duckdb/sql-text.js';
import { doubleAt, fieldEnd, hasEscapes, integerAt, isNullAt, unescaped } from '../line-fields.js';
import { type Load, onConflictSql } from '../target.js';

type Value = string | number | null;

/** Fewer calls into SQLite are faster, up to about this many values a call. */
const VALUES_PER_STATEMENT = 1024;

const TEXT = 0;
const INTEGER = 1;
const REAL = 2;

const readingOf = ({ kind }: ColumnType): number =>
  kind === 'double' ? REAL : ['int', 'long', 'boolean'].includes(kind) ? INTEGER : TEXT;

/** SQLite's own parser may round, and it would store a NaN as null. */
function realAt(text: string, start: number, end: number): Value {
  const value = doubleAt(text, start, end);
  return Number.isNaN(value) ? 'NaN' : value;
}

/** Whether the rows replace others all over the table. */
export const isScattered = ({ replacesBy, inKeyOrder }: Omit<Load, 'lines'>): boolean =>
  replacesBy !== undefined && !inKeyOrder;

/** Inserts exported lines, many rows a statement. */
export class LineInserter {
  readonly #readings: number[];
  readonly #rowsPerStatement: number;
  readonly #one: StatementSync;
  readonly #many: StatementSync;

  constructor(database: DatabaseSync, load: Omit<Load, 'lines'>) {
    const { table, columns, stamp } = load;
    const bound = stamp === undefined ? columns : columns.slice(0, -1);
    this.#readings = bound.map(({ type }) => readingOf(type));
    // An upsert of several rows copies each page that it changes to a journal of its own.
    this.#rowsPerStatement = isScattered(load) ? 1 : Math.ceil(VALUES_PER_STATEMENT / bound.length);
    const row = `(${columns.map((_, at) => (at < bound.length ? '?' : sqlString(stamp!)))})`;
    const names = columns.map(({ name }) => sqlName(name));
    // OR FAIL spares each statement a journal of its own. The whole run is undone after an error.
    const insert = (rows: number): StatementSync =>
      database.prepare(
        `INSERT OR FAIL INTO ${sqlName(table)} (${names}) VALUES ${Array(rows).fill(row)}
         ${onConflictSql(load)}`,
      );
    this.#one = insert(1);
    this.#many = insert(this.#rowsPerStatement);
  }

  /** Returns the number of rows. */
  insert(text: string): number {
    const readings = this.#readings;
    const width = readings.length;
    const values = new Array<Value>(width * this.#rowsPerStatement).fill(null);
    const isEscaped = hasEscapes(text);
    let filled = 0;
    let rows = 0;
    for (let start = 0; start < text.length; rows++) {
      for (let column = 0; column < width; column++) {
        const end = fieldEnd(text, start, column === width - 1);
        let value: Value;
        if (isNullAt(text, start)) value = null;
        // An INTEGER column converts a long integer's text exactly.
        else if (readings[column] === INTEGER) value = integerAt(text, start, end);
        else if (readings[column] === REAL) value = realAt(text, start, end);
        else value = isEscaped ? unescaped(text.slice(start, end)) : text.slice(start, end);
        values[filled++] = value;
        start = end + 1;
      }
      if (filled < values.length) continue;
      this.#many.run(...values);
      filled = 0;
    }
    for (let at = 0; at < filled; at += width) this.#one.run(...values.slice(at, at + width));
    return rows;
  }
}
