import { ByteWriter } from '../bytes/byte-writer.js';
import type { TimeZone } from '../time/time-zone.js';
import { parseCell } from './cell.js';
import type { ColumnType } from './column-type.js';

/** Up to here a loop beats a call into the runtime. */
const FEW_COLUMNS = 16;

/** A flat record as cells, by column number. One Row is reused for every record that passes. */
export class Row {
  /** Other bytes may lie between the cells. */
  readonly cells: ByteWriter = new ByteWriter();
  /** Where each column's cell starts in `cells`; -1 when the column has no value. */
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** Copying these is faster than `fill`. */
  readonly #noStarts: Int32Array;
  /** Set aside while the cells lie elsewhere. */
  #ownBytes: Buffer | undefined;

  constructor(width: number) {
    this.starts = new Int32Array(width).fill(-1);
    this.#noStarts = this.starts.slice();
    this.ends = new Int32Array(width);
  }

  clear(): void {
    this.cells.adopt(this.#ownBytes ?? this.cells.bytes, 0);
    this.#ownBytes = undefined;
    this.#clearColumns();
  }

  /** As `clear`, for cells that lie in another's bytes. Adding a cell would copy all of those. */
  clearOnto(bytes: Buffer): void {
    this.#ownBytes ??= this.cells.bytes;
    this.cells.adopt(bytes, bytes.length);
    this.#clearColumns();
  }

  has(column: number): boolean {
    return this.starts[column]! >= 0;
  }

  /** A string column's value; empty if it has none. */
  text(column: number): string {
    return this.has(column)
      ? this.cells.bytes.toString('utf8', this.starts[column], this.ends[column])
      : '';
  }

  set(column: number, bytes: Buffer, start: number, end: number): void {
    const from = this.cells.length;
    this.cells.copy(bytes, start, end);
    this.claim(column, from);
  }

  setText(column: number, text: string): void {
    const from = this.cells.length;
    this.cells.utf8(text);
    this.claim(column, from);
  }

  /** Throws as `parseCell` does. */
  parse(column: number, type: ColumnType, text: string, zone: TimeZone): void {
    const from = this.cells.length;
    parseCell(type, text, zone, this.cells);
    this.claim(column, from);
  }

  /** Starts from a narrower row's values. */
  copyFrom(row: Row): void {
    this.clear();
    for (let column = 0; column < row.starts.length; column++)
      if (row.has(column))
        this.set(column, row.cells.bytes, row.starts[column]!, row.ends[column]!);
  }

  /** Gives a column bytes that are in `cells` already. */
  place(column: number, start: number, end: number): void {
    this.starts[column] = start;
    this.ends[column] = end;
  }

  /** Gives a column what was appended to `cells` since their length was `from`. */
  claim(column: number, from: number): void {
    this.place(column, from, this.cells.length);
  }

  #clearColumns(): void {
    const starts = this.starts;
    if (starts.length > FEW_COLUMNS) starts.set(this.#noStarts);
    else for (let column = 0; column < starts.length; column++) starts[column] = -1;
  }
}
