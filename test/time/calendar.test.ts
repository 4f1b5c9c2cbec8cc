import { expect, test } from 'vitest';
import { dateDigits, dayNumber, FIRST_DAY, LAST_DAY } from '../../src/time/calendar.js';
import { DAY_MS } from '../../src/time/duration.js';

test('every day of the years 1 to 9999 is numbered and named as Date has it', () => {
  const date = new Date(0);
  const wrong: number[] = [];
  for (let day = FIRST_DAY; day <= LAST_DAY && wrong.length < 10; day++) {
    date.setTime(day * DAY_MS);
    const [year, month, ofMonth] = [
      date.getUTCFullYear(),
      date.getUTCMonth() + 1,
      date.getUTCDate(),
    ];
    const digits = year * 10_000 + month * 100 + ofMonth;
    if (dateDigits(day) !== digits || dayNumber(year, month, ofMonth) !== day) wrong.push(digits);
  }
  expect(wrong).toEqual([]);
  expect([dateDigits(FIRST_DAY), dateDigits(LAST_DAY)]).toEqual([1_01_01, 9999_12_31]);
});

test.each([
  [1900, 2, 29],
  [2026, 2, 29],
  [2024, 2, 30],
  [2024, 4, 31],
  [2024, 12, 32],
  [2024, 13, 1],
  [2024, 0, 1],
  [2024, 1, 0],
  [0, 1, 1],
  [2024, 1, Number.NaN],
])('there is no %d-%d-%d', (year, month, day) => {
  expect(dayNumber(year, month, day)).toBeNaN();
});
