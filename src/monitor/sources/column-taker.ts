import type { ByteReader } from '../../bytes/byte-reader.js';
import { aType, type Column } from '../../columns/column-type.js';
import { NUMBER_TEXT, parseScaled } from '../../columns/exact-number.js';
import { takePlainCell } from '../../columns/plain-cells.js';
import type { Row } from '../../columns/row.js';
import { BadDataError } from '../../diagnostics/errors.js';
import { quoted } from '../../diagnostics/wording.js';
import { type CellMaker, cellMakerFor, wholeTimes } from '../../events/avro-cells.js';
import type { WriterType } from '../../events/avro-schema.js';
import { type AvroValue, inRange } from '../../events/avro-values.js';
import type { Taker } from '../../events/field-picker.js';
import { takeJsonCell } from '../../events/json-reader.js';
import type { JsonScanner } from '../../events/json-scanner.js';
import { inColumn, type ValueKind } from '../../events/row-shape.js';
import { formatInstant } from '../../time/iso-time.js';
import type { TimeZone } from '../../time/time-zone.js';
import type { Mapping } from '../../topology/source-schema.js';

/** The power of ten that turns a unit into microseconds. */
const UNIT_SCALES = { s: 6, ms: 3, us: 0, ns: -3 };

function epochText(text: string, unit: Mapping['unit']): string {
  if (!unit)
    throw new BadDataError(
      `${quoted(text)} is a number; give its unit, as in {field: ts, unit: ms}`,
    );
  const micros = parseScaled(text, UNIT_SCALES[unit]);
  if (micros === undefined)
    throw new BadDataError(`${quoted(text)} ${unit} is finer than a microsecond`);
  return formatInstant(inRange(micros, 'timestamp'));
}

/**
 * Sets one column of a write from a source's value. Any value whose text fits the column will do,
 * such as "21.5" for a double. The common ones become the same cell without that text.
 */
export class ColumnTaker implements Taker {
  readonly #write: Row;
  readonly #at: number;
  readonly #column: Column;
  readonly #unit: Mapping['unit'];
  readonly #zone: TimeZone;
  /** What makes microseconds of a whole number, if anything does exactly. */
  readonly #epochFactor: number | undefined;
  readonly #makers = new WeakMap<WriterType, CellMaker | undefined>();

  constructor(write: Row, at: number, column: Column, { unit }: Mapping, zone: TimeZone) {
    this.#write = write;
    this.#at = at;
    this.#column = column;
    this.#unit = unit;
    this.#zone = zone;
    const isEpoch = column.type.kind === 'timestamp' && unit && UNIT_SCALES[unit] >= 0;
    this.#epochFactor = isEpoch ? 10 ** UNIT_SCALES[unit] : undefined;
  }

  text(kind: ValueKind, given: string): void {
    const { type } = this.#column;
    try {
      const isNested = kind === 'object' || kind === 'list' || kind === 'bytes';
      // Nested JSON has a text, which a string column keeps.
      if (isNested && (given === '' || type.kind !== 'string'))
        throw new BadDataError(`a nested or binary value is not ${aType(type)}`);
      const text = type.kind === 'string' ? given : given.trim();
      const isEpoch = type.kind === 'timestamp' && NUMBER_TEXT.test(text);
      this.#write.parse(this.#at, type, isEpoch ? epochText(text, this.#unit) : text, this.#zone);
    } catch (error) {
      throw inColumn(this.#column, error);
    }
  }

  tookUtf8(bytes: Buffer, start: number, end: number): boolean {
    const isString = this.#column.type.kind === 'string';
    if (isString) this.#write.set(this.#at, bytes, start, end);
    return isString;
  }

  tookJson(kind: ValueKind, scanner: JsonScanner): boolean {
    const { type } = this.#column;
    const { cells } = this.#write;
    const from = cells.length;
    const isTaken =
      takeJsonCell(scanner, kind, type, cells) ||
      (kind === 'number' && !scanner.isRounded && this.#takeEpoch(scanner.plainNumber)) ||
      takePlainCell(type, scanner.bytes, scanner.start, scanner.end, cells);
    if (isTaken) this.#write.claim(this.#at, from);
    return isTaken;
  }

  tookAvro(writer: WriterType, value: AvroValue, reader: ByteReader): boolean {
    const { cells } = this.#write;
    const from = cells.length;
    if (!this.#makers.has(writer)) this.#makers.set(writer, this.#makerFor(writer, value));
    const isTaken = this.#makers.get(writer)?.(reader, cells) === true;
    if (isTaken) this.#write.claim(this.#at, from);
    return isTaken;
  }

  #takeEpoch(count: number): boolean {
    const micros = count * (this.#epochFactor ?? Number.NaN);
    // So many microseconds are within the years 1 to 9999.
    const isExact = Number.isInteger(count) && Number.isSafeInteger(micros);
    if (isExact) this.#write.cells.varint(micros);
    return isExact;
  }

  #makerFor(writer: WriterType, value: AvroValue): CellMaker | undefined {
    const isWhole = value.type.kind === 'int' || value.type.kind === 'long';
    return isWhole && this.#epochFactor !== undefined
      ? wholeTimes(this.#epochFactor)
      : cellMakerFor(writer, value, this.#column.type);
  }
}
