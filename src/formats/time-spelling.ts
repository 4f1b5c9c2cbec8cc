/** Respells dates and times in ISO 8601. Whether they exist is for the ISO parser to say. */

import { parseScaled } from '../columns/exact-number.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { LAST_DAY } from '../time/calendar.js';
import { DAY_MS } from '../time/duration.js';
import { formatInstant } from '../time/iso-time.js';
import type { Readings } from './number-spelling.js';

/** Named after the directives of strptime. */
type Parts = Partial<
  Record<'Y' | 'y' | 'm' | 'b' | 'd' | 'H' | 'M' | 'S' | 'f' | 'p' | 'z', string>
>;

const MONTHS =
  'january february march april may june july august september october november december'.split(
    ' ',
  );
const OFFSET = 'Z|UTC|GMT|[+-]\\d\\d(?::?\\d\\d)?';
const WEEKDAY = '(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*';
const TIME = `(?:(?:T|,?\\s+)(?<H>\\d\\d?):(?<M>\\d\\d)(?::(?<S>\\d\\d)(?:[.,](?<f>\\d+))?)?\\s?(?<p>[AP]M)?\\s?(?<z>${OFFSET})?)?`;

const spelling = (date: string): RegExp => new RegExp(`^(?:${WEEKDAY},? )?${date}${TIME}$`, 'i');

const YEAR_LAST = spelling('(?<d>\\d\\d?)([-/.]) ?(?<m>\\d\\d?)\\2 ?(?<Y>\\d{4})');
const UNMISTAKABLE = [
  '(?<Y>\\d{4})([-/.])(?<m>\\d\\d?)\\2(?<d>\\d\\d?)',
  '(?<Y>(?:19|20)\\d\\d)(?<m>\\d\\d)(?<d>\\d\\d)',
  '(?<d>\\d\\d?)(?:st|nd|rd|th|\\.)?[-/ ]?(?<b>[a-z]{3,9})[.,]?[-/ ]?(?<Y>\\d{4})',
  '(?<b>[a-z]{3,9})\\.?[-/ ](?<d>\\d\\d?)(?:st|nd|rd|th)?,?[-/ ](?<Y>\\d{4})',
].map(spelling);

const padded = (part: string | number): string => String(part).padStart(2, '0');

function isoOf(parts: Parts): string | undefined {
  const name = parts.b?.toLowerCase();
  const month = name ? MONTHS.findIndex((each) => each.startsWith(name)) + 1 : Number(parts.m);
  if (month < 1 || month > 12) return undefined;
  // As POSIX has it, 69 is 1969 and 68 is 2068.
  const year = parts.Y ?? `${Number(parts.y) < 69 ? 20 : 19}${parts.y}`;
  const date = `${year}-${padded(month)}-${padded(parts.d ?? 1)}`;
  const offset = parts.z?.replace(/^[a-z]+$/i, 'Z') ?? '';
  if (parts.H === undefined && offset === '') return date;
  let hour = Number(parts.H ?? 0);
  if (parts.p) {
    if (hour < 1 || hour > 12) return undefined;
    hour = (hour % 12) + (/^p/i.test(parts.p) ? 12 : 0);
  }
  const fraction = parts.f ? `.${parts.f}` : '';
  return `${date}T${padded(hour)}:${padded(parts.M ?? 0)}:${padded(parts.S ?? 0)}${fraction}${offset}`;
}

/** A date or time as read with the day first, and with the month first. */
export function timeReadings(text: string): Readings {
  for (const pattern of UNMISTAKABLE) {
    const parts = pattern.exec(text)?.groups;
    if (!parts) continue;
    const iso = isoOf(parts);
    return [iso, iso];
  }
  const parts = YEAR_LAST.exec(text)?.groups;
  if (!parts) return [undefined, undefined];
  return [isoOf(parts), isoOf({ ...parts, d: parts.m, m: parts.d })];
}

/** The formats, day first and month first, of a text whose year comes last. */
export function yearLastFormats(text: string): readonly [string, string] | undefined {
  const match = YEAR_LAST.exec(text);
  if (!match) return undefined;
  const [mark, { H, S, f, p, z }] = [match[2], match.groups as Parts];
  const clock = `${p ? '%I' : '%H'}:%M${S ? ':%S' : ''}${f ? '.%f' : ''}${p ? ' %p' : ''}${z ? '%z' : ''}`;
  const rest = `${mark}%Y${H ? ` ${clock}` : ''}`;
  return [`%d${mark}%m${rest}`, `%m${mark}%d${rest}`];
}

/** The format of a text that has one reading whichever comes first, day or month, unless it starts as in ISO 8601. */
export function unmistakableFormat(text: string): string | undefined {
  const pattern = UNMISTAKABLE.find((each) => each.test(text));
  if (!pattern || /^\d{4}-\d\d-\d\d/.test(text)) return undefined;
  const { groups, indices } = new RegExp(pattern, 'di').exec(text)!;
  const { b = '', p } = groups as Parts;
  const letters: Record<string, string> = { b: b.length > 3 ? 'B' : 'b', H: p ? 'I' : 'H' };
  return Object.entries(indices!.groups!).reduceRight(
    (format, [part, place]) =>
      place
        ? `${format.slice(0, place[0])}%${letters[part] ?? part}${format.slice(place[1])}`
        : format,
    text,
  );
}

