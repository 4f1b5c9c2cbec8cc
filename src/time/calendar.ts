/** The Gregorian calendar by arithmetic. Asking a Date takes many times longer. */

/** 0001-01-01 and 9999-12-31, in days since 1970. Every store and format holds that range. */
export const FIRST_DAY = -719_162;
export const LAST_DAY = 2_932_896;

/** In a common year, with the whole year last. */
const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const DAYS_IN_400_YEARS = 146_097;

const leapDayOf = (year: number): number =>
  year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;

const daysBeforeMonth = (month: number, leapDay: number): number =>
  DAYS_BEFORE_MONTH[month - 1]! + (month > 2 ? leapDay : 0);

function firstDayOf(year: number): number {
  const years = year - 1;
  return FIRST_DAY + years * 365 + (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0);
}

/** Days since 1970. NaN where there is no such day, or a part is NaN. */
export function dayNumber(year: number, month: number, day: number): number {
  if (!(year >= 1 && month >= 1 && month <= 12 && day >= 1)) return Number.NaN;
  const leapDay = leapDayOf(year);
  const dayOfYear = daysBeforeMonth(month, leapDay) + day - 1;
  return dayOfYear < daysBeforeMonth(month + 1, leapDay)
    ? firstDayOf(year) + dayOfYear
    : Number.NaN;
}

/** A day within the range as the number YYYYMMDD. */
export function dateDigits(day: number): number {
  // Each guess is right or one too low.
  let year = ((((day - FIRST_DAY) * 400) / DAYS_IN_400_YEARS) | 0) + 1;
  if (day >= firstDayOf(year + 1)) year++;
  const dayOfYear = day - firstDayOf(year);
  const leapDay = leapDayOf(year);
  let month = (dayOfYear >> 5) + 1;
  if (dayOfYear >= daysBeforeMonth(month + 1, leapDay)) month++;
  return year * 10_000 + month * 100 + dayOfYear - daysBeforeMonth(month, leapDay) + 1;
}
