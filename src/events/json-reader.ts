import type { ByteWriter } from '../bytes/byte-writer.js';
import { parseAnyCell } from '../columns/cell.js';
import type { ColumnType } from '../columns/column-type.js';
import { takePlainCell } from '../columns/plain-cells.js';
import type { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { TimeZone } from '../time/time-zone.js';
import { JsonScanner } from './json-scanner.js';
import { NameIndex } from './name-index.js';
import {
  checkKind,
  type Field,
  inColumn,
  labelOf,
  unknownColumn,
  type ValueKind,
} from './row-shape.js';

/** Appends the scanner's last value, if it is a string or a number that a cell of this type holds as it is. */
export function takeJsonCell(
  scanner: JsonScanner,
  kind: ValueKind,
  { kind: type }: ColumnType,
  cells: ByteWriter,
): boolean {
  const number = kind === 'number' ? scanner.plainNumber : Number.NaN;
  if (kind === 'string' && type === 'string' && !scanner.escaped) {
    cells.copy(scanner.bytes, scanner.start, scanner.end);
  } else if (type === 'double' && !Number.isNaN(number)) {
    cells.double(number);
  } else if (
    !scanner.isRounded &&
    (type === 'int' ? (number | 0) === number : type === 'long' && Number.isInteger(number))
  ) {
    cells.varint(number);
  } else {
    return false;
  }
  return true;
}

/** Reads one flat JSON object into a Row. */
export class JsonReader {
  readonly #fields: readonly Field[];
  readonly #zone: TimeZone;
  readonly #names = new NameIndex();
  /** The column that last came first, and then the one that last came after each. */
  readonly #lastAfter: Int32Array;
  readonly #labels: readonly Buffer[];
  readonly #ignoreExtra: boolean;
  readonly #scanner = new JsonScanner();

  constructor(fields: readonly Field[], zone: TimeZone, { ignoreExtra = false } = {}) {
    this.#ignoreExtra = ignoreExtra;
    this.#fields = fields;
    this.#zone = zone;
    this.#lastAfter = new Int32Array(fields.length + 1);
    this.#labels = fields.map(labelOf);
    for (const { name } of fields) this.#names.add(name);
  }

  /** True only if the bytes are what printing the row would give, with its nulls left out. */
  read(bytes: Buffer, start: number, end: number, row: Row): boolean {
    const scanner = this.#scanner;
    let isPrinted = true;
    scanner.open(bytes, start, end);
    for (let column = -1; ;) {
      const before = column;
      // Most records have the fields of the one before, in its order.
      column = this.#lastAfter[before + 1]!;
      if (!scanner.takeLabel(this.#labels[column]!)) {
        if (!scanner.nextField()) break;
        column = this.#columnAfter(before, column);
      }
      const kind = scanner.value();
      isPrinted &&= column > before && kind !== 'null';
      if (column < 0) continue;
      try {
        if (row.has(column)) throw new BadDataError('it is given twice');
        if (kind !== 'null' && !this.#setCell(column, kind, row)) isPrinted = false;
      } catch (error) {
        throw inColumn(this.#fields[column], error);
      }
    }
    return isPrinted && scanner.isTerse;
  }

  #columnAfter(before: number, guess: number): number {
    if (this.#names.matches(guess, this.#scanner)) return guess;
    const column = this.#names.numberOf(this.#scanner);
    if (column >= 0) this.#lastAfter[before + 1] = column;
    else if (!this.#ignoreExtra) throw unknownColumn(this.#scanner.text(), this.#fields);
    return column;
  }

  /** Returns whether the value is a string or a number in a column of that type. */
  #setCell(column: number, kind: ValueKind, row: Row): boolean {
    const scanner = this.#scanner;
    const field = this.#fields[column]!;
    const { cells } = row;
    const from = cells.length;
    const isOfItsType = !field.list && takeJsonCell(scanner, kind, field.type, cells);
    if (
      !isOfItsType &&
      !takePlainCell(field.type, scanner.bytes, scanner.start, scanner.end, cells)
    ) {
      const text = scanner.text();
      checkKind(field, kind, text);
      parseAnyCell(field.type, text, this.#zone, cells);
    }
    row.claim(column, from);
    return isOfItsType;
  }
}
