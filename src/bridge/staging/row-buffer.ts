import { writeFile } from 'node:fs/promises';
import { ByteReader } from '../../bytes/byte-reader.js';
import { viewOf } from '../../bytes/byte-runs.js';
import { ByteWriter } from '../../bytes/byte-writer.js';
import { writeDecimal } from '../../columns/cell.js';
import type { Column, ColumnType } from '../../columns/column-type.js';
import { writeWhole } from '../../columns/exact-number.js';
import type { Row } from '../../columns/row.js';
import { formsOf } from '../../columns/type-forms.js';
import { sqlName, sqlReadOwnCsv } from '../../duckdb/sql-text.js';
import { writeJsonValue } from '../../events/row-encoder.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;

/** Whether one of four bytes is below 0x0e or is a quote. A byte that is too small borrows. */
function mayNeedCare(word: number): boolean {
  const unquoted = word ^ 0x22222222;
  return (
    ((((word - 0x0e0e0e0e) & ~word) | ((unquoted - 0x01010101) & ~unquoted)) & 0x80808080) !== 0
  );
}

/** Dates and times pass as their counts of days and microseconds, which cost no calendar. */
const COUNTED: Partial<
  Record<ColumnType['kind'], [type: string, from: (count: string) => string]>
> = {
  date: ['INTEGER', (days) => `DATE '1970-01-01' + ${days}`],
  timestamp: ['BIGINT', (micros) => `make_timestamptz(${micros})`],
};

/** Rows on their way to DuckDB, as CSV. One file is many times faster than a call for each value. */
export class RowBuffer {
  count = 0;
  readonly #columns: readonly Column[];
  readonly #reader = new ByteReader();
  readonly #text: ByteWriter;
  #longestLine = 0;
  #hasLineEnds = false;

  constructor(columns: readonly Column[], capacityBytes?: number) {
    this.#text = new ByteWriter(capacityBytes);
    this.#columns = [...columns, { name: 'as_of_date', type: { kind: 'date' } }];
  }

  get sizeBytes(): number {
    return this.#text.length;
  }

  /** `asOfDay` is in days since 1970. */
  add(row: Row, asOfDay: number): void {
    const text = this.#text;
    const lineStart = text.length;
    for (let column = 0; column < row.starts.length; column++) {
      if (row.has(column)) this.#addCell(row, column);
      text.byte(COMMA);
    }
    writeWhole(asOfDay, text);
    text.byte(LINE_FEED);
    this.#longestLine = Math.max(this.#longestLine, text.length - lineStart);
    this.count++;
  }

  /** Writes the rows to a file, and resolves a SELECT of them in order, with `as_of_date`. */
  async saveAs(path: string): Promise<string> {
    await writeFile(path, this.#text.view());
    const values = this.#columns.map(({ name, type }) => {
      const column = sqlName(name);
      return `${COUNTED[type.kind]?.[1](column) ?? column} AS ${column}`;
    });
    const csv = sqlReadOwnCsv({
      path,
      columns: this.#columns.map(({ name, type }) => [
        name,
        COUNTED[type.kind]?.[0] ?? formsOf(type).duckdb,
      ]),
      longestLineBytes: this.#longestLine + 1,
      hasLineEnds: this.#hasLineEnds,
    });
    return `SELECT ${values.join(', ')} FROM ${csv}`;
  }

  #addCell(row: Row, at: number): void {
    const column = this.#columns[at]!;
    const { type } = column;
    const { bytes } = row.cells;
    const start = row.starts[at]!;
    const end = row.ends[at]!;
    switch (type.kind) {
      case 'string':
        this.#addString(bytes, start, end);
        break;
      case 'int':
      case 'long':
      case 'date':
      case 'timestamp':
        writeWhole(this.#reader.open(bytes, start, end).long(), this.#text);
        break;
      case 'decimal':
        writeDecimal(type.scale, bytes, start, end, this.#text);
        break;
      default:
        // These are CSV too, with or without their quotes.
        writeJsonValue(column, row, at, this.#text);
    }
  }

  #addString(bytes: Buffer, start: number, end: number): void {
    const text = this.#text;
    text.reserve(2 * (end - start) + 2);
    const out = text.bytes;
    let at = text.length;
    out[at++] = QUOTE;
    const source = viewOf(bytes);
    const target = viewOf(out);
    let from = start;
    for (; from + 4 <= end; from += 4, at += 4) {
      const word = source.getInt32(from, true);
      if (mayNeedCare(word)) break;
      target.setInt32(at, word, true);
    }
    for (; from < end; from++) {
      const byte = bytes[from]!;
      out[at++] = byte;
      if (byte === QUOTE) out[at++] = QUOTE;
      else if (byte === LINE_FEED || byte === CARRIAGE_RETURN) this.#hasLineEnds = true;
    }
    out[at++] = QUOTE;
    text.length = at;
  }
}
