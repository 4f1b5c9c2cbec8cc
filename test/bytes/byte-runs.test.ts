import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  equalBytes,
  hashBytes,
  plainTextEnd,
  putBytes,
  viewOf,
} from '../../src/bytes/byte-runs.js';

const RUNS = { seed: 4, numRuns: 3000 };
/** Eight of these often make a NaN, an infinity or a zero of either sign. */
const byte = fc.constantFrom(0, 0, 0, 1, 0x7f, 0x80, 0xf0, 0xf4, 0xff);
const run = fc
  .oneof(
    fc.array(byte, { maxLength: 40, size: 'max' }),
    fc.array(byte, { minLength: 505, maxLength: 520 }),
  )
  .map((bytes) => Buffer.from(bytes));
const padded = (bytes: Buffer, before: number): Buffer =>
  Buffer.concat([Buffer.alloc(before, 9), bytes, Buffer.alloc(3, 9)]);

test('a copy has the same bits, and touches nothing else', async () => {
  await fc.assert(
    fc.property(run, fc.nat(9), fc.nat(9), (bytes, from, to) => {
      const target = padded(Buffer.alloc(bytes.length, 5), to);
      putBytes(viewOf(target), to, padded(bytes, from), from, from + bytes.length);
      return target.equals(padded(bytes, to));
    }),
    RUNS,
  );
});

test('runs are equal, and hash alike, only when no bit differs', async () => {
  await fc.assert(
    fc.property(
      run,
      fc.nat(9),
      fc.nat(600),
      fc.constantFrom(0, 1, 0x80),
      (bytes, at, place, flip) => {
        const other = padded(bytes, at);
        const end = at + bytes.length;
        if (bytes.length > 0) other[at + (place % bytes.length)]! ^= flip;
        const isSame = bytes.equals(other.subarray(at, end));
        expect(equalBytes(bytes, 0, bytes.length, other, at, end)).toBe(isSame);
        expect(hashBytes(bytes, 0, bytes.length, 7) === hashBytes(other, at, end, 7)).toBe(isSame);
      },
    ),
    RUNS,
  );
});

test('zeros of opposite sign differ', () => {
  const negative = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0x80]);
  expect(equalBytes(Buffer.alloc(8), 0, 8, negative, 0, 8)).toBe(false);
});

test('plain text ends at the first byte that needs care, or where no word is left', async () => {
  const text = fc.array(
    fc.oneof(
      { weight: 8, arbitrary: fc.constantFrom(0x20, 0x21, 0x23, 0x5b, 0x5d, 0x7f) },
      fc.constantFrom(0, 0x1f, 0x22, 0x5c, 0x80, 0xa2, 0xdc, 0xff),
      fc.nat(255),
    ),
    { maxLength: 24 },
  );
  await fc.assert(
    fc.property(text, fc.nat(5), (bytes, start) => {
      const words = bytes.slice(0, bytes.length & -4);
      const odd = words.findIndex(
        (one) => one < 0x20 || one > 0x7f || one === 0x22 || one === 0x5c,
      );
      const end = plainTextEnd(padded(Buffer.from(bytes), start), start, start + bytes.length);
      expect(end - start).toBe(odd < 0 ? words.length : odd);
    }),
    RUNS,
  );
});
