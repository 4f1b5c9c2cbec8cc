import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RowBuffer } from '../../src/bridge/staging/row-buffer.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { formatScaled } from '../../src/columns/exact-number.js';
import { Row } from '../../src/columns/row.js';
import { UTC } from '../../src/time/time-zone.js';
import { databaseIn, saved } from '../formats/reading.js';

const ofAnyWidth = (limit: bigint): fc.Arbitrary<bigint> =>
  fc.tuple(fc.bigInt(-limit, limit), fc.nat(63)).map(([value, shift]) => value >> BigInt(shift));
const decimals = (precision: number, scale: number): fc.Arbitrary<string> =>
  ofAnyWidth(10n ** BigInt(precision) - 1n).map((value) => formatScaled(value, scale));
const instants = fc
  .date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
  .map((date) => date.toISOString());
const AS_TEXT = 'v::VARCHAR';

test.each<[string, fc.Arbitrary<string>, string]>([
  ['int', fc.integer().map(String), AS_TEXT],
  ['long', ofAnyWidth(2n ** 63n - 1n).map(String), AS_TEXT],
  ['decimal(12,2)', decimals(12, 2), AS_TEXT],
  ['decimal(18,0)', decimals(18, 0), AS_TEXT],
  ['decimal(20,9)', decimals(20, 9), AS_TEXT],
  ['decimal(20,10)', decimals(20, 10), AS_TEXT],
  ['date', instants.map((text) => text.slice(0, 10)), AS_TEXT],
  ['timestamp', instants, `strftime(make_timestamp(epoch_us(v)), '%Y-%m-%dT%H:%M:%S.%gZ')`],
  ['string', fc.string({ unit: fc.constantFrom(...'abcdef!#é\x0e",\r\n'), maxLength: 12 }), 'v'],
])('DuckDB reads every %s as it was', async (typeName, arbitrary, printed) => {
  const type = parseColumnType(typeName)!;
  const texts = await fc.sample(arbitrary, { seed: 1, numRuns: 2000 });
  const [rows, row] = [new RowBuffer([{ name: 'v', type }]), new Row(1)];
  for (const text of texts) {
    row.clear();
    row.parse(0, type, text, UTC);
    rows.add(row, 0);
  }
  const select = await rows.saveAs(saved('rows.csv', '').path);
  const read = await (await databaseIn()).rows(`SELECT ${printed} AS text FROM (${select})`);
  expect(read.map(({ text }) => text)).toEqual(texts);
});
