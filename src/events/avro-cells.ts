/** Makes a column's cell from a producer's value of another form, with no text in between. */
import type { ByteReader } from '../bytes/byte-reader.js';
import type { ByteWriter } from '../bytes/byte-writer.js';
import type { ColumnType } from '../columns/column-type.js';
import { SHORT_DECIMAL_BYTES, writeTwosComplement } from '../columns/exact-number.js';
import type { WriterType } from './avro-schema.js';
import type { AvroValue } from './avro-values.js';

/** Appends the cell, or returns false and leaves the value to its text, which has the last word. */
export type CellMaker = (reader: ByteReader, out: ByteWriter) => boolean;

const FLOAT_BYTES = 4;

const wholeTimes =
  (factor: number, most: number): CellMaker =>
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

const widenedFloat: CellMaker = (reader, out) => {
  const value = reader.bytes.readFloatLE(reader.skip(FLOAT_BYTES));
  if (Number.isNaN(value)) return false;
  out.double(value);
  return true;
};

function symbolOf(symbols: readonly string[]): CellMaker {
  const cells = symbols.map((symbol) => (symbol.isWellFormed() ? Buffer.from(symbol) : undefined));
  return (reader, out) => {
    const cell = cells[reader.varint()];
    if (cell) out.append(cell);
    return cell !== undefined;
  };
}

/** Undefined for the rarer pairs of types. */
export function cellMakerFor(
  writer: WriterType,
  { type: given }: AvroValue,
  wanted: ColumnType,
): CellMaker | undefined {
  switch (wanted.kind) {
    case 'decimal': {
      if (given.kind !== 'decimal' || given.scale > wanted.scale) return undefined;
      const most = Math.min(10 ** wanted.precision, 2 ** (8 * SHORT_DECIMAL_BYTES - 1)) - 1;
      return decimalTimes(10 ** (wanted.scale - given.scale), most, writer.size);
    }
    case 'timestamp':
      // So many microseconds are within the years 1 to 9999.
      return given.kind === 'timestamp' && writer.logicalType === 'timestamp-millis'
        ? wholeTimes(1000, Number.MAX_SAFE_INTEGER)
        : undefined;
    case 'long':
      return given.kind === 'int' ? wholeTimes(1, Number.MAX_SAFE_INTEGER) : undefined;
    case 'int':
      return given.kind === 'long' ? wholeTimes(1, 2 ** 31 - 1) : undefined;
    case 'double':
      return writer.name === 'float' ? widenedFloat : undefined;
    case 'string':
      return writer.name === 'enum' ? symbolOf(writer.symbols!) : undefined;
    default:
      return undefined;
  }
}