const DIRECTIVES: Readonly<Record<string, string>> = {
  Y: '(?<Y>\\d{4})',
  y: '(?<y>\\d\\d)',
  m: '(?<m>\\d\\d?)',
  b: '(?<b>[a-z]{3,9})',
  B: '(?<b>[a-z]{3,9})',
  d: '(?<d>\\d\\d?)',
  H: '(?<H>\\d\\d?)',
  I: '(?<H>\\d\\d?)',
  M: '(?<M>\\d\\d)',
  S: '(?<S>\\d\\d)',
  f: '(?<f>\\d+)',
  g: '(?<f>\\d{3})',
  p: '(?<p>[AP]M)',
  z: `(?<z>${OFFSET})`,
  a: WEEKDAY,
  A: WEEKDAY,
  '%': '%',
};

/** Digits after the point that make microseconds. */
const EPOCH_SCALES: Readonly<Record<string, number>> = { epoch_s: 6, epoch_ms: 3, epoch_us: 0 };
/** Undefined for a format that is no count since 1970. */
export const epochScaleOf = (format: string): number | undefined =>
  Object.hasOwn(EPOCH_SCALES, format) ? EPOCH_SCALES[format] : undefined;
const MAX_EPOCH_MICROS = 10n ** 18n;

const SERIAL_FORMAT = 'excel_serial';

/** A spreadsheet's count of days, from 1900 or from 1904, if there is such a day. */
export function serialIso(serial: number, isFrom1904: boolean): string | undefined {
  // Excel believes in 29 February 1900, its day 60.
  const exists = isFrom1904 ? serial >= 0 : serial >= 1 && Math.floor(serial) !== 60;
  const days = serial - (isFrom1904 ? 24_107 : serial < 60 ? 25_568 : 25_569);
  if (!exists || days >= LAST_DAY + 1) return undefined;
  // Excel keeps times to the millisecond; the rest is the noise of a binary fraction.
  const time = new Date(Math.round(days * DAY_MS));
  // toISOString takes several times as long.
  const date = `${time.getUTCFullYear()}-${padded(time.getUTCMonth() + 1)}-${padded(time.getUTCDate())}`;
  if (time.getTime() % DAY_MS === 0) return date;
  const clock = `${padded(time.getUTCHours())}:${padded(time.getUTCMinutes())}:${padded(time.getUTCSeconds())}`;
  const ms = time.getUTCMilliseconds();
  return `${date}T${clock}${ms === 0 ? '' : `.${String(ms).padStart(3, '0')}`}`;
}

/** The regular expression, for JavaScript and DuckDB alike, of the texts that a format takes. */
export function formatPattern(format: string): string {
  return format.replace(/%-?(.?)|[^\w ]/gs, (token, letter: string | undefined, at: number) => {
    if (letter === undefined) return /[$()*+.?[\\\]^{|}]/.test(token) ? `\\${token}` : token;
    const directive = DIRECTIVES[letter];
    if (!directive) {
      const known = Object.keys(DIRECTIVES).map((each) => `%${each}`);
      throw new LakeweirError(`${token} is not one of ${known.join(' ')}`);
    }
    // With nothing between two numbers, only their widths can tell them apart.
    const touches =
      /%[YymdHIMS]$/.test(format.slice(0, at)) ||
      /^%[YymdHIMS]/.test(format.slice(at + token.length));
    return touches ? directive.replace('\\d?', '\\d') : directive;
  });
}

/** A format to suggest for a text that has no reading without one. */
export function likelyFormat(text: string): string {
  const digits = /^(\d+)(?:\.\d+)?$/.exec(text)?.[1]?.length ?? 0;
  return (
    { 5: SERIAL_FORMAT, 10: 'epoch_s', 13: 'epoch_ms', 16: 'epoch_us' }[digits] ?? '"%d/%m/%y"'
  );
}

/** Reads texts in a declared format. Throws if the format itself is wrong. */
export function compileFormat(format: string): (text: string) => string | undefined {
  if (format === SERIAL_FORMAT)
    return (text) => (/^\d+(\.\d+)?$/.test(text) ? serialIso(Number(text), false) : undefined);
  const scale = epochScaleOf(format);
  if (scale !== undefined) {
    return (text) => {
      const micros = parseScaled(text, scale);
      const fits = micros !== undefined && micros < MAX_EPOCH_MICROS && micros > -MAX_EPOCH_MICROS;
      return fits ? formatInstant(micros) : undefined;
    };
  }
  const source = formatPattern(format);
  const parts = [...source.matchAll(/\(\?<(\w)>/g)].map((match) => match[1]).join('');
  if (!/[Yy]/.test(parts) || !/[mb]/.test(parts) || /(.).*\1/.test(parts)) {
    throw new LakeweirError(
      `it must name the year, the month and each other part once, like "%d/%m/%Y", or be one of ${[...Object.keys(EPOCH_SCALES), SERIAL_FORMAT].join(', ')}`,
    );
  }
  if (/%-?I/.test(format) && !parts.includes('p')) throw new LakeweirError('%I needs %p');
  const pattern = new RegExp(`^${source}$`, 'i');
  return (text) => {
    const groups = pattern.exec(text)?.groups;
    return groups && isoOf(groups);
  };
}
