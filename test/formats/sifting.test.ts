/** A few bad rows are cut out of a text, so that DuckDB still reads the others. */
import { readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Bytes, folder, type Result, read } from './reading.js';
import { runs } from './texts.js';

const TIMEOUT_MS = 600_000;
const ORDERS = {
  key: ['sku'],
  columns: {
    sku: 'string',
    qty: { type: 'int', check: 'qty >= 0' },
    price: 'double',
    day: 'date',
  },
  maxBadRows: 50,
};
const HEADER = 'sku,qty,price,day';
const GOOD = 'A,1,2.5,2026-01-31';
const GOOD_JSON = '{"sku":"A","qty":1,"price":2.5,"day":"2026-01-31"}';

const outcomeOf = ({ lines, rejected, filtered, files }: Result): object => ({
  lines,
  rejected,
  filtered,
  files,
});

/** Resolves what DuckDB's way gave, or undefined if the batch is refused both ways. */
async function expectAgreement(
  entity: object,
  file: Bytes | Record<string, Bytes>,
): Promise<Result | undefined> {
  const slow = await read(entity, file, 'row by row').catch(() => undefined);
  if (!slow) {
    await expect(read(entity, file)).rejects.toMatchObject({ file: expect.any(String) });
    return undefined;
  }
  const quick = await read(entity, file);
  const sliced = await read(entity, file, 'in slices');
  expect([outcomeOf(quick), outcomeOf(sliced)]).toEqual([outcomeOf(slow), outcomeOf(slow)]);
  return quick;
}

/** The odd line is line 3002, and the last. */
const around = (good: string, odd: string): string =>
  `${`${good}\n`.repeat(3000)}${odd}\n${`${good}\n`.repeat(99)}${odd}`;

test.each([
  ['B,none,2.5,2026-01-31', /column qty: "none" is not an int/],
  ['B,2.5,2.5,2026-01-31', /column qty: "2.5" is not an int/],
  ['B,9999999999,2.5,2026-01-31', /column qty: "9999999999" is not an int/],
  ['B,1,2.5,2026-02-30', /column day: "2026-02-30" is not a date/],
  ['B,-1,2.5,2026-01-31', /column qty: "-1" fails the check/],
  [',1,2.5,2026-01-31', /column sku: it is empty/],
  ['B,1', /the row has 2 fields/],
  ['B,b,1,2.5,2026-01-31', /the row has 5 fields/],
  [`${GOOD},`, /the row has 5 fields/],
  ['"B"b,1,2.5,2026-01-31', /text follows the closing quote/],
  [HEADER, /repeats the header/],
])('%j is set aside from CSV', async (odd, reason) => {
  const result = await expectAgreement(ORDERS, `${HEADER}\n${around(GOOD, odd)}`);
  const rejected = [3002, 3102].map((line) => ({
    line,
    text: odd,
    reason: expect.stringMatching(reason),
  }));
  expect(result).toMatchObject({ wasQuick: true, read: 3101, rejected });
});

test.each([
  ['{"sku":"B","qty":"none"}', /"none" is not an int/],
  ['{"sku":"B","qty":true}', /"true" is not an int/],
  ['{"sku":"B","day":"2026-02-30"}', /is not a date/],
  ['{"sku":"B","qty":-1}', /fails the check/],
  ['{"sku":"B","other":1}', /"other"/],
  ['{"sku":"B","qty":', /is not one valid JSON object/],
  [`[${GOOD_JSON}]`, /is not one valid JSON object/],
])('%s is set aside from JSON Lines', async (odd, reason) => {
  const result = await expectAgreement(ORDERS, around(GOOD_JSON, odd));
  const rejected = [3001, 3101].map((line) => ({
    line,
    text: odd,
    reason: expect.stringMatching(reason),
  }));
  expect(result).toMatchObject({ wasQuick: true, read: 3101, rejected });
});

