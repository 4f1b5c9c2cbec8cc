import { BadDataError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { dateDigits, dayNumber, FIRST_DAY, LAST_DAY } from './calendar.js';
import { DAY_MS } from './duration.js';
import type { TimeZone } from './time-zone.js';

const DATE = /^\d{4}-\d\d-\d\d$/;
/** Everything up to the seconds has a fixed place. The groups are the fraction and the zone. */
const INSTANT =
  /^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d(?::\d\d(?:[.,](\d+))?)? ?([Zz]|UTC|[+-]\d\d(?::?\d\d)?)?$/;
const MALFORMED = 'is not a timestamp like 2026-03-04T08:00:00.000Z';

const ZERO = 0x30;
const POINT = 0x2e;
const ZULU = 0x5a;

/** Places past the text's end count as zeros. */
function numberAt(text: string, start: number, digits: number): number {
  let number = 0;
  for (let at = start; at < start + digits; at++)
    number = number * 10 + (at < text.length ? text.charCodeAt(at) - ZERO : 0);
  return number;
}

/** Of a text that starts like `2026-03-04`. Undefined when there is no such day. */
function dayOf(text: string): number | undefined {
  const day = dayNumber(numberAt(text, 0, 4), numberAt(text, 5, 2), numberAt(text, 8, 2));
  return Number.isNaN(day) ? undefined : day;
}

function refuse(text: string, cause: string): never {
  throw new BadDataError(`${quoted(text)} ${cause}`);
}

/** Days since 1970 in `YYYY-MM-DD`. */
export function parseDate(text: string): number {
  const day = DATE.test(text) ? dayOf(text) : undefined;
  return day ?? refuse(text, 'is not a date like 2026-03-04');
}

function clockMs(text: string, hours: number, minutes: number, seconds: number): number {
  if (hours > 23 || minutes > 59 || seconds > 59) refuse(text, MALFORMED);
  return hours * 3_600_000 + minutes * 60_000 + seconds * 1000;
}

/** Of `Z`, `UTC`, `+01`, `+0100` or `+01:00`. */
function offsetMs(text: string, offset: string): number {
  if (offset[0] !== '+' && offset[0] !== '-') return 0;
  const minutes = numberAt(offset, offset[3] === ':' ? 4 : 3, 2);
  return clockMs(text, numberAt(offset, 1, 2), minutes, 0) * (offset[0] === '-' ? -1 : 1);
}

function onlyInstant(text: string, wallClockMs: number, zone: TimeZone | undefined): number {
  if (!zone) refuse(text, 'has no offset, as 2026-03-04T08:00:00.000Z has');
  const instants = zone.instantsOf(wallClockMs);
  if (instants.length === 1) return instants[0]!;
  const fault = instants.length === 0 ? 'never occurs' : 'occurs twice';
  return refuse(text, `${fault} in ${zone.name}, as the clocks change; give it an offset`);
}

/** Microseconds since 1970 in an ISO 8601 time. Without a zone, the text must carry an offset. */
export function parseInstant(text: string, zone?: TimeZone): bigint {
  const match = INSTANT.exec(text) ?? refuse(text, MALFORMED);
  const fraction = match[1] ?? '';
  const offset = match[2];
  const seconds = text[16] === ':' ? numberAt(text, 17, 2) : 0;
  const wallClockMs =
    (dayOf(text) ?? refuse(text, MALFORMED)) * DAY_MS +
    clockMs(text, numberAt(text, 11, 2), numberAt(text, 14, 2), seconds);
  if (fraction.length > 6 && /[1-9]/.test(fraction.slice(6)))
    refuse(text, 'is finer than a microsecond');
  const instantMs = offset
    ? wallClockMs - offsetMs(text, offset)
    : onlyInstant(text, wallClockMs, zone);
  if (instantMs < FIRST_DAY * DAY_MS || instantMs >= (LAST_DAY + 1) * DAY_MS)
    refuse(text, 'is outside the years 1 to 9999');
  return BigInt(instantMs) * 1000n + BigInt(numberAt(fraction, 0, 6));
}

/** Enough for any year that a Date has. */
export const MAX_INSTANT_BYTES = 32;
const instantBytes = Buffer.alloc(MAX_INSTANT_BYTES);

export const formatDate = (day: number): string =>
  instantBytes.toString('latin1', 0, writeDate(day, instantBytes, 0));

/** Puts the text of `formatDate` into bytes, and returns where it ends. */
export function writeDate(day: number, bytes: Buffer, start: number): number {
  if (!(day >= FIRST_DAY && day <= LAST_DAY))
    return start + bytes.write(new Date(day * DAY_MS).toISOString().split('T')[0]!, start);
  const digits = dateDigits(day | 0);
  const year = (digits / 10_000) | 0;
  bytes[start] = ZERO + ((year / 1000) | 0);
  const at = writePart(
    bytes,
    writeThousandths(bytes, start + 1, year % 1000),
    '-',
    ((digits / 100) | 0) % 100,
  );
  return writePart(bytes, at, '-', digits % 100);
}

/** Like `2026-03-04T08:00:00.000Z`, with six decimals when it needs them. */
export const formatInstant = (micros: number | bigint): string =>
  instantBytes.toString('latin1', 0, writeInstant(micros, instantBytes, 0));

/** Puts the text of `formatInstant` into bytes, and returns where it ends. */
export function writeInstant(micros: number | bigint, bytes: Buffer, start: number): number {
  let wholeMs = typeof micros === 'number' ? Math.floor(micros / 1000) : Number(micros / 1000n);
  let extra = typeof micros === 'number' ? micros - wholeMs * 1000 : Number(micros % 1000n);
  if (extra < 0) {
    wholeMs--;
    extra += 1000;
  }
  const day = Math.floor(wholeMs / DAY_MS);
  const ms = (wholeMs - day * DAY_MS) | 0;
  let at = writeDate(day, bytes, start);
  at = writePart(bytes, at, 'T', (ms / 3_600_000) | 0);
  at = writePart(bytes, at, ':', ((ms / 60_000) | 0) % 60);
  at = writePart(bytes, at, ':', ((ms / 1000) | 0) % 60);
  bytes[at++] = POINT;
  at = writeThousandths(bytes, at, ms % 1000);
  if (extra > 0) at = writeThousandths(bytes, at, extra | 0);
  bytes[at] = ZULU;
  return at + 1;
}

function writePart(bytes: Buffer, at: number, separator: string, number: number): number {
  bytes[at] = separator.charCodeAt(0);
  bytes[at + 1] = ZERO + ((number / 10) | 0);
  bytes[at + 2] = ZERO + (number % 10);
  return at + 3;
}

function writeThousandths(bytes: Buffer, at: number, number: number): number {
  bytes[at] = ZERO + ((number / 100) | 0);
  bytes[at + 1] = ZERO + (((number / 10) | 0) % 10);
  bytes[at + 2] = ZERO + (number % 10);
  return at + 3;
}
