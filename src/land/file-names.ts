import { BadDataError } from '../diagnostics/errors.js';
import { parseDate } from '../time/iso-time.js';

export type DateOrder = 'day-first' | 'month-first' | 'year-first';

const TEMPORARY = /^(\.|~\$)|\.(tmp|part|partial|filepart|crdownload)$/i;
const YEAR_FIRST = /(?<!\d)((?:19|20)\d\d)([-_.])(\d\d?)\2(\d\d?)(?!\d)/g;
/** Perhaps with a time of day straight after it. */
const COMPACT = /(?<!\d)((?:19|20)\d\d)()(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)/g;
const YEAR_LAST = /(?<!\d)(\d\d?)([-_.])(\d\d?)\2((?:19|20)\d\d)(?!\d)/;
/** Eight digits inside a UUID or a digest can look like a date. */
const RANDOM_ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32,}/gi;

/** Named the way that editors and transfer programs name a file they haven't finished. */
export const isTemporaryName = (name: string): boolean => TEMPORARY.test(name);

/** Whether a whole name fits a pattern with `*` and `?`, whatever its case. */
export function matchesPattern(name: string, pattern: string): boolean {
  const source = pattern
    .replace(/[\\^$.+()[\]{}|]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}$`, 'isu').test(name);
}

let collator: Intl.Collator | undefined;

/** Natural order: `p2` comes before `p10`. */
export function compareNames(one: string, other: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(one, other) || (one < other ? -1 : Number(one > other));
}

function realDate(year: string, month: string, day: string): string | undefined {
  const text = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  try {
    parseDate(text);
    return text;
  } catch {
    return undefined;
  }
}

/** The first date in a file's name. Throws a BadDataError when that has two readings. */
export function dateInName(fullName: string, order?: DateOrder): string | undefined {
  const name = fullName.replace(RANDOM_ID, '#');
  const yearFirst = [...name.matchAll(YEAR_FIRST), ...name.matchAll(COMPACT)]
    .map((match) => ({ at: match.index, date: realDate(match[1]!, match[3]!, match[4]!) }))
    .filter(({ date }) => date !== undefined)
    .sort((one, other) => one.at - other.at)[0];
  const yearLast = order === 'year-first' ? null : YEAR_LAST.exec(name);
  if (!yearLast || (yearFirst && yearFirst.at < yearLast.index)) return yearFirst?.date;

  const [text, first = '', separator, second = '', year = ''] = yearLast;
  // In 04_03_2026_10_30 the year may belong to either side. An ISO date is what it seems.
  const sharesYear = !order && yearFirst?.at === yearLast.index + text.length - year.length;
  if (sharesYear && separator !== '-' && name.includes(yearFirst.date!)) return yearFirst.date;
  const readings = new Set([
    order === 'month-first' ? undefined : realDate(year, second, first),
    order === 'day-first' ? undefined : realDate(year, first, second),
    sharesYear ? yearFirst.date : undefined,
  ]);
  readings.delete(undefined);
  if (readings.size <= 1) return [...readings][0] ?? yearFirst?.date;
  throw new BadDataError(
    `The date in the name ${fullName} may be ${[...readings].join(' or ')}. ` +
      'Set nameDates to day-first, month-first or year-first, or ingest it with --as-of.',
  );
}
