import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ObjectReader, objectMaker } from '../../src/client/object-rows.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { UTC } from '../../src/time/time-zone.js';
import { EMBEDDED, KAFKA_AVRO, KAFKA_JSON } from '../support/project.js';
import { all, LibraryProject } from './library-project.js';

const VALUES: [type: string, given: unknown, read?: unknown][] = [
  ['string', ''],
  ['string', 'é"\\\n\0😀'],
  ['boolean', false],
  ['int', -2147483648],
  ['long', 7, 7n],
  ['long', 9007199254740993n],
  ['long', -4503599627370497n],
  ['long', -9223372036854775808n],
  ['double', 0.1 + 0.2],
  ['double', -0],
  ['double', 2 ** 70],
  ['double', Number.NaN],
  ['double', Number.NEGATIVE_INFINITY],
  ['decimal(38,2)', '-123456789012345678901234567890123456.78'],
  ['decimal(12,2)', '12.5', '12.50'],
  ['date', '0001-01-01'],
  ['date', new Date('1969-12-31'), '1969-12-31'],
  ['timestamp', '9999-12-31T23:59:59.999999Z'],
  ['timestamp', '2026-03-04T09:00:00.000001+01:00', '2026-03-04T08:00:00.000001Z'],
  ['timestamp', '2026-03-04 09:00', '2026-03-04T08:00:00.000Z'],
  ['timestamp', new Date('1969-12-31T23:59:59.999Z'), '1969-12-31T23:59:59.999Z'],
  ['timestamp', new Date('9999-12-31T23:59:59.999Z'), '9999-12-31T23:59:59.999Z'],
  ['int', null],
  ['int', undefined, null],
];

for (const log of [EMBEDDED, KAFKA_JSON, KAFKA_AVRO]) {
  test.skipIf(log.missing)(`values come back exactly on ${log.log}`, async () => {
    const byColumn = (pick: (value: (typeof VALUES)[number]) => unknown): object =>
      Object.fromEntries(VALUES.map((value, index) => [`c${index}`, pick(value)]));
    const client = await new LibraryProject(log, {
      timezone: 'Europe/Berlin',
      tables: { t: { columns: byColumn(([type]) => type) } },
      monitors: { echo: { table: 't', watch: [] } },
    }).connect();
    await (await client.writer('t')).write(byColumn(([, given]) => given));
    await client.run({ drain: true });
    expect(await all(client.tuples('echo', { group: 'g', drain: true }))).toEqual([
      { ...byColumn((value) => value.at(-1)), _id: expect.any(String) },
    ]);
  });
}

function through(type: string, write: unknown, name = 'v'): unknown {
  const fields = [{ name, type: parseColumnType(type)! }];
  return objectMaker(fields, BigInt)(new ObjectReader(fields, UTC).rowOf(write))[name];
}

describe('a write', () => {
  test.each([
    ['string', 5, 'the number 5 is not a string'],
    ['string', '\ud800', 'not valid Unicode'],
    ['string', { a: 1 }, 'an object is not a string'],
    ['string', new Date(0), 'the Date 1970-01-01T00:00:00.000Z is not a string'],
    ['boolean', 'true', 'Give true or false'],
    ['int', 2.5, 'the number 2.5 is not an int'],
    ['int', 2 ** 31, 'not an int'],
    ['int', Number.NaN, 'not an int'],
    ['long', 2 ** 53, 'Give a bigint'],
    ['long', 2n ** 63n, 'the bigint 9223372036854775808 is not a long'],
    ['double', '1.5', 'Give a number'],
    ['decimal(12,2)', 12.5, 'a number may already be rounded'],
    ['decimal(12,2)', '12.345', 'not a decimal(12,2)'],
    ['date', new Date('2026-03-03T23:00:00Z'), 'a Date at midnight UTC'],
    ['date', new Date(Number.NaN), 'the Date (invalid)'],
    ['timestamp', new Date(Number.NaN), 'the Date (invalid)'],
    ['timestamp', new Date('+010000-01-01T00:00:00Z'), 'outside the range'],
    ['timestamp', 1772611200000, 'Give a Date'],
    ['timestamp', '2026-03-04T08:00:00.0000001Z', 'finer than a microsecond'],
  ])('is refused when a %s is given %s', (type, v, message) => {
    expect(() => through(type, { v })).toThrow(/^column v: /);
    expect(() => through(type, { v })).toThrow(message);
  });

  test.each([[null], ['v'], [[{ v: 1 }]], [new Map([['v', 1]])], [Promise.resolve({ v: 1 })]])(
    'must be an object, not %s',
    (write) => expect(() => through('int', write)).toThrow('a write is an object'),
  );

  test("may come from a class's getters, and takes nothing from Object's prototype", () => {
    class Reading {
      get v(): number {
        return 3;
      }
    }
    expect(through('int', new Reading())).toBe(3);
    expect(through('int', new Reading(), 'constructor')).toBeNull();
    expect(through('int', {}, 'toString')).toBeNull();
  });

  test('keeps any long and any Date', async () => {
    const dates = fc.date({
      min: new Date('0001-01-01T00:00:00Z'),
      max: new Date('9999-12-31T23:59:59.999Z'),
      noInvalidDate: true,
    });
    const longs = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
    const keeps = fc.property(longs, dates, (long, date) => {
      expect(through('long', { v: long })).toBe(long);
      expect(through('timestamp', { v: date })).toBe(date.toISOString());
    });
    await fc.assert(keeps, { seed: 1, numRuns: 2000 });
  });
});
