/** Whatever DuckDB reads by itself, the row-by-row reader must read the same. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Bytes, read, WAYS } from './reading.js';
import { numberText, runs, textIn, textOf, timeText } from './texts.js';

const TIMEOUT_MS = 300_000;
const SPACES = [...Array(0x10000).keys()]
  .map((code) => String.fromCharCode(code))
  .filter((character) => character.trim() === '');

/** Resolves whether DuckDB's reading stood. */
async function expectAgreement(entity: object, file: Bytes, timezone?: string): Promise<boolean> {
  const quick = await read(entity, file, 'quick', timezone).catch(() => undefined);
  if (!quick?.wasQuick) return false;
  const { lines, files } = await read(entity, file, 'row by row', timezone);
  const sliced = await read(entity, file, 'in slices', timezone);
  expect([quick.lines, quick.files, sliced.lines]).toEqual([lines, files, lines]);
  expect(sliced.wasQuick).toBe(true);
  return true;
}

/** A file that DuckDB never reads would agree without a comparison. */
async function expectAllToAgree(
  cases: fc.Arbitrary<[entity: object, file: string]>,
  count: number,
  timezone?: string,
): Promise<void> {
  let compared = 0;
  const agrees = async ([entity, file]: [object, string]): Promise<void> => {
    if (await expectAgreement(entity, file, timezone)) compared++;
  };
  await fc.assert(fc.property(cases, agrees), runs(count));
  expect(compared).toBeGreaterThan(count / 10);
}

const twoTexts = fc
  .boolean()
  .map((trim) => ({ columns: { a: { type: 'string', trim }, b: { type: 'string', trim } } }));

test(
  'any delimited text',
  () => {
    const field = fc.oneof(
      { weight: 3, arbitrary: fc.constantFrom('a', 'b', '', '"q"', '""', ' ', ' "q" ', ' ""') },
      textOf(
        ['a', '"', '""', ',', '\n', '\r\n', ' ', '\t', '\u00a0', '\0', '\u0001', '\\', '#'],
        5,
      ),
      textOf(['a', '""', ',', '\n', '\r', ' ', 'é'], 4).map((text) => `"${text}"`),
    );
    const row = fc.oneof({ weight: 8, arbitrary: fc.tuple(field, field) }, fc.tuple(field));
    const file = fc
      .tuple(
        fc.constantFrom('a,b', '"a","b"', '\ufeffa,b', 'a'),
        fc.array(row, { maxLength: 3 }),
        fc.constantFrom('\n', '\r\n', '\r'),
        fc.boolean(),
        fc.constantFrom(',', '\t'),
      )
      .map(([header, rows, end, isEnded, delimiter]) =>
        ([header, ...rows].join(end) + (isEnded ? end : '')).replaceAll(',', delimiter),
      );
    return expectAllToAgree(fc.tuple(twoTexts, file), 80);
  },
  TIMEOUT_MS,
);

test(
  'any JSON Lines of text',
  () => {
    const units = [
      'a',
      'é',
      ' ',
      '\u3000',
      '\t',
      '\\"',
      '\\\\',
      '\\n',
      '\\/',
      '\\u0020',
      '\\u00A0',
    ];
    const escapes = ['\\u0000', '\\u00e9', '\\u2003', '\\ufeff', '\\ud83d\\ude00', '\\ud83d', 'n'];
    const value = fc.oneof(
      { weight: 8, arbitrary: textOf([...units, ...escapes], 2).map((text) => `"${text}"`) },
      fc.constantFrom('null', 'null', '1.50', 'true', '[1]', '-12', '-0', '999999999999999999'),
    );
    const keys = fc.constantFrom('ab', 'ab', 'ab', 'ab', 'a', 'b', 'ba', 'aa', 'abc', '');
    const line = fc
      .tuple(keys, value, value, value)
      .map(
        ([names, ...values]) => `{${[...names].map((name, at) => `"${name}": ${values[at]}`)}}\n`,
      );
    const entity = fc
      .tuple(twoTexts, fc.constantFrom('error', 'ignore'))
      .map(([texts, extraColumns]) => ({ ...texts, extraColumns }));
    const file = fc.array(line, { minLength: 1, maxLength: 2 }).map((lines) => lines.join(''));
    return expectAllToAgree(fc.tuple(entity, file), 80);
  },
  TIMEOUT_MS,
);

