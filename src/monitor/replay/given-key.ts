import { Row } from '../../columns/row.js';
import { BadDataError, UsageError } from '../../diagnostics/errors.js';
import type { DeadLetter } from '../../events/dead-letter.js';
import { pickJson, Wanted } from '../../events/field-picker.js';
import { KeyRounding } from '../../events/key-rounding.js';
import { homeOf, KeyText } from '../../events/key-text.js';
import { inColumn } from '../../events/row-shape.js';
import { keyColumnsOf } from '../../events/table-shapes.js';
import { bytesOf } from '../../log/outbox.js';
import type { TimeZone } from '../../time/time-zone.js';
import type { Table } from '../../topology/monitor-schema.js';

/** The texts at some names of a JSON object or list, as far as they can be read. */
function picked(json: string, names: readonly string[]): string[] {
  const texts: (string | undefined)[] = names.map(() => undefined);
  const wanted = new Wanted();
  for (const [index, name] of names.entries()) {
    wanted.at([name]).takers.push({
      text(_, text) {
        texts[index] = text;
      },
    });
  }
  const bytes = Buffer.from(json);
  try {
    pickJson(bytes, 0, bytes.length, wanted);
  } catch (error) {
    if (!(error instanceof BadDataError)) throw error;
  }
  return texts.filter((text) => text !== undefined);
}

/** A key that a user named. */
export class GivenKey {
  /** Only its key columns are set. */
  readonly row: Row;
  /** As producers spell it. */
  readonly text: string;
  readonly #table: Table;
  readonly #zone: TimeZone;

  /** From a value for each key column, or one JSON array of them. */
  constructor(table: Table, zone: TimeZone, given: readonly string[]) {
    this.#table = table;
    this.#zone = zone;
    const values = given.length === 1 ? this.#valuesOf(given[0]!) : given;
    const needed = `Table ${table.name} has ${table.key.length > 0 ? `the key ${table.key.join(', ')}` : 'no key'}`;
    if (values.length !== table.key.length)
      throw new UsageError(`${needed}. Give one value for each key column.`);
    try {
      this.row = this.#rowOf(values);
    } catch (error) {
      throw error instanceof BadDataError ? new UsageError(`${needed}; ${error.message}.`) : error;
    }
    this.text = this.#textOf(this.row);
  }

  home(partitions: number): number {
    const bytes = Buffer.from(this.text);
    return homeOf(this.#table.key.length > 0 ? { bytes, length: bytes.length } : null, partitions);
  }

  /** Whether the key can be made out in the letter's Kafka key, or in a JSON value. */
  isIn({ key, value, encoding }: DeadLetter): boolean {
    const decoded = (text: string): string =>
      Buffer.from(text, encoding as BufferEncoding).toString();
    return (
      this.#is(picked(decoded(value ?? ''), this.#table.key)) ||
      (key !== null && this.#is(this.#valuesOf(decoded(key))))
    );
  }

  #is(values: readonly string[]): boolean {
    try {
      return (
        values.length === this.#table.key.length && this.#textOf(this.#rowOf(values)) === this.text
      );
    } catch (error) {
      if (error instanceof BadDataError) return false;
      throw error;
    }
  }

  #valuesOf(text: string): string[] {
    const { length } = this.#table.key;
    // One place more than the key has, so that a longer array is seen to be wrong.
    return length > 1
      ? picked(
          text,
          Array.from({ length: length + 1 }, (_, index) => String(index)),
        )
      : [text];
  }

  #rowOf(values: readonly string[]): Row {
    const { columns } = this.#table;
    const row = new Row(columns.length);
    for (const [index, column] of keyColumnsOf(this.#table).entries()) {
      try {
        row.parse(column, columns[column]!.type, values[index]!, this.#zone);
      } catch (error) {
        throw inColumn(columns[column], error);
      }
    }
    new KeyRounding(this.#table).apply(row);
    return row;
  }

  #textOf(row: Row): string {
    const key = new KeyText(this.#table.columns, keyColumnsOf(this.#table)).of(row);
    return key ? bytesOf(key).toString() : '';
  }
}
