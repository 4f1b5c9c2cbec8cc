import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Row } from '../../src/columns/row.js';
import { JsonReader } from '../../src/events/json-reader.js';
import { UTC } from '../../src/time/time-zone.js';

const reader = new JsonReader(
  [
    { name: 'd', type: { kind: 'double' } },
    { name: 'n', type: { kind: 'long' } },
  ],
  UTC,
);

function read(json: string): Row {
  const row = new Row(2);
  reader.read(Buffer.from(json), 0, json.length, row);
  return row;
}

function readsAsTheRuntimeDoes(text: string): boolean {
  const { cells, starts } = read(`{"d":${text}}`);
  return Object.is(cells.bytes.readDoubleLE(starts[0]), Number(text));
}

function withPoint(digits: bigint, fractionDigits: number): string {
  const text = String(digits).padStart(fractionDigits + 1, '0');
  return `${text.slice(0, -fractionDigits)}.${text.slice(-fractionDigits)}`;
}

test('a decimal of up to 21 digits becomes the nearest double', async () => {
  const digits = fc
    .integer({ min: 14, max: 21 })
    .chain((count) => fc.noBias(fc.bigInt(0n, 10n ** BigInt(count))));
  await fc.assert(
    fc.property(
      digits,
      fc.integer({ min: 1, max: 24 }),
      fc.constantFrom('', '-'),
      (all, fraction, sign) => readsAsTheRuntimeDoes(sign + withPoint(all, fraction)),
    ),
    { seed: 17, numRuns: 30_000 },
  );
});

test('so does one that is halfway between two doubles, or next to that', async () => {
  const mantissa = fc.noBias(fc.bigInt(2n ** 52n, 2n ** 53n - 1n));
  await fc.assert(
    fc.property(
      mantissa,
      fc.integer({ min: 1, max: 4 }),
      fc.bigInt(-1n, 1n),
      (below, halvings, step) =>
        readsAsTheRuntimeDoes(
          withPoint((2n * below + 1n) * 5n ** BigInt(halvings) + step, halvings),
        ),
    ),
    { seed: 18, numRuns: 10_000 },
  );
});

test.each([
  ['{"n":1.0000000000000001}', /is not a long/],
  ['{"d":9007199254740993}', /is not a double/],
])('%s is refused, not rounded', (json, reason) => {
  expect(() => read(json)).toThrow(reason);
});
