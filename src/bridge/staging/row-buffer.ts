import { writeFile } from 'node:fs/promises';
import { ByteReader } from '../../bytes/byte-reader.js';
import { ByteWriter } from '../../bytes/byte-writer.js';
import { cellText } from '../../columns/cell.js';
import type { Column, ColumnType } from '../../columns/column-type.js';
import type { Row } from '../../columns/row.js';
import { formsOf } from '../../columns/type-forms.js';
import { sqlName, sqlReadOwnCsv } from '../../duckdb/sql-text.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;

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
  #text = new ByteWriter();
  #longestLine = 0;
  #hasLineEnds = false;

  constructor(columns: readonly Column[]) {
    this.#columns = [...columns, { name: 'as_of_date', type: { kind: 'date' } }];
  }

  get sizeBytes(): number {
    return this.#text.length;
  }

  /** `asOfDay` is in days since 1970. */
  add(row: Row, asOfDay: string): void {
    const text = this.#text;
    const lineStart = text.length;
    const { bytes } = row.cells;
    for (let column = 0; column < row.starts.length; column++) {
      if (row.has(column)) {
        this.#addCell(this.#columns[column]!.type, bytes, row.starts[column]!, row.ends[column]!);
      }
      text.byte(COMMA);
    }
    text.ascii(asOfDay);
    text.byte(LINE_FEED);
    this.#longestLine = Math.max(this.#longestLine, text.length - lineStart);
    this.count++;
  }

  /** Moves the rows to a file, and resolves a SELECT of them in order, with `as_of_date`. */
  async moveTo(path: string): Promise<string> {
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
    this.#text = new ByteWriter();
    this.count = this.#longestLine = 0;
    this.#hasLineEnds = false;
    return `SELECT ${values.join(', ')} FROM ${csv}`;
  }

  #addCell(type: ColumnType, bytes: Buffer, start: number, end: number): void {
    if (type.kind === 'string') this.#addString(bytes, start, end);
    else if (type.kind === 'date' || type.kind === 'timestamp')
      this.#text.ascii(String(this.#reader.open(bytes, start, end).long()));
    else this.#text.ascii(cellText(type, bytes, start, end));
  }

  #addString(bytes: Buffer, start: number, end: number): void {
    const text = this.#text;
    text.reserve(2 * (end - start) + 2);
    const out = text.bytes;
    let at = text.length;
    out[at++] = QUOTE;
    for (let from = start; from < end; from++) {
      const byte = bytes[from]!;
      out[at++] = byte;
      if (byte === QUOTE) out[at++] = QUOTE;
      else if (byte === LINE_FEED || byte === CARRIAGE_RETURN) this.#hasLineEnds = true;
    }
    out[at++] = QUOTE;
    text.length = at;
  }
}
