/** Makes a column's cell from a producer's value, with no text in between. */
import type { ByteReader } from '../bytes/byte-reader.js';
import type { ByteWriter } from '../bytes/byte-writer.js';
import type { ColumnType } from '../columns/column-type.js';
import { SHORT_DECIMAL_BYTES, writeTwosComplement } from '../columns/exact-number.js';
import type { WriterType } from './avro-schema.js';
import type { AvroValue } from './avro-values.js';

/** Appends the cell, or returns false and leaves the value to its text, which has the last word. */
export type CellMaker = (reader: ByteReader, out: ByteWriter) => boolean;

const MICROS_PER_UNIT = new Map([
  ['timestamp-millis', 1000],
  ['timestamp-micros', 1],
]);

export const wholeTimes =
  (factor: number, most = Number.MAX_SAFE_INTEGER): CellMaker =>
  (reader, out) => {
    const value = Number(reader.long()) * factor;
    const fits = Math.abs(value) <= most;
    if (fits) out.varint(value);
    return fits;
  };

const decimalTimes =
  (factor: number, most: number, size: number | undefined): CellMaker =>
  (reader, out) => {
    const length = size ?? reader.varint();
    if (length < 1 || length > SHORT_DECIMAL_BYTES) return false;
    const value = reader.bytes.readIntBE(reader.skip(length), length) * factor;
    const fits = Math.abs(value) <= most;
    if (fits) writeTwosComplement(value, out);
    return fits;
  };

const doubleFrom =
  (read: (reader: ByteReader) => number): CellMaker =>
  (reader, out) => {
    const value = read(reader);
    if (Number.isNaN(value)) return false;
    out.double(value);
    return true;
  };

const copiedString: CellMaker = (reader, out) => {
  const start = reader.skipString();
  out.copy(reader.bytes, start, reader.at);
  return true;
};

function symbolOf(symbols: readonly string[]): CellMaker {
  const cells = symbols.map((symbol) => (symbol.isWellFormed() ? Buffer.from(symbol) : undefined));
  return (reader, out) => {
    const cell = cells[reader.varint()];
    if (cell) out.copy(cell, 0, cell.length);
    return cell !== undefined;
  };
}

/** Undefined for the rarer pairs of types. */
export function cellMakerFor(
  writer: WriterType,
  { type: given }: AvroValue,
  wanted: ColumnType,
): CellMaker | undefined {
  const isWhole = given.kind === 'int' || given.kind === 'long';
  switch (wanted.kind) {
    case 'decimal': {
      if (given.kind !== 'decimal' || given.scale > wanted.scale) return undefined;
      const most = Math.min(10 ** wanted.precision, 2 ** (8 * SHORT_DECIMAL_BYTES - 1)) - 1;
      return decimalTimes(10 ** (wanted.scale - given.scale), most, writer.size);
    }
    case 'timestamp': {
      const factor = given.kind === 'timestamp' && MICROS_PER_UNIT.get(writer.logicalType!);
      // A safe number of microseconds is within the years 1 to 9999.
      return factor ? wholeTimes(factor) : undefined;
    }
    case 'long':
      return isWhole ? wholeTimes(1) : undefined;
    case 'int':
      return isWhole ? wholeTimes(1, 2 ** 31 - 1) : undefined;
    case 'double':
      if (writer.name === 'double') return doubleFrom((reader) => reader.double());
      return writer.name === 'float' ? doubleFrom((reader) => reader.float()) : undefined;
    case 'string':
      if (writer.name === 'string') return copiedString;
      return writer.name === 'enum' ? symbolOf(writer.symbols!) : undefined;
    default:
      return undefined;
  }
}
