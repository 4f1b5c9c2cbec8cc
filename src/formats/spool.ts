import { appendFile, rm } from 'node:fs/promises';
import { ByteWriter } from '../bytes/byte-writer.js';
import type { Column } from '../columns/column-type.js';
import { formsOf } from '../columns/type-forms.js';
import { sqlReadOwnCsv, sqlString } from '../duckdb/sql-text.js';
import { inQuotes } from './csv-quotes.js';
import { MAX_ROW_LENGTH } from './table.js';

const FLUSH_BYTES = 1 << 20;
const MAX_BYTES_PER_CHARACTER = 3;

/** Rows that were read one by one, in a CSV file so plain that DuckDB's casts are exact on it. */
export class Spool {
  readonly #path: string;
  readonly #columns: readonly Column[];
  readonly #isString: boolean[];
  #pending = '';
  readonly #bytes = new ByteWriter();
  #longestLine = 0;
  #hasLineEnds = false;

  constructor(path: string, columns: readonly Column[]) {
    this.#path = path;
    this.#columns = columns;
    this.#isString = columns.map(({ type }) => type.kind === 'string');
  }

  /** Returns false, and adds nothing, for a row past the limit. */
  add(row: number, file: number, values: readonly (string | null)[]): boolean {
    let line = `${row},${file}`;
    let length = 0;
    for (let column = 0; column < values.length; column++) {
      const value = values[column];
      if (value === null || !this.#isString[column]) {
        line += `,${value ?? ''}`;
        continue;
      }
      length += value!.length;
      const isPlain = !/["\r\n]/.test(value!);
      if (!isPlain) this.#hasLineEnds ||= /[\r\n]/.test(value!);
      line += isPlain ? `,"${value}"` : `,${inQuotes(value!)}`;
    }
    if (length > MAX_ROW_LENGTH) return false;
    this.#longestLine = Math.max(this.#longestLine, line.length);
    this.#pending += `${line}\n`;
    return true;
  }

  async flushIfFull(): Promise<void> {
    this.#encode();
    if (this.#bytes.length >= FLUSH_BYTES) await this.#flush();
  }

  /** A SELECT of the typed columns, `_row`, and `_file`, which is looked up in these names. */
  async finish(fileNames: readonly string[]): Promise<string> {
    await this.#flush();
    const csv = sqlReadOwnCsv({
      path: this.#path,
      columns: [
        ['_row', 'BIGINT'],
        ['_file', 'INTEGER'],
        ...this.#columns.map(({ name, type }) => [name, formsOf(type).duckdb] as const),
      ],
      longestLineBytes: (this.#longestLine + 1) * MAX_BYTES_PER_CHARACTER,
      hasLineEnds: this.#hasLineEnds,
    });
    // One literal is planned faster than a list of thousands.
    const names = `string_split(${sqlString(fileNames.map(encodeURIComponent).join('/'))}, '/')`;
    return `SELECT * EXCLUDE (_file), list_transform(${names}, lambda name: url_decode(name))[_file + 1] AS _file
      FROM ${csv}`;
  }

  remove(): Promise<void> {
    return rm(this.#path, { force: true });
  }

  async #flush(): Promise<void> {
    this.#encode();
    await appendFile(this.#path, this.#bytes.bytes.subarray(0, this.#bytes.length));
    this.#bytes.length = 0;
  }

  #encode(): void {
    this.#bytes.append(Buffer.from(this.#pending));
    this.#pending = '';
  }
}
