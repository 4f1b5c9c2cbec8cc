import { expect, test } from 'vitest';
import {
  compareNames,
  dateInName,
  isTemporaryName,
  matchesPattern,
} from '../../src/land/file-names.js';

test.each([
  ['orders_2026-03-04.csv', '2026-03-04'],
  ['orders_2026_3_4_part2.csv', '2026-03-04'],
  ['orders20260304.csv', '2026-03-04'],
  ['20260304235959.csv', '2026-03-04'],
  ['2026-03-04T23-59-59_sent_2026-03-05.csv', '2026-03-04'],
  ['orders_25.03.2026.csv', '2026-03-25'],
  ['orders_03-25-2026.csv', '2026-03-25'],
  ['store_1_2_2026-03-04.csv', '2026-03-04'],
  ['orders_2026-02-30.csv', undefined],
  ['invoice_120260304.csv', undefined],
  ['part-0-20260304-9c1e-4f6a-8d55-0123456789ab.parquet', undefined],
  ['orders.csv', undefined],
])('the date in %s is %s', (name, date) => {
  expect(dateInName(name)).toBe(date);
});

test('a date with two readings needs nameDates', () => {
  expect(() => dateInName('a_03-04-2026.csv')).toThrow(/2026-04-03 or 2026-03-04.*nameDates/);
  expect(dateInName('a_03-04-2026.csv', 'day-first')).toBe('2026-04-03');
  expect(dateInName('a_03-04-2026.csv', 'month-first')).toBe('2026-03-04');
  expect(() => dateInName('25_03_2026_10_30.csv')).toThrow('2026-03-25 or 2026-10-30');
  expect(dateInName('25_03_2026_10_30.csv', 'day-first')).toBe('2026-03-25');
  expect(dateInName('25_03_2026_10_30.csv', 'year-first')).toBe('2026-10-30');
});

test('temporary names', () => {
  const names = ['.a.csv', 'a.csv.tmp', 'a.csv.PART', '~$a.xlsx', 'a.part.csv', 'a~$.csv'];
  expect(names.filter((name) => !isTemporaryName(name))).toEqual(['a.part.csv', 'a~$.csv']);
});

test('a pattern knows only * and ?', () => {
  expect(matchesPattern('Changes_1.csv', 'changes_?.*')).toBe(true);
  expect(matchesPattern('s[1].csv', 's[1].csv')).toBe(true);
  expect(matchesPattern('s1.csv', 's[1].csv')).toBe(false);
  expect(matchesPattern('all_changes_1.csv', 'changes_*')).toBe(false);
});

test('natural order', () => {
  const names = ['a.csv', 'P1.csv', 'p02.csv', 'p2.csv', 'p10.csv'];
  expect(names.toReversed().sort(compareNames)).toEqual(names);
});
