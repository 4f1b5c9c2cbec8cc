import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { parseAnyCell } from '../../src/columns/cell.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { takePlainCell } from '../../src/columns/plain-cells.js';
import { UTC } from '../../src/time/time-zone.js';

const RUNS = 5000;
const padded = (min: number, max: number, width: number): fc.Arbitrary<string> =>
  fc.integer({ min, max }).map((number) => String(number).padStart(width, '0'));
const joined = (...parts: (fc.Arbitrary<string> | string)[]): fc.Arbitrary<string> =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((texts) => texts.join(''));
const digits = (maxLength: number): fc.Arbitrary<string> =>
  fc.string({ unit: fc.constantFrom(...'0123456789'), maxLength });
const fraction = (maxLength: number): fc.Arbitrary<string> =>
  fc.oneof(fc.constant(''), joined('.', digits(maxLength)));

const years = fc.oneof(
  padded(0, 9999, 4),
  padded(1680, 2260, 4),
  fc.constantFrom('1900', '2000', '2024', '1684', '2255'),
);
const months = fc.oneof(padded(0, 13, 2), fc.constant('02'));
const dates = joined(years, '-', months, '-', fc.oneof(padded(0, 32, 2), padded(28, 31, 2)));
const clocks = joined(padded(0, 24, 2), ':', padded(0, 60, 2), ':', padded(0, 60, 2));
const numbers = joined(fc.constantFrom('', '-'), fc.oneof(digits(3), digits(16)), fraction(4));

/** Some have one character changed or left out. */
const someSpoiled = (texts: fc.Arbitrary<string>): fc.Arbitrary<string> =>
  fc.oneof(
    texts,
    fc
      .tuple(texts, fc.nat(27), fc.constantFrom('', ...'-+.:/ eTZ0'))
      .map(([text, at, other]) => text.slice(0, at) + other + text.slice(at + 1)),
  );

test.each([
  ['date', dates],
  ['timestamp', joined(dates, 'T', clocks, fraction(7), 'Z')],
  ['decimal(5,2)', numbers],
  ['decimal(4,3)', numbers],
  ['decimal(14,0)', numbers],
  ['decimal(38,4)', numbers],
])('a %s that is taken has the cell that parsing gives', async (typeName, texts) => {
  const type = parseColumnType(typeName)!;
  let taken = 0;
  const agrees = (text: string): void => {
    const [plain, parsed] = [new ByteWriter(), new ByteWriter()];
    if (takePlainCell(type, Buffer.from(`1${text}1`), 1, text.length + 1, plain)) {
      parseAnyCell(type, text, UTC, parsed);
      taken++;
    }
    expect(plain.view().toString('hex')).toBe(parsed.view().toString('hex'));
  };
  await fc.assert(fc.property(someSpoiled(texts), agrees), { numRuns: RUNS });
  expect(taken).toBeGreaterThan(RUNS / 50);
});
