import type { ByteReader } from '../bytes/byte-reader.js';
import type { ColumnType } from '../columns/column-type.js';
import { MAX_PRECISION } from '../columns/column-type.js';
import { formatScaled, fromTwosComplement } from '../columns/exact-number.js';
import { BadDataError } from '../diagnostics/errors.js';
import { FIRST_DAY, LAST_DAY } from '../time/calendar.js';
import { formatDate, formatInstant } from '../time/iso-time.js';
import type { WriterType } from './avro-schema.js';
import type { ValueKind } from './row-shape.js';

/** How to read a producer's Avro type as text, for a column of any type that can hold it. */
export interface AvroValue {
  readonly kind: ValueKind;
  /** The column type that it is most like. */
  readonly type: ColumnType;
  readonly text: (reader: ByteReader) => string;
}

const DAY_MICROS = 86_400_000_000;
const NANOS_PER_UNIT: Record<string, bigint> = { millis: 1_000_000n, micros: 1000n, nanos: 1n };
const MAX_DECIMAL_BYTES = 64;

export const RANGES = {
  int: [-(2 ** 31), 2 ** 31 - 1],
  long: [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY],
  date: [FIRST_DAY, LAST_DAY],
  timestamp: [FIRST_DAY * DAY_MICROS, BigInt((LAST_DAY + 1) * DAY_MICROS) - 1n],
} as const;

export function inRange<T extends number | bigint>(value: T, kind: keyof typeof RANGES): T {
  const range = RANGES[kind];
  if (value >= range[0] && value <= range[1]) return value;
  throw new BadDataError(`${value} is outside the range of the type ${kind}`);
}

function stringText(reader: ByteReader): string {
  const start = reader.skipString();
  return reader.bytes.toString('utf8', start, reader.at);
}

function listText(reader: ByteReader): string {
  const items: string[] = [];
  for (let count = reader.varint(); count !== 0; count = reader.varint()) {
    if (count < 0) reader.varint(); // the block's size
    for (let index = 0; index < Math.abs(count); index++) items.push(stringText(reader));
  }
  return JSON.stringify(items);
}

function timestampValue(unit: string, isLocal: boolean): AvroValue {
  const text = (reader: ByteReader): string => {
    const nanos = BigInt(reader.long()) * NANOS_PER_UNIT[unit]!;
    if (nanos % 1000n !== 0n) throw new BadDataError('the time is finer than a microsecond');
    const instant = formatInstant(inRange(nanos / 1000n, 'timestamp'));
    return isLocal ? instant.slice(0, -1) : instant;
  };
  return { kind: 'timestamp', type: { kind: 'timestamp' }, text };
}

function decimalValue({ size, precision = MAX_PRECISION, scale = 0 }: WriterType): AvroValue {
  const text = (reader: ByteReader): string => {
    const length = size ?? reader.varint();
    if (length > MAX_DECIMAL_BYTES) throw new BadDataError('the decimal is too long');
    return formatScaled(fromTwosComplement(reader.bytes, reader.skip(length), reader.at), scale);
  };
  return { kind: 'number', type: { kind: 'decimal', precision, scale }, text };
}

function symbolText(symbols: readonly string[], reader: ByteReader): string {
  const symbol = symbols[reader.varint()];
  if (symbol === undefined) throw new BadDataError('the enum has no such symbol');
  return symbol;
}

export function booleanByte(reader: ByteReader): number {
  const byte = reader.byte();
  if (byte > 1) throw new BadDataError(`${byte} is not a boolean`);
  return byte;
}

const plain = (
  kind: ValueKind,
  type: Exclude<ColumnType['kind'], 'decimal'>,
  text: AvroValue['text'],
): AvroValue => ({
  kind,
  type: { kind: type },
  text,
});

export function avroValue(writer: WriterType): AvroValue {
  const { name, logicalType = '', scale = 0 } = writer;
  const [, local, unit] = /^(local-)?timestamp-(millis|micros|nanos)$/.exec(logicalType) ?? [];
  if (name === 'long' && unit) return timestampValue(unit, local !== undefined);
  const isDecimal =
    logicalType === 'decimal' && Number.isInteger(scale) && scale >= 0 && scale < 1000;
  if (isDecimal && (name === 'bytes' || name === 'fixed')) return decimalValue(writer);
  if (name === 'int' && logicalType === 'date') {
    return plain('date', 'date', (reader) => formatDate(inRange(reader.varint(), 'date')));
  }
  switch (name) {
    case 'string':
      return plain('string', 'string', stringText);
    case 'enum':
      return plain('string', 'string', (reader) => symbolText(writer.symbols!, reader));
    case 'strings':
      return plain('list', 'string', listText);
    case 'boolean':
      return plain('boolean', 'boolean', (reader) => String(booleanByte(reader) === 1));
    case 'int':
    case 'long':
      return plain('number', name, (reader) => String(reader.long()));
    case 'float':
      return plain('number', 'double', (reader) => String(reader.float()));
    case 'double':
      return plain('number', 'double', (reader) => String(reader.double()));
    default:
      return plain(name === 'bytes' || name === 'fixed' ? 'bytes' : 'object', 'string', () => '');
  }
}
