import { ByteWriter } from '../bytes/byte-writer.js';
import { cellText } from '../columns/cell.js';
import type { Row } from '../columns/row.js';
import { partitionOf } from '../log/partitioner.js';
import { writeJsonValue } from './row-encoder.js';
import type { Field } from './row-shape.js';

/** A row's key as producers spell it: the value itself for one column, a JSON array for several. */
export class KeyText {
  readonly #fields: readonly Field[];
  readonly #key: readonly number[];
  readonly #text = new ByteWriter();
  /** The column whose cell is the whole text; -1 if there is none. */
  readonly #plainColumn: number;

  constructor(fields: readonly Field[], key: readonly number[]) {
    this.#fields = fields;
    this.#key = key;
    this.#plainColumn = key.length === 1 && fields[key[0]!]!.type.kind === 'string' ? key[0]! : -1;
  }

  homeOf(row: Row, partitions: number): number {
    if (partitions === 1) return 0;
    const column = this.#plainColumn;
    if (column < 0) return homeOf(this.of(row), partitions);
    return partitionOf(row.cells.bytes, row.starts[column]!, row.ends[column]!, partitions);
  }

  /** Null for a table without a key. Valid until the next call. */
  of(row: Row): ByteWriter | null {
    const key = this.#key;
    const text = this.#text;
    if (key.length === 0) return null;
    text.length = 0;
    if (key.length === 1) {
      const column = key[0]!;
      const { type } = this.#fields[column]!;
      const start = row.starts[column]!;
      if (type.kind === 'string') text.copy(row.cells.bytes, start, row.ends[column]!);
      else text.ascii(cellText(type, row.cells.bytes, start, row.ends[column]!));
      return text;
    }
    for (const column of key) {
      text.ascii(text.length === 0 ? '[' : ',');
      writeJsonValue(this.#fields[column]!, row, column, text);
    }
    text.ascii(']');
    return text;
  }
}

/** The partition that holds all of a key's writes. */
export const homeOf = (
  key: { bytes: Buffer; length: number } | null,
  partitions: number,
): number => (key && partitions > 1 ? partitionOf(key.bytes, 0, key.length, partitions) : 0);