test(
  'any JSON array, with values nested under a key that is no column',
  () => {
    const nested = fc.oneof(
      { weight: 4, arbitrary: fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.stringify(value)) },
      { weight: 2, arbitrary: fc.constantFrom('[ ]', '{ "a" : [ 1 , {} ] }', '["]"]') },
      textOf([...'[]{},:1 ', '"a"', '"a":'], 6),
    );
    const gap = fc.constantFrom('', '', ' ', '\n', '\r\n\t');
    const item = fc
      .tuple(gap, gap, fc.constantFrom('"x"', '"},"', 'null'), nested)
      .map(
        ([one, other, b, c]) =>
          `${one}{${other}"a":${one}"x",${other}"b":${b},"c":${c}${one}}${other}`,
      );
    const seldom = (usual: string, ...others: string[]): fc.Arbitrary<string> =>
      fc.oneof({ weight: 9, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));
    const file = fc
      .tuple(
        seldom('[', ' [\n', '\ufeff[', '[,', '[[', ''),
        fc.array(item, { minLength: 1, maxLength: 3 }),
        seldom(',', '', ',,', '],['),
        seldom(']', ']\n', ',]', ']]', ''),
      )
      .map(([opening, items, comma, closing]) => opening + items.join(comma) + closing);
    const entity = twoTexts.map((texts) => ({ ...texts, extraColumns: 'ignore' }));
    return expectAllToAgree(fc.tuple(entity, file), 100);
  },
  TIMEOUT_MS,
);

test.each(SPACES)('white space is trimmed, such as %j', async (space) => {
  const entity = { columns: { a: 'string', b: 'string' } };
  const escaped = `\\u${space.charCodeAt(0).toString(16).padStart(4, '0')}`;
  for (const file of [
    `a,b\n"${space}x","y${space}"\n`,
    `{"a":"${escaped}x","b":"y${escaped}"}\n`,
  ]) {
    expect(await read(entity, file)).toMatchObject({ rows: [['x', 'y']], wasQuick: true });
  }
});

const digits = (maxLength: number): fc.Arbitrary<string> => textOf([...'0159'], maxLength);
const nearlyPlain = fc.oneof(
  { weight: 4, arbitrary: fc.integer({ min: -9, max: 999 }).map(String) },
  {
    weight: 4,
    arbitrary: fc
      .tuple(fc.constantFrom('', '-'), fc.oneof(digits(3), digits(20)), digits(4))
      .map(([sign, whole, fraction]) => `${sign}${whole || 0}${fraction && '.'}${fraction}`),
  },
  numberText,
);
const instants = fc.oneof(
  timeText,
  fc
    .date({ min: new Date('0999-01-01'), max: new Date('9001-01-01'), noInvalidDate: true })
    .map((date) => date.toISOString()),
);
const words = fc.constantFrom('true', 'False', 'TRUE', '0', '1', 'y', 'tRue', '2', '');

test.each<[string, fc.Arbitrary<string>, string?]>([
  ['int', nearlyPlain],
  ['long', nearlyPlain],
  ['double', nearlyPlain],
  ['decimal(5,2)', nearlyPlain],
  ['decimal(24,3)', nearlyPlain],
  [
    'decimal(3,3)',
    fc.oneof(
      nearlyPlain,
      digits(4).map((fraction) => `0.${fraction}`),
    ),
  ],
  ['boolean', words],
  [
    'date',
    fc.oneof(
      timeText,
      timeText.map((text) => text.slice(0, 10)),
    ),
  ],
  ['timestamp', instants],
  ['timestamp', instants, 'Europe/Berlin'],
])(
  'a value of type %s (%#)',
  (type, texts, timezone) => {
    const forms = [
      (text: string) => `k,v\nx,${text}\n`,
      (text: string) => `k,v\nx, ${text}  \n`,
      (text: string) => `"k";"v"\n"x";"${text}"\n`,
      (text: string) => `{"k":"x","v":"${text}"}\n`,
      (text: string) => `{"k":"x","v":${text}}\n`,
    ];
    const file = fc.tuple(fc.constantFrom(...forms), texts).map(([form, text]) => form(text));
    const entity = fc.constant({ columns: { k: 'string', v: type } });
    return expectAllToAgree(fc.tuple(entity, file), 30, timezone);
  },
  TIMEOUT_MS,
);

