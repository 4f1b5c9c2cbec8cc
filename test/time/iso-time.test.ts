import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatInstant, parseInstant } from '../../src/time/iso-time.js';

const [min, max] = [new Date('0001-01-02T00:00Z'), new Date('9999-12-30T00:00Z')];
const dates = fc.date({ min, max, noInvalidDate: true });

test('prints and reads any instant as Date does, on the same day twice too', async () => {
  await fc.assert(
    fc.property(dates, fc.nat(1000), (first, laterMs) => {
      for (const date of [first, new Date(first.getTime() + laterMs)]) {
        const micros = BigInt(date.getTime()) * 1000n;
        expect(formatInstant(micros)).toBe(date.toISOString());
        expect(parseInstant(date.toISOString())).toBe(micros);
      }
    }),
    { numRuns: 2000 },
  );
});

test.each([
  ['1970-01-01 00:01Z', 60_000_000n],
  ['1970-01-01T00:00:01,5 UTC', 1_500_000n],
  ['1970-01-01T00:00:00.000001000z', 1n],
  ['1970-01-01T01:00+01', 0n],
  ['1970-01-01T05:30:00+0530', 0n],
  ['1969-12-31T20:30:00.25-03:30', 250_000n],
])('reads %s', (text, micros) => {
  expect(parseInstant(text)).toBe(micros);
});

test.each([
  '2026-02-29T00:00Z',
  '2026-03-04T24:00Z',
  '2026-03-04T08:00:60Z',
  '2026-03-04T08:00+24:00',
  '2026-03-04T08:00+01:60',
])('refuses %s, and again', (text) => {
  expect(() => parseInstant(text)).toThrow('is not a timestamp');
  expect(() => parseInstant(text)).toThrow('is not a timestamp');
});
