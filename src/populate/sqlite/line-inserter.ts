import type { DatabaseSync, StatementSync } from 'node:sqlite';
import type { ColumnType } from '../../columns/column-type.js';
import { sqlName, sqlString } from '../../duckdb/sql-text.js';
import { type Load, onConflictSql } from '../target.js';

type Value = string | number | null;

/** Fewer calls into SQLite are faster, up to about this many values a call. */
const VALUES_PER_STATEMENT = 1024;
/** A longer integer is bound as text, which an INTEGER column converts exactly. */
const MAX_DOUBLE_DIGITS = 15;
const BACKSLASH = 0x5c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const UNESCAPED: Record<string, string> = { '\\\\': '\\', '\\t': '\t', '\\n': '\n', '\\r': '\r' };

const TEXT = 0;
const INTEGER = 1;
const REAL = 2;

const readingOf = ({ kind }: ColumnType): number =>
  kind === 'double' ? REAL : ['int', 'long', 'boolean'].includes(kind) ? INTEGER : TEXT;

function integerAt(text: string, start: number, end: number): Value {
  if (end - start > MAX_DOUBLE_DIGITS) return text.slice(start, end);
  const isNegative = text.charCodeAt(start) === MINUS;
  let value = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) {
    value = value * 10 + (text.charCodeAt(at) - ZERO);
  }
  return isNegative ? -value : value;
}

/** SQLite's own parser may round, and it would store a NaN as null. */
function realOf(field: string): Value {
  const value = Number(field);
  if (!Number.isNaN(value)) return value;
  return field === 'inf' ? Infinity : field === '-inf' ? -Infinity : 'NaN';
}

/** A short plain number is a quotient of two exact doubles, which division rounds as parsing does. */
function realAt(text: string, start: number, end: number): Value {
  if (end - start > MAX_DOUBLE_DIGITS) return realOf(text.slice(start, end));
  const isNegative = text.charCodeAt(start) === MINUS;
  let digits = 0;
  let divisor = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) {
    const code = text.charCodeAt(at);
    if (code > NINE) return realOf(text.slice(start, end));
    if (code !== POINT) digits = digits * 10 + (code - ZERO);
    divisor = code === POINT ? 1 : divisor * 10;
  }
  return (isNegative ? -digits : digits) / (divisor || 1);
}

const unescaped = (field: string): string => field.replace(/\\./g, (pair) => UNESCAPED[pair]!);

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
    const hasEscapes = text.includes('\\') && /\\[^N]/.test(text);
    let filled = 0;
    let rows = 0;
    for (let start = 0; start < text.length; rows++) {
      for (let column = 0; column < width; column++) {
        const end = text.indexOf(column === width - 1 ? '\n' : '\t', start);
        if (end < 0) throw new Error('An exported line has too few fields.');
        let value: Value;
        if (text.charCodeAt(start) === BACKSLASH && text[start + 1] === 'N') value = null;
        else if (readings[column] === INTEGER) value = integerAt(text, start, end);
        else if (readings[column] === REAL) value = realAt(text, start, end);
        else value = hasEscapes ? unescaped(text.slice(start, end)) : text.slice(start, end);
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
