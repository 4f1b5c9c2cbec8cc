import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { cellText, parseCell } from '../../src/columns/cell.js';
import { type ColumnType, parseColumnType } from '../../src/columns/column-type.js';
import { BadDataError } from '../../src/diagnostics/errors.js';
import { ColumnReader } from '../../src/formats/column-reader.js';
import { CsvParser } from '../../src/formats/csv-parser.js';
import { jsonLineSql } from '../../src/formats/json-line-sql.js';
import { JsonParser } from '../../src/formats/json-table.js';
import { shortcutFor } from '../../src/formats/plain-values.js';
import { objectJson } from '../../src/formats/table.js';
import { guessSql, parseSql } from '../../src/formats/value-sql.js';
import { TimeZone, UTC } from '../../src/time/time-zone.js';
import { databaseIn, read, saved, type Way } from './reading.js';

/** FUZZ=20 runs twenty times as many cases. */
const runs = (count: number): { seed: number; numRuns: number } => ({
  seed: 7,
  numRuns: count * Number(process.env.FUZZ ?? 1),
});

const textOf = (units: string[], maxLength: number): fc.Arbitrary<string> =>
  fc.array(fc.constantFrom(...units), { maxLength, size: 'max' }).map((parts) => parts.join(''));

function inPieces<Row>(
  parser: { push(piece: string, isLast: boolean): Row[] },
  text: string,
  size: number,
): Row[] {
  const rows: Row[] = [];
  for (let at = 0; at < text.length; at += size)
    rows.push(...parser.push(text.slice(at, at + size), false));
  return [...rows, ...parser.push('', true)];
}

test('CSV that is written is read back, however it arrives', () => {
  const cell = fc.option(textOf(['a', '"', ',', '\n', '\r', ' ', '😀'], 5));
  const rows = fc.array(fc.array(cell, { minLength: 2, maxLength: 4 }));
  fc.assert(
    fc.property(
      rows,
      fc.constantFrom('\n', '\r\n', '\r'),
      fc.integer({ min: 1, max: 9 }),
      (table, end, size) => {
        const field = (text: string | null): string =>
          text === null ? '' : `"${text.replaceAll('"', '""')}"`;
        const text = table.map((row) => row.map(field).join(',') + end).join('');
        expect(inPieces(new CsvParser(','), text, size).map(({ cells }) => cells)).toEqual(table);
      },
    ),
    runs(500),
  );
});

test('a line of JSON is taken exactly when JSON.parse takes it, and means the same', () => {
  const object = fc
    .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }))
    .map((value) => JSON.stringify(value));
  const damage = textOf(
    ['"', '\\', ',', ':', '{', '}', '[', ']', ' ', '0', '-', '.', 'e', '\t'],
    2,
  );
  fc.assert(
    fc.property(object, fc.nat(), fc.nat(2), damage, (json, place, cut, inserted) => {
      const at = 1 + (place % (json.length - 1));
      const line = json.slice(0, at) + inserted + json.slice(at + cut);
      const [row] = inPieces(new JsonParser(true), line, 5);
      let expected: unknown;
      try {
        expected = JSON.parse(line);
      } catch {}
      expect(row!.fault ? undefined : JSON.parse(objectJson(row!.names, row!.cells))).toEqual(
        expected,
      );
    }),
    runs(1500),
  );
});

test('an indented JSON array is read back, and refused when it is cut short', () => {
  const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), {
    maxLength: 4,
  });
  fc.assert(
    fc.property(objects, fc.integer({ min: 1, max: 40 }), fc.nat(), (array, size, cut) => {
      const text = JSON.stringify(array, null, 1);
      const rows = inPieces(new JsonParser(false), text, size);
      expect(rows.map(({ names, cells }) => objectJson(names, cells))).toEqual(
        array.map((each) => JSON.stringify(each)),
      );
      const start = text.slice(0, 1 + (cut % (text.length - 1)));
      expect(() => inPieces(new JsonParser(false), start, size)).toThrow(BadDataError);
    }),
    runs(200),
  );
});

test('DuckDB and the parser make the same of any text', async () => {
  const field = fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom('a', 'b', '', '"q"', '""', ' ') },
    textOf(['a', '"', '""', ',', '\n', '\r\n', ' ', '\t', '\u00a0', '\0', '\u0001', '\\', '#'], 5),
  );
  const body = fc.array(
    fc.tuple(field, field).map((row) => row.join(',')),
    { maxLength: 3 },
  );
  await fc.assert(
    fc.asyncProperty(
      body,
      fc.constantFrom('\n', '\r\n'),
      fc.boolean(),
      fc.boolean(),
      async (rows, end, isEnded, trim) => {
        const entity = { columns: { a: { type: 'string', trim }, b: { type: 'string', trim } } };
        const file = ['a,b', ...rows].join(end) + (isEnded ? end : '');
        const outcome = (way: Way): Promise<unknown> =>
          read(entity, file, way).then(
            ({ lines }) => lines,
            (error: Error) => error.name,
          );
        expect(await outcome('quick')).toEqual(await outcome('row by row'));
      },
    ),
    runs(40),
  );
}, 300_000);

