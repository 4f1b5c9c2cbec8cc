/**
 * A cell is one value as bytes: its Avro encoding, without the length that precedes a string or a
 * decimal. Equal values have equal cells, so the monitor stores and compares them unparsed.
 */
import { ByteReader } from '../bytes/byte-reader.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import { BadDataError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import {
  formatDate,
  formatInstant,
  MAX_INSTANT_BYTES,
  parseDate,
  parseInstant,
} from '../time/iso-time.js';
import type { TimeZone } from '../time/time-zone.js';
import { aType, type ColumnType } from './column-type.js';
import {
  formatScaled,
  fromTwosComplement,
  LOW_DIGITS,
  NUMBER_TEXT,
  parseScaled,
  SHORT_DECIMAL_BYTES,
  toTwosComplement,
  writeScaled,
} from './exact-number.js';
import { takePlainCell } from './plain-cells.js';

export const DOUBLE_BYTES = 8;

const SMALL_INTEGER = /^-?\d{1,9}$/;
const NOT_FINITE = /^(NaN|-?Infinity)$/;
const reader = new ByteReader();
const textBytes = new ByteWriter();

const refuse = (text: string, type: ColumnType): never => {
  throw new BadDataError(`${quoted(text)} is not ${aType(type)}`);
};

function parseDouble(text: string, type: ColumnType): number {
  if (NUMBER_TEXT.test(text)) return doubleOf(text, type);
  return NOT_FINITE.test(text) ? Number(text) : refuse(text, type);
}

/** For text that is known to be a number. Throws where a double can't hold it. */
function doubleOf(text: string, type: ColumnType): number {
  const value = Number(text);
  const size = Math.abs(value);
  if (size > 0 && size <= Number.MAX_SAFE_INTEGER) return value;
  const underflows = size === 0 && /^[^eE]*[1-9]/.test(text);
  if (underflows || size === Infinity) return refuse(text, type);
  const losesDigits = /^-?\d+$/.test(text) && BigInt(text) !== BigInt(value) && text !== `${value}`;
  return losesDigits ? refuse(text, type) : value;
}

/** Appends the cell for a value's text. Throws rather than round, wrap or truncate. */
export function parseCell(type: ColumnType, text: string, zone: TimeZone, out: ByteWriter): void {
  const { kind } = type;
  if (
    (kind === 'timestamp' || kind === 'date' || kind === 'decimal') &&
    text.length <= MAX_INSTANT_BYTES
  ) {
    textBytes.length = 0;
    textBytes.utf8(text);
    if (takePlainCell(type, textBytes.bytes, 0, textBytes.length, out)) return;
  }
  parseAnyCell(type, text, zone, out);
}

/** As `parseCell`, without its shortcut. */
export function parseAnyCell(
  type: ColumnType,
  text: string,
  zone: TimeZone,
  out: ByteWriter,
): void {
  switch (type.kind) {
    case 'string':
      if (!text.isWellFormed()) throw new BadDataError(`${quoted(text)} is not valid Unicode`);
      out.utf8(text);
      break;
    case 'boolean':
      out.byte(text === 'true' ? 1 : text === 'false' ? 0 : refuse(text, type));
      break;
    case 'int':
    case 'long': {
      if (SMALL_INTEGER.test(text)) {
        out.varint(Number(text));
        break;
      }
      const value = parseScaled(text, 0) ?? refuse(text, type);
      if (BigInt.asIntN(type.kind === 'int' ? 32 : 64, value) !== value) refuse(text, type);
      out.bigVarint(value);
      break;
    }
    case 'double':
      out.double(parseDouble(text, type));
      break;
    case 'decimal': {
      const value = parseScaled(text, type.scale) ?? refuse(text, type);
      if (String(value < 0n ? -value : value).length > type.precision) refuse(text, type);
      out.append(toTwosComplement(value));
      break;
    }
    case 'date':
      out.varint(parseDate(text));
      break;
    case 'timestamp':
      out.bigVarint(parseInstant(text, zone));
  }
}

/** Appends a decimal cell's text. */
export function writeDecimal(
  scale: number,
  bytes: Buffer,
  start: number,
  end: number,
  out: ByteWriter,
): void {
  if (end - start <= SHORT_DECIMAL_BYTES && scale <= LOW_DIGITS)
    writeScaled(bytes.readIntBE(start, end - start), scale, out);
  else out.ascii(formatScaled(fromTwosComplement(bytes, start, end), scale));
}

/** The text that `parseCell` reads back as the same cell. */
export function cellText(type: ColumnType, bytes: Buffer, start: number, end: number): string {
  switch (type.kind) {
    case 'string':
      return bytes.toString('utf8', start, end);
    case 'boolean':
      return bytes[start] ? 'true' : 'false';
    case 'int':
    case 'long':
      return String(reader.open(bytes, start, end).long());
    case 'double': {
      const value = bytes.readDoubleLE(start);
      return Object.is(value, -0) ? '-0' : String(value);
    }
    case 'decimal':
      textBytes.length = 0;
      writeDecimal(type.scale, bytes, start, end, textBytes);
      return textBytes.bytes.toString('latin1', 0, textBytes.length);
    case 'date':
      return formatDate(reader.open(bytes, start, end).varint());
    case 'timestamp':
      return formatInstant(reader.open(bytes, start, end).long());
  }
}

/** Whether Avro puts a length before the type's cells. */
export const isSized = (type: ColumnType): boolean =>
  type.kind === 'string' || type.kind === 'decimal';

/** Whether printed JSON quotes the cell's text. JSON has no NaN or Infinity. */
export const isQuotedInJson = (type: ColumnType, text: string): boolean =>
  type.kind === 'double'
    ? NOT_FINITE.test(text)
    : type.kind !== 'boolean' && type.kind !== 'int' && type.kind !== 'long';

const scratch = new ByteWriter();

/** A value's text as Lakeweir prints it, so that 1.5 and a decimal 1.50 are one. Throws as `parseCell` does. */
export function printedText(type: ColumnType, text: string, zone: TimeZone): string {
  scratch.length = 0;
  parseCell(type, text, zone, scratch);
  return cellText(type, scratch.bytes, 0, scratch.length);
}
