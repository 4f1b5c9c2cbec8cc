import { ByteWriter } from '../../bytes/byte-writer.js';
import { cellText, parseCell } from '../../columns/cell.js';
import { type Column, type ColumnType, typeName } from '../../columns/column-type.js';
import { Row } from '../../columns/row.js';
import { BadDataError } from '../../diagnostics/errors.js';
import { sqlName } from '../../duckdb/sql-text.js';
import { JsonEncoder } from '../../events/row-encoder.js';
import { inColumn } from '../../events/row-shape.js';
import { UTC } from '../../time/time-zone.js';
import { mappableColumns } from '../../topology/flows.js';
import type { Source } from '../../topology/source-schema.js';
import type { EntityFeed } from '../job-names.js';

/** A value as `selected` makes DuckDB give it. */
export type Value = Buffer | string | number | bigint | boolean | null;

function valueSql({ name, type }: Column): string {
  const column = sqlName(name);
  // As bytes, since DuckDB's client drops a byte order mark at the start of a text.
  if (type.kind === 'string') return `encode(${column})`;
  if (type.kind === 'timestamp') return `epoch_us(${column})`;
  if (type.kind === 'date') return `(${column} - DATE '1970-01-01')::INTEGER`;
  return type.kind === 'decimal' ? `${column}::VARCHAR` : column;
}

function writeCell(type: ColumnType, value: Value, cells: ByteWriter): void {
  if (type.kind === 'string') cells.append(value as Buffer);
  else if (type.kind === 'double') cells.double(value as number);
  else if (type.kind === 'boolean') cells.byte(Number(value));
  else if (type.kind === 'decimal') parseCell(type, value as string, UTC, cells);
  else if (typeof value === 'bigint') cells.bigVarint(value);
  else cells.varint(value as number);
}

interface Link {
  readonly from: Column;
  readonly to: Column;
  readonly column: number;
  readonly isKey: boolean;
  readonly isSameType: boolean;
}

/** Makes a table's write from a staged row. */
export class RowMapper {
  readonly write: Row;
  /** The SQL of the values that it takes, in their order. */
  readonly selected: readonly string[];
  readonly #links: readonly Link[];

  constructor({ entity, table }: EntityFeed, { map }: Source) {
    this.write = new Row(table.columns.length);
    this.#links = map.map(({ column: name, field }) => {
      const from = mappableColumns(entity).find((each) => each.name === field)!;
      const column = table.columns.findIndex((each) => each.name === name);
      const to = table.columns[column]!;
      const isSameType = typeName(from.type) === typeName(to.type);
      return { from, to, column, isSameType, isKey: table.key.includes(name) };
    });
    this.selected = this.#links.map(({ from }) => valueSql(from));
  }

  /** Fills `write` from the values at `first` and after. Throws a BadDataError when they make none. */
  map(values: readonly Value[], first: number): void {
    const { write } = this;
    const { cells } = write;
    write.clear();
    for (let index = 0; index < this.#links.length; index++) {
      const { from, to, column, isKey, isSameType } = this.#links[index]!;
      const value = values[first + index] as Value;
      if (value === null) {
        if (isKey) throw new BadDataError(`column ${to.name} is missing: ${from.name} is null`);
        continue;
      }
      const start = cells.length;
      writeCell(from.type, value, cells);
      if (!isSameType) this.#convert(from, to, start);
      write.claim(column, start);
    }
  }

  /** The same values as printed JSON, under the table's names. */
  print(values: readonly Value[], first: number): Buffer {
    const row = new Row(this.#links.length);
    for (const [index, { from }] of this.#links.entries()) {
      const value = values[first + index] as Value;
      if (value === null) continue;
      const start = row.cells.length;
      writeCell(from.type, value, row.cells);
      row.claim(index, start);
    }
    const text = new ByteWriter();
    new JsonEncoder(this.#links.map(({ from, to }) => ({ name: to.name, type: from.type }))).encode(
      row,
      text,
    );
    return text.view();
  }

  /** Replaces the last cell, through its text, so that nothing is rounded unseen. */
  #convert(from: Column, to: Column, start: number): void {
    const { cells } = this.write;
    const text = cellText(from.type, cells.bytes, start, cells.length);
    cells.length = start;
    try {
      parseCell(to.type, text, UTC, cells);
    } catch (error) {
      throw inColumn(to, error);
    }
  }
}
