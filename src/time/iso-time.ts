import { BadDataError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { DAY_MS } from './duration.js';
import type { TimeZone } from './time-zone.js';

/** 0001-01-01 and 9999-12-31, in days since 1970. Every store and format holds that range. */
export const FIRST_DAY = -719_162;
export const LAST_DAY = 2_932_896;

const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
const INSTANT =
  /^(\d{4})-(\d\d)-(\d\d)[Tt ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([Zz]|UTC)|([+-])(\d\d)(?::?(\d\d))?)?$/;

function dayOf(year: number, month: number, day: number): number | undefined {
  // Date.UTC takes years below 100 for 19xx. The calendar repeats after 400 years.
  const shiftedMs = Date.UTC(year + 400, month - 1, day);
  const exists = month >= 1 && month <= 12 && day >= 1 && shiftedMs < Date.UTC(year + 400, month);
  return exists && year > 0 ? shiftedMs / DAY_MS - 146_097 : undefined;
}

/** Days since 1970 in `YYYY-MM-DD`. */
export function parseDate(text: string): number {
  const match = DATE.exec(text);
  const day = match ? dayOf(Number(match[1]), Number(match[2]), Number(match[3])) : undefined;
  if (day === undefined) throw new BadDataError(`${quoted(text)} is not a date like 2026-03-04`);
  return day;
}

/** Microseconds since 1970 in an ISO 8601 time. Without a zone, the text must carry an offset. */
export function parseInstant(text: string, zone?: TimeZone): bigint {
  const refuse = (cause: string): never => {
    throw new BadDataError(`${quoted(text)} ${cause}`);
  };
  const malformed = 'is not a timestamp like 2026-03-04T08:00:00.000Z';
  const match = INSTANT.exec(text) ?? refuse(malformed);
  const part = (group: number): number => Number(match[group] ?? 0);
  const day = dayOf(part(1), part(2), part(3)) ?? refuse(malformed);
  if (Math.max(part(4), part(10)) > 23 || Math.max(part(5), part(6), part(11)) > 59) {
    refuse(malformed);
  }
  const fraction = match[7] ?? '';
  if (/[1-9]/.test(fraction.slice(6))) refuse('is finer than a microsecond');

  let instantMs = day * DAY_MS + part(4) * 3_600_000 + part(5) * 60_000 + part(6) * 1000;
  if (match[9]) {
    instantMs -= (part(10) * 60 + part(11)) * (match[9] === '-' ? -60_000 : 60_000);
  } else if (!match[8]) {
    const local = zone ?? refuse('has no offset, as 2026-03-04T08:00:00.000Z has');
    const instants = local.instantsOf(instantMs);
    if (instants.length !== 1) {
      const fault = instants.length === 0 ? 'never occurs' : 'occurs twice';
      refuse(`${fault} in ${local.name}, as the clocks change; give it an offset`);
    }
    instantMs = instants[0]!;
  }
  if (instantMs < FIRST_DAY * DAY_MS || instantMs >= (LAST_DAY + 1) * DAY_MS) {
    refuse('is outside the years 1 to 9999');
  }
  return BigInt(instantMs) * 1000n + BigInt(Number(fraction.slice(0, 6).padEnd(6, '0')));
}

export const formatDate = (day: number): string =>
  new Date(day * DAY_MS).toISOString().slice(0, 10);

/** Like `2026-03-04T08:00:00.000Z`, with six decimals when it needs them. */
export function formatInstant(micros: number | bigint): string {
  const remainder = typeof micros === 'number' ? micros % 1000 : Number(micros % 1000n);
  const extra = (remainder + 1000) % 1000;
  const wholeMs =
    typeof micros === 'number' ? (micros - extra) / 1000 : Number((micros - BigInt(extra)) / 1000n);
  const text = new Date(wholeMs).toISOString();
  return extra === 0 ? text : `${text.slice(0, -1)}${String(extra).padStart(3, '0')}Z`;
}