test.each([
  ['date', '%d-%b-%Y', '25-JAN-2026'],
  ['date', '%B %d, %Y', 'January 25, 2026'],
  ['date', '%Y%m%d', '20260125'],
  ['timestamp', '%Y/%m/%d %H:%M:%S.%f', '2026/01/25 10:00:00.5'],
  ['timestamp', '%m/%d/%Y %I:%M:%S %p', '1/25/2026 1:00:00 PM'],
  ['timestamp', '%d %b 2026 %I:%M%p', '25 Jan 2026 12:00am'],
])(
  'a %s in the undeclared format %s',
  (type, format, first) => {
    const entity = fc.constant({ columns: { k: 'string', v: type } });
    const forms = fc.constantFrom(
      (text: string) => `k;v\nx;${first}\nx;${text}\n`,
      (text: string) => `k,v\nx,"${first}"\nx,${text}\nx,\n`,
      (text: string) => `k,v\nx,"${first}"\nx,"${text}"\nx,""\n`,
      (text: string) => `{"k":"x","v":"${first}"}\n{"k":"x","v":"${text}"}\n{"k":"x"}\n`,
    );
    const file = fc.tuple(forms, textIn(format)).map(([form, text]) => form(text));
    return expectAllToAgree(fc.tuple(entity, file), 100, 'Europe/Berlin');
  },
  TIMEOUT_MS,
);

test.each([
  ['timestamp', '2026-03-04 10:30', '2026-03-04T10:30:00.000Z'],
  ['timestamp', '2026-03-04 10:30:00.1230000', '2026-03-04T10:30:00.123Z'],
  ['timestamp', '9999-12-31 23:59:59', '9999-12-31T23:59:59.000Z'],
  ['timestamp', '0001-01-01T00:00:00', '0001-01-01T00:00:00.000Z'],
  ['timestamp', '3/24/2026 12:05:00 AM', '2026-03-24T00:05:00.000Z'],
  ['timestamp', '2026-03-04 10:30:00 UTC', '2026-03-04T10:30:00.000Z'],
  ['timestamp', '2026-03-04 10:30:00.000 -0800', '2026-03-04T18:30:00.000Z'],
  ['date', '2026-03-04 00:00:00', '2026-03-04'],
  ['date', '2026-03-04T00:00:00.000Z', '2026-03-04'],
  ['date', '04-MAR-2026', '2026-03-04'],
  ['date', '20260304', '2026-03-04'],
  ['date', ' 2026-03-04 ', '2026-03-04'],
  ['boolean', ' true ', true],
  ['double', ' 1.5 ', 1.5],
  ['int', '  -7 ', -7],
  ['decimal(5,2)', ' 1.5  ', '1.50'],
  ['timestamp', ' 2026-03-04 10:30 ', '2026-03-04T10:30:00.000Z'],
  ['timestamp', ' 2026-03-04T10:30:00Z  ', '2026-03-04T10:30:00.000Z'],
])('DuckDB itself reads the %s %j', async (type, text, value) => {
  const result = await read({ columns: { k: 'string', v: type } }, `k,v\nx,${text}\n`);
  expect(result).toMatchObject({ rows: [['x', value]], wasQuick: true });
});

test('DuckDB itself reads a number as a string or a time from an array with a byte-order mark', async () => {
  const columns = { k: 'string', v: { type: 'timestamp', format: 'epoch_ms' } };
  const file = '\ufeff[{"k":17,"v":1772620200000}]';
  expect(await read({ columns }, file, 'quick', 'Asia/Tokyo')).toMatchObject({
    rows: [['17', '2026-03-04T10:30:00.000Z']],
    wasQuick: true,
  });
});

test.each([',', ';', '\t'])(
  'numbers take the style of the columns beside them, between %j',
  (delimiter) => {
    const spelled = fc.constantFrom(
      '1',
      '1,234',
      '1.234',
      '1,000',
      '1.000',
      '1,234.5',
      '1.234,5',
      '2.5',
      '2,5',
      '1,234,567',
      '1.234.567',
    );
    const row = fc.tuple(spelled, spelled).map((cells) => `"${cells.join(`"${delimiter}"`)}"\n`);
    // What comes after the first rows has no say in DuckDB's reading.
    const file = fc
      .tuple(row, row)
      .map(([first, last]) => `a${delimiter}b\n${first}${`1${delimiter}1\n`.repeat(9000)}${last}`);
    const entity = fc
      .constantFrom('long', 'decimal(12,3)')
      .map((a) => ({ columns: { a, b: 'double' } }));
    return expectAllToAgree(fc.tuple(entity, file), 40);
  },
  TIMEOUT_MS,
);

