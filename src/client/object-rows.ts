/** JavaScript objects to Rows and back. No value is rounded either way. */
import { ByteReader } from '../bytes/byte-reader.js';
import type { ByteWriter } from '../bytes/byte-writer.js';
import { cellText, parseCell } from '../columns/cell.js';
import { aType, type ColumnType } from '../columns/column-type.js';
import { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { inRange } from '../events/avro-values.js';
import { type Field, inColumn, unknownColumn } from '../events/row-shape.js';
import { DAY_MS } from '../time/duration.js';
import type { TimeZone } from '../time/time-zone.js';

const WANTED: Record<ColumnType['kind'], string> = {
  string: 'a string',
  boolean: 'true or false',
  int: 'a whole number of 32 bits',
  long: 'a bigint, or a whole number below 2^53',
  double: 'a number',
  decimal: 'a string, like "12.50", since a number may already be rounded',
  date: 'a string like "2026-03-04", or a Date at midnight UTC',
  timestamp: 'a Date, or a string like "2026-03-04T08:00:00.000Z"',
};

function shown(value: unknown): string {
  if (typeof value === 'string') return `the string ${quoted(value)}`;
  if (value instanceof Date) return `the Date ${value.toJSON() ?? '(invalid)'}`;
  if (value === null || value === undefined) return String(value);
  if (typeof value === 'object') return Symbol.iterator in value ? 'a collection' : 'an object';
  return typeof value === 'function' ? 'a function' : `the ${typeof value} ${String(value)}`;
}

function addDate(kind: 'date' | 'timestamp', timeMs: number, out: ByteWriter): boolean {
  if (kind === 'date' ? timeMs % DAY_MS !== 0 : Number.isNaN(timeMs)) return false;
  if (kind === 'date') out.varint(inRange(timeMs / DAY_MS, kind));
  else if (Number.isSafeInteger(timeMs * 1000)) out.varint(timeMs * 1000);
  else out.bigVarint(inRange(BigInt(timeMs) * 1000n, kind));
  return true;
}

/** False when the value is of a kind that the type does not take. */
function addCell(type: ColumnType, value: unknown, zone: TimeZone, out: ByteWriter): boolean {
  const { kind } = type;
  if (typeof value === 'number') {
    const isWhole =
      kind === 'int' ? (value | 0) === value : kind === 'long' && Number.isSafeInteger(value);
    if (isWhole) out.varint(value);
    else if (kind === 'double') out.double(value);
    return isWhole || kind === 'double';
  }
  const isTime = kind === 'date' || kind === 'timestamp';
  if (isTime && value instanceof Date) return addDate(kind, value.getTime(), out);
  if (kind === 'long' && typeof value === 'bigint' && BigInt.asIntN(64, value) === value) {
    out.bigVarint(value);
    return true;
  }
  const fits =
    typeof value === 'string'
      ? kind === 'string' || kind === 'decimal' || isTime
      : typeof value === 'boolean' && kind === 'boolean';
  if (fits) parseCell(type, String(value), zone, out);
  return fits;
}

/** Turns objects into one reused Row. */
export class ObjectReader {
  readonly #fields: readonly Field[];
  readonly #zone: TimeZone;
  readonly #columns: ReadonlyMap<string, number>;
  readonly #required: readonly number[];
  readonly #row: Row;

  constructor(fields: readonly Field[], zone: TimeZone) {
    this.#fields = fields;
    this.#zone = zone;
    this.#columns = new Map(fields.map(({ name }, column) => [name, column]));
    this.#required = fields.flatMap(({ required }, column) => (required ? [column] : []));
    this.#row = new Row(fields.length);
  }

  /** Valid until the next call. Throws a BadDataError. */
  rowOf(given: unknown): Row {
    if (typeof given !== 'object' || given === null) throw notAWrite(given);
    const object = given as Record<string, unknown>;
    const row = this.#row;
    row.clear();
    if (Object.getPrototypeOf(object) !== Object.prototype) this.#readInstance(object);
    for (const name in object) {
      const column = this.#columns.get(name);
      if (column === undefined) throw unknownColumn(name, this.#fields);
      this.#set(column, object[name]);
    }
    for (const column of this.#required) {
      if (!row.has(column)) {
        throw new BadDataError(`column ${this.#fields[column]!.name} is missing`);
      }
    }
    return row;
  }

  /** A class's getters are not enumerated. */
  #readInstance(object: Record<string, unknown>): void {
    if (Symbol.iterator in object || object instanceof Promise) throw notAWrite(object);
    for (const [name, column] of this.#columns) {
      if (!(name in Object.prototype) && !Object.hasOwn(object, name)) {
        this.#set(column, object[name]);
      }
    }
  }

  #set(column: number, value: unknown): void {
    if (value === null || value === undefined) return;
    const field = this.#fields[column]!;
    const { cells } = this.#row;
    const from = cells.length;
    try {
      if (!addCell(field.type, value, this.#zone, cells)) {
        throw new BadDataError(
          `${shown(value)} is not ${aType(field.type)}. Give ${WANTED[field.type.kind]}.`,
        );
      }
    } catch (error) {
      throw inColumn(field, error);
    }
    this.#row.claim(column, from);
  }
}

const notAWrite = (given: unknown): BadDataError =>
  new BadDataError(
    `a write is an object with a value for each column that it sets, not ${given instanceof Promise ? 'a promise' : shown(given)}`,
  );

type CellReader = (bytes: Buffer, start: number, end: number) => unknown;

const reader = new ByteReader();

function cellReader({ type, list }: Field, long: (value: number | bigint) => unknown): CellReader {
  if (list) return (bytes, start, end) => JSON.parse(bytes.toString('utf8', start, end));
  switch (type.kind) {
    case 'boolean':
      return (bytes, start) => bytes[start] === 1;
    case 'int':
      return (bytes, start, end) => reader.open(bytes, start, end).varint();
    case 'long':
      return (bytes, start, end) => long(reader.open(bytes, start, end).long());
    case 'double':
      return (bytes, start) => bytes.readDoubleLE(start);
    default:
      return (bytes, start, end) => cellText(type, bytes, start, end);
  }
}

/** Makes an object of a Row, with null for a column without a value. */
export function objectMaker(
  fields: readonly Field[],
  long: (value: number | bigint) => unknown,
): (row: Row) => Record<string, unknown> {
  const names = fields.map(({ name }) => name);
  const readers = fields.map((field) => cellReader(field, long));
  const blank: Record<string, unknown> = Object.fromEntries(names.map((name) => [name, null]));
  return ({ cells, starts, ends }) => {
    const object = { ...blank };
    for (let column = 0; column < names.length; column++) {
      const start = starts[column]!;
      if (start >= 0) object[names[column]!] = readers[column]!(cells.bytes, start, ends[column]!);
    }
    return object;
  };
}
