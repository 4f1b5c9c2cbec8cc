import { ByteReader, NO_BYTES } from '../bytes/byte-reader.js';
import { ByteWriter, varintSize } from '../bytes/byte-writer.js';
import type { Row } from '../columns/row.js';

/**
 * A record's key as bytes: each of its cells after its length. In memory a single cell goes without
 * its length, so that it can be looked up where it lies in a write.
 */
export class RecordKey {
  /** Where the key that was last taken lies. */
  bytes: Buffer = NO_BYTES;
  start = 0;
  end = 0;

  readonly #columns: readonly number[];
  /** -1 unless the key is one column. */
  readonly #onlyColumn: number;
  readonly #joined = new ByteWriter();
  readonly #reader = new ByteReader();

  constructor(columns: readonly number[]) {
    this.#columns = columns;
    this.#onlyColumn = columns.length === 1 ? columns[0]! : -1;
  }

  take(write: Row): void {
    const only = this.#onlyColumn;
    if (only < 0) this.#join(write);
    else this.#lieAt(write.cells.bytes, write.starts[only]!, write.ends[only]!);
  }

  takeSaved(bytes: Buffer, start: number, end: number): void {
    const reader = new ByteReader().open(bytes, start, end);
    if (this.#onlyColumn >= 0) reader.varint();
    this.#lieAt(bytes, reader.at, end);
  }

  /** Lets go of the buffer that the last key lay in. */
  release(): void {
    this.#lieAt(NO_BYTES, 0, 0);
  }

  /** Appends a key in its saved form, after that form's length. */
  save(bytes: Buffer, start: number, end: number, out: ByteWriter): void {
    if (this.#onlyColumn >= 0) out.varint(varintSize(end - start) + end - start);
    out.sized(bytes, start, end);
  }

  /** Gives a row the columns of a key that lies among its cells. */
  show(start: number, end: number, row: Row): void {
    if (this.#onlyColumn >= 0) {
      row.place(this.#onlyColumn, start, end);
      return;
    }
    const reader = this.#reader.open(row.cells.bytes, start, end);
    for (const column of this.#columns) row.place(column, reader.skip(reader.varint()), reader.at);
  }

  #join({ cells, starts, ends }: Row): void {
    const joined = this.#joined;
    joined.length = 0;
    for (const column of this.#columns) joined.sized(cells.bytes, starts[column]!, ends[column]!);
    this.#lieAt(joined.bytes, 0, joined.length);
  }

  #lieAt(bytes: Buffer, start: number, end: number): void {
    if (bytes !== this.bytes) this.bytes = bytes;
    this.start = start;
    this.end = end;
  }
}