test(
  'dates take the style of the columns beside them',
  () => {
    const spelled = fc.constantFrom(
      '3/4/2026',
      '3/4/2026',
      '4/4/2026',
      '25/3/2026',
      '3/25/2026',
      '',
    );
    const row = fc.tuple(spelled, spelled).map((cells) => `x,${cells}\n`);
    const file = fc
      .tuple(row, row)
      .map(([first, last]) => `k,a,b\n${first}${'x,1/2/2026,1/2/2026\n'.repeat(3000)}${last}`);
    const entity = fc.constant({ columns: { k: 'string', a: 'date', b: 'timestamp' } });
    return expectAllToAgree(fc.tuple(entity, file), 60);
  },
  TIMEOUT_MS,
);

test('decimals of 15 digits keep them all on their way from JSON', async () => {
  const amounts = await fc.sample(fc.bigInt(10n ** 14n, 10n ** 15n - 1n), runs(5000));
  const point = (amount: bigint, scale: number): string =>
    String(amount).replace(new RegExp(`\\d{${scale}}$`), '.$&');
  const file = amounts.map((each) => `{"a":${point(each, 2)},"b":-${point(each, 11)}}\n`).join('');
  const result = await read({ columns: { a: 'decimal(18,2)', b: 'decimal(30,11)' } }, file);
  expect(result.wasQuick).toBe(true);
  expect(result.rows).toEqual(amounts.map((each) => [point(each, 2), `-${point(each, 11)}`]));
});

const FILLER = 'A,1,note\n'.repeat(500_000);
const stock = { columns: { sku: 'string', qty: 'int' }, extraColumns: 'ignore' };

test.each([
  ['a padded text', ' B ,2,x\n', ['B', 2]],
  ['a padded number', 'B, 2,x', ['B', 2]],
  ['a blank row', 'B,2,x\n, ,\n\n', ['B', 2]],
  ['a long row', `B,2,"${'x\n'.repeat(100_000)}"\n`, ['B', 2]],
])('%s far into a file is read like one at its start', async (_, end, last) => {
  const { rows, wasQuick } = await read(stock, `sku,qty,other\n${FILLER}${end}`);
  expect([wasQuick, rows.length, rows.at(-1)]).toEqual([true, 500_001, last]);
});

test.each([
  ['B,2.6,x\n', /line 500002, column qty: "2.6"/],
  ['B,2,x,\n', /line 500002: the row has 4 fields/],
  ['B,2,\xff\n', /line 500002: the text is not valid UTF-8/],
])('refuses %j far into a file', async (end, message) => {
  const file = Buffer.from(`sku,qty,other\n${FILLER}${end}`, 'latin1');
  await expect(read(stock, file)).rejects.toThrow(message);
});

test.each(['1,', '[[]],', '{"":[1]},'])(
  'a list of megabytes of %s is passed over',
  async (item) => {
    const line = `{"sku":"A","other":[${item.repeat(3_900_000 / item.length)}1]}\n`;
    expect((await read(stock, line.repeat(2))).rows).toEqual([
      ['A', null],
      ['A', null],
    ]);
  },
);

test.each(WAYS)('a null value has no say in the style of its column, read %s', async (way) => {
  const entity = { columns: { a: 'double', b: 'double' }, nullValues: ['-9.9'] };
  const { rows } = await read(entity, `a;b\n${'1,5;7\n'.repeat(30_000)}1,5;1.234\n1,5;-9.9\n`, way);
  expect(rows.slice(-2)).toEqual([
    [1.5, 1234],
    [1.5, null],
  ]);
});

test(
  'a list too long for a pattern is read row by row',
  async () => {
    const file = `[{"sku":"A","x":[1]},{"sku":"B","x":[${'1,'.repeat(1_990_000)}1]}]`;
    expect((await read(stock, file)).rows).toEqual([
      ['A', null],
      ['B', null],
    ]);
  },
  TIMEOUT_MS,
);

test('a row just over the limit is refused far into JSON Lines', async () => {
  const file = `${'{"sku":"A","x":""}\n'.repeat(20_000)}{"sku":"B","x":"${'x'.repeat(4_100_000)}"}\n`;
  await expect(read(stock, file)).rejects.toThrow(/line 20001.*longer than the limit/);
});
