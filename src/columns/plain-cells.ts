/**
 * Makes cells from the spellings that Lakeweir prints, with no string or bigint in between. That is
 * several times faster than `parseAnyCell`, which has the last word on any other text.
 */
import type { ByteWriter } from '../bytes/byte-writer.js';
import { dayNumber } from '../time/calendar.js';
import type { ColumnType } from './column-type.js';
import { POWERS_OF_TEN, writeTwosComplement } from './exact-number.js';

const code = (character: string): number => character.charCodeAt(0);
const [ZERO, MINUS, POINT, COLON] = [code('0'), code('-'), code('.'), code(':')];
const [TIME, ZULU] = [code('T'), code('Z')];

/** So many digits fit `SHORT_DECIMAL_BYTES`. */
const MAX_DECIMAL_DIGITS = 14;
const DATE_BYTES = '2026-03-04'.length;
const SECONDS_BYTES = '2026-03-04T08:00:00'.length;
const MICRO_DIGITS = 6;

/** NaN unless all are digits. Every function here passes NaN on. */
function numberAt(bytes: Buffer, start: number, end: number): number {
  let number = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit < 0 || digit > 9) return Number.NaN;
    number = number * 10 + digit;
  }
  return number;
}

/** Nothing, or a point and at most so many digits, times ten to that power. */
function fractionAt(bytes: Buffer, start: number, end: number, places: number): number {
  if (start === end) return 0;
  const digits = end - start - 1;
  if (bytes[start] !== POINT || digits < 1 || digits > places) return Number.NaN;
  return numberAt(bytes, start + 1, end) * POWERS_OF_TEN[places - digits]!;
}

function dayAt(bytes: Buffer, at: number): number {
  if (bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS) return Number.NaN;
  const year = numberAt(bytes, at, at + 4);
  return dayNumber(year, numberAt(bytes, at + 5, at + 7), numberAt(bytes, at + 8, at + 10));
}

function microsAt(bytes: Buffer, at: number, end: number): number {
  if (end - at <= SECONDS_BYTES || bytes[end - 1] !== ZULU) return Number.NaN;
  const hours = numberAt(bytes, at + 11, at + 13);
  const minutes = numberAt(bytes, at + 14, at + 16);
  const seconds = numberAt(bytes, at + 17, at + 19);
  const isSpelled = bytes[at + 10] === TIME && bytes[at + 13] === COLON && bytes[at + 16] === COLON;
  if (!(isSpelled && hours < 24 && minutes < 60 && seconds < 60)) return Number.NaN;
  const whole = (((dayAt(bytes, at) * 24 + hours) * 60 + minutes) * 60 + seconds) * 1e6;
  const micros = whole + fractionAt(bytes, at + SECONDS_BYTES, end - 1, MICRO_DIGITS);
  return Number.isSafeInteger(whole) && Number.isSafeInteger(micros) ? micros : Number.NaN;
}

function unscaledAt(
  bytes: Buffer,
  start: number,
  end: number,
  { precision, scale }: { precision: number; scale: number },
): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let point = first;
  while (point < end && bytes[point] !== POINT) point++;
  if (point === first || point - first + scale > MAX_DECIMAL_DIGITS) return Number.NaN;
  const whole = numberAt(bytes, first, point) * POWERS_OF_TEN[scale]!;
  const size = whole + fractionAt(bytes, point, end, scale);
  if (size >= POWERS_OF_TEN[Math.min(precision, MAX_DECIMAL_DIGITS)]!) return Number.NaN;
  return first > start ? -size : size;
}

/** Appends the cell that `parseAnyCell` would for these bytes as text, or returns false. */
export function takePlainCell(
  type: ColumnType,
  bytes: Buffer,
  start: number,
  end: number,
  out: ByteWriter,
): boolean {
  let value = Number.NaN;
  if (type.kind === 'decimal' && start < end) value = unscaledAt(bytes, start, end, type);
  else if (type.kind === 'timestamp') value = microsAt(bytes, start, end);
  else if (type.kind === 'date' && end - start === DATE_BYTES) value = dayAt(bytes, start);
  if (Number.isNaN(value)) return false;
  if (type.kind === 'decimal') writeTwosComplement(value, out);
  else out.varint(value);
  return true;
}