test('lines are counted as the file has them: with titles, and inside values', async () => {
  const rows = [`"é\r\n\n\r."${GOOD.slice(1)}`, '"B\nb",x,1,', GOOD, 'C,-1,1,', 'D,x,1,'];
  const text = ['\ufeffOrders', '', HEADER, ...rows].join('\r\n');
  for (const file of [text, gzipSync(text), Buffer.from(text, 'utf16le')]) {
    const { wasQuick, rejected } = (await expectAgreement(ORDERS, file))!;
    expect([wasQuick, rejected.map(({ line }) => line)]).toEqual([true, [8, 11, 12]]);
  }
});

test.each([
  [{ totalsRow: 'skip' }, { filtered: 1, rejected: [{ line: 3 }] }],
  [
    {},
    {
      filtered: 0,
      rejected: [{ line: 3 }, { line: 5, reason: expect.stringContaining('totals') }],
    },
  ],
])('only the last row is one of totals, with %j', async (settings, expected) => {
  const file = `${HEADER}\n${GOOD}\nTotal,5\nTotal,2,2.5,\nTotal,9,7.5,\n,,,\n\n`;
  expect(await expectAgreement({ ...ORDERS, ...settings }, file)).toMatchObject({
    wasQuick: true,
    read: 4,
    ...expected,
  });
});

test.each([
  ['many blank rows below it', `Total,5,7.5,\n${',,,\n'.repeat(60_000)}`],
  ['too few fields, and many blank rows below it', `Total,5\n${',,,\n'.repeat(6000)}`],
  ['a blank line above it', '\nTotal,5,7.5,\n'],
  ['a line end in its label', '"Total\n",5,7.5,'],
  ['a great length', `Total,5,${' '.repeat(50_000)}7.5,\n`],
])('a row of totals is skipped with %s', async (_, end) => {
  const entity = { ...ORDERS, totalsRow: 'skip', maxBadRows: 0 };
  const result = await expectAgreement(entity, `${HEADER}\n${`${GOOD}\n`.repeat(100)}${end}`);
  expect(result).toMatchObject({ wasQuick: true, read: 101, filtered: 1 });
});

test('a row that is alone is not one of totals', async () => {
  const result = await expectAgreement(
    { ...ORDERS, totalsRow: 'skip' },
    `${HEADER}\n\nTotal,5,7.5,\n`,
  );
  expect(result).toMatchObject({ wasQuick: true, rows: [['Total', 5, 7.5, null]] });
});

test.each([
  ['CSV', `${HEADER}\n${'B,1\n'.repeat(500)}${GOOD}\n`],
  ['JSON Lines', `${`${GOOD_JSON.replace('}', ',"other":1}')}\n`.repeat(20)}${GOOD_JSON}\n`],
])('%s may start with its bad rows', async (_, file) => {
  const result = await expectAgreement({ ...ORDERS, maxBadRows: 500 }, file);
  expect(result).toMatchObject({ wasQuick: true, rows: [['A', 1, 2.5, '2026-01-31']] });
});

test.each(['B,x,1,', 'B,-1,1,'])('the files of a batch share maxBadRows: %s', async (odd) => {
  const file = `${HEADER}\n${odd}\n${GOOD}\n${odd}\n`;
  const files = { one: file, two: file };
  expect((await expectAgreement({ ...ORDERS, maxBadRows: 4 }, files))?.wasQuick).toBe(true);
  await expect(read({ ...ORDERS, maxBadRows: 3 }, files)).rejects.toThrow(
    /^two line 4.*more than the 3 bad rows/,
  );
  expect(readdirSync(folder).filter((name) => name.startsWith('read-'))).toEqual([]);
});

test('more bad values than a scan passes over are still set aside', async () => {
  const file = `${HEADER}\n${`${GOOD}\nB,x,1,\n`.repeat(300)}`;
  const { wasQuick, rejected } = (await expectAgreement({ ...ORDERS, maxBadRows: 300 }, file))!;
  expect([wasQuick, rejected.length]).toEqual([true, 300]);
});

test('a bad row still decides the style of its columns', async () => {
  const file = `${HEADER}\n${'A,1,1,\n'.repeat(9000)}A,1,1.234,\nB,x,"2,5",\n`;
  const { rows, wasQuick } = (await expectAgreement(ORDERS, file))!;
  expect([wasQuick, rows.at(-1)]).toEqual([false, ['A', 1, 1234, null]]);
});

