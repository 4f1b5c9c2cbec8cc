import { NO_BYTES } from '../bytes/byte-reader.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import { cellText } from '../columns/cell.js';
import type { Row } from '../columns/row.js';
import type { Span } from '../log/outbox.js';
import { partitionOf } from '../log/partitioner.js';
import { writeJsonValue } from './row-encoder.js';
import type { Field } from './row-shape.js';

/** A row's key as producers spell it: the value itself for one column, a JSON array for several. */
export class KeyText {
  readonly #fields: readonly Field[];
  readonly #key: readonly number[];
  readonly #text = new ByteWriter();
  /** A single string is its own text. */
  readonly #cell = { bytes: NO_BYTES, start: 0, length: 0 };
  /** That string's column; -1 for any other key. */
  readonly #plainColumn: number;

  constructor(fields: readonly Field[], key: readonly number[]) {
    this.#fields = fields;
    this.#key = key;
    this.#plainColumn = key.length === 1 && fields[key[0]!]!.type.kind === 'string' ? key[0]! : -1;
  }

  homeOf(row: Row, partitions: number): number {
    return partitions === 1 ? 0 : homeOf(this.of(row), partitions);
  }

  /** Null for a table without a key. Valid until the next call, and while the row is. */
  of(row: Row): Span | null {
    const column = this.#plainColumn;
    if (column < 0) return this.#key.length === 0 ? null : this.#spell(row);
    const cell = this.#cell;
    if (cell.bytes !== row.cells.bytes) cell.bytes = row.cells.bytes;
    cell.start = row.starts[column]!;
    cell.length = row.ends[column]! - cell.start;
    return cell;
  }

  #spell(row: Row): Span {
    const key = this.#key;
    const text = this.#text;
    text.length = 0;
    if (key.length === 1) {
      const column = key[0]!;
      const { type } = this.#fields[column]!;
      text.ascii(cellText(type, row.cells.bytes, row.starts[column]!, row.ends[column]!));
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
export function homeOf(key: Span | null, partitions: number): number {
  if (!key || partitions === 1) return 0;
  const { bytes, start = 0, length } = key;
  return partitionOf(bytes, start, start + length, partitions);
}