const number = fc.oneof(
  textOf([...'0019.', '-', '+', 'e', '_', ' ', 'x', '999999999', '000'], 7),
  fc
    .tuple(fc.bigInt(-(2n ** 64n), 2n ** 64n), fc.constantFrom('', '.0', '.00', '.5', '.250'))
    .map((parts) => parts.join('')),
  fc.double().map(String),
);
const time = fc
  .tuple(
    fc.constantFrom(
      '2026-03-29',
      '2026-10-25',
      '2026-04-05',
      '2026-10-04',
      '2026-02-29',
      '0001-01-01',
      '0000-01-01',
      '9999-12-31',
      '1893-04-01',
      '1582-10-10',
      '25/03/2026',
      '5/3/2026',
    ),
    fc.constantFrom(
      '',
      'T00:00:00',
      ' 00:00:00',
      ' 01:45:00',
      ' 02:00:00',
      'T02:15:00',
      ' 03:00:00',
      'T23:59:59.999999',
      'T24:00:00',
      ' 12:00:60',
      'T10:00:00.1234567',
    ),
    fc.constantFrom('', '', 'Z', '+02:00', '-0530', '+14', '+24:00'),
    fc.nat(60),
    fc.constantFrom(...' 0-:/T9'),
  )
  .map(([day, clock, offset, at, typo]) =>
    [...(day + clock + offset)].map((each, place) => (place === at ? typo : each)).join(''),
  );

test.each<[string, fc.Arbitrary<string>, string, string?]>([
  ['int', number, 'UTC'],
  ['long', number, 'UTC'],
  ['double', number, 'UTC'],
  ['decimal(5,2)', number, 'UTC'],
  ['decimal(38,1)', number, 'UTC'],
  ['decimal(3,3)', number, 'UTC'],
  ['date', time, 'UTC'],
  ['date', time, 'UTC', '%d/%m/%Y'],
  ['timestamp', time, 'UTC'],
  ['timestamp', time, 'Europe/Berlin'],
  ['timestamp', time, 'Australia/Lord_Howe'],
  ['timestamp', time, 'Europe/Berlin', '%d/%m/%Y %H:%M:%S'],
])(
  'what SQL takes for a %s (%#), the reader takes for the same',
  async (name, texts, timezone, format) => {
    const type = parseColumnType(name) as ColumnType;
    const zone = new TimeZone(timezone);
    const { path } = saved(
      'texts',
      fc
        .sample(texts, runs(3000))
        .map((text) => JSON.stringify({ text }))
        .join('\n'),
    );
    const value = parseSql(
      { text: 'text', guess: guessSql('text', type, format), format },
      type,
      zone,
    );
    const rows = await (await databaseIn(timezone)).rows<{ text: string; line: string }>(
      `SELECT text, ${jsonLineSql([{ name: 'v', type }])} AS line
     FROM (SELECT text, ${value} AS v FROM read_json($1, columns = {text: 'VARCHAR'})) WHERE v IS NOT NULL`,
      [path],
    );
    const reader = new ColumnReader({ name: 'v', type, format }, { decimalMark: '.' }, zone);
    const comparable = (text: string | null): unknown => (name === 'double' ? Number(text) : text);
    expect(rows.length).toBeGreaterThan(5);
    for (const { text, line } of rows) {
      expect([text, comparable(line.slice(5, -1).replaceAll('"', ''))]).toEqual([
        text,
        comparable(reader.read(text)),
      ]);
    }
  },
);

test.each([
  'int',
  'long',
  'double',
  'decimal(5,2)',
  'decimal(3,3)',
  'decimal(4,0)',
  'date',
  'timestamp',
])('the shortcut for a %s agrees with its cell', (name) => {
  const type = parseColumnType(name) as ColumnType;
  const shortcut = shortcutFor(type, UTC);
  const part = (max: number): fc.Arbitrary<string> =>
    fc.nat(max).map((each) => String(each).padStart(2, '0'));
  const day = fc.tuple(
    part(13),
    part(32),
    fc.constantFrom('', ' 23:59:59', 'T00:00:00.120Z', 'T00:00:00.120'),
  );
  const texts = fc.oneof(
    number,
    textOf([...'-019.'], 6),
    day.map(([m, d, rest]) => `2026-${m}-${d}${rest}`),
  );
  const taken = fc.sample(texts, runs(10_000)).filter((text) => shortcut(text) !== undefined);
  expect(taken.length).toBeGreaterThan(0);
  for (const text of taken) {
    const cell = new ByteWriter();
    parseCell(type, text, UTC, cell);
    expect(shortcut(text)).toBe(cellText(type, cell.bytes, 0, cell.length));
  }
});