const seldom = (usual: string[], ...others: string[]): fc.Arbitrary<string> =>
  fc.oneof({ weight: 14, arbitrary: fc.constantFrom(...usual) }, fc.constantFrom(...others));
const cells = fc.tuple(
  seldom(
    ['A', 'é', '"a\nb"'],
    '',
    ' A',
    'Total',
    '5" pipe',
    '"a"b',
    '"',
    ' "a"',
    '  "a"',
    'sku',
    '"a\r"',
  ),
  seldom(['1', '22', ''], 'x', '-1', '2.5', '9999999999', '"1,000"', '1.000', '(5)', ' 3', 'N/A'),
  seldom(['2.5', '7', ''], 'x', '"2,5"', '1.234', '"1,234"', '1e999', 'N/A', '""'),
  seldom(['2026-01-31', ''], '2026-02-30', '25/3/2026', '3/25/2026', '3/4/2026', '0000-00-00', 'x'),
);
const entities = fc
  .tuple(
    fc.constantFrom(0, 1, 50, 50, 50),
    fc.constantFrom(
      {},
      {},
      { totalsRow: 'skip' },
      { totalsRow: 'keep' },
      { nullValues: ['N/A'] },
      { decimalMark: '.' },
      { where: 'qty > 1' },
      { extraColumns: 'ignore' },
    ),
  )
  .map(([maxBadRows, settings]) => ({ ...ORDERS, maxBadRows, ...settings }));
/** What comes after the first rows has no say in DuckDB's reading. */
const fillers = fc.constantFrom(0, 0, 0, 5000);

/** A file that is never sifted would agree without a comparison. */
async function expectAllToAgree(files: fc.Arbitrary<string>, count: number): Promise<void> {
  let sifted = 0;
  const agrees = async (entity: object, file: string): Promise<void> => {
    const result = await expectAgreement(entity, file);
    if (result?.wasQuick && result.rejected.length > 0) sifted++;
  };
  await fc.assert(fc.property(entities, files, agrees), runs(count));
  expect(sifted).toBeGreaterThan(count / 10);
}

test(
  'any delimited text with bad rows',
  () => {
    const line = fc
      .tuple(cells, seldom(['$&'], '$&,', '$&,x', '', ',,,', 'A,1', HEADER, '$&\r'))
      .map(([row, form]) => row.join().replace(/.*/s, form));
    const file = fc
      .tuple(
        fillers,
        fc.array(line, { minLength: 2, maxLength: 7 }),
        fc.constantFrom('\n', '\r\n', '\r'),
        seldom([''], 'Total,9,7.5,'),
        fc.constantFrom(',', ',', ';'),
      )
      .map(([filler, lines, end, last, delimiter]) => {
        const all = [HEADER, ...Array(filler).fill('A,1,7,'), ...lines, last];
        return all.join(end).replace(/(?<!"\d),/g, delimiter);
      });
    return expectAllToAgree(file, 150);
  },
  TIMEOUT_MS,
);

test(
  'any JSON Lines with bad rows',
  () => {
    const names = HEADER.split(',');
    const member = (cell: string, at: number): string =>
      `"${names[at]}":${/^-?[\d.]+$/.test(cell) ? cell : JSON.stringify(cell.replaceAll('"', '') || null)}`;
    const line = fc
      .tuple(
        cells,
        seldom(['{$&}'], '{$&', '{$&,"x":1}', '', '{}', '[{$&}]', '{$&}\r', '\r{$&', '{$&} {$&}'),
      )
      .map(([row, form]) => row.map(member).join().replace(/.*/s, form));
    const file = fc
      .tuple(
        fillers,
        fc.array(line, { minLength: 2, maxLength: 7 }),
        fc.constantFrom('\n', '\r\n'),
        fc.boolean(),
      )
      .map(([filler, lines, end, isEnded]) => {
        const first = Array(filler + 1).fill('{"sku":"A","qty":1,"price":7,"day":null}');
        return [...first, ...lines].join(end) + (isEnded ? end : '');
      });
    return expectAllToAgree(file, 100);
  },
  TIMEOUT_MS,
);
