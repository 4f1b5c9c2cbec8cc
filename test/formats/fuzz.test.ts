import * as fc from 'fast-check';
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
import { guessSql, isSqlFormat, parseSql } from '../../src/formats/value-sql.js';
import { TimeZone, UTC } from '../../src/time/time-zone.js';
import { databaseIn, saved } from './reading.js';
import { numberText, runs, textIn, textOf, timeText } from './texts.js';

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

test('CSV that is written is read back, however it arrives', async () => {
  const cell = fc.option(textOf(['a', '"', ',', '\n', '\r', ' ', '😀'], 5));
  const rows = fc.array(fc.array(cell, { minLength: 2, maxLength: 4 }));
  await fc.assert(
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

test('a line of JSON is taken exactly when JSON.parse takes it, and means the same', async () => {
  const object = fc
    .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }))
    .map((value) => JSON.stringify(value));
  const damage = textOf(
    ['"', '\\', ',', ':', '{', '}', '[', ']', ' ', '0', '-', '.', 'e', '\t'],
    2,
  );
  await fc.assert(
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

test('an indented JSON array is read back, and refused when it is cut short', async () => {
  const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), {
    maxLength: 4,
  });
  await fc.assert(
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

const counts = fc
  .tuple(
    fc.bigInt(-200_000n, 200_000n),
    fc.constantFrom(1n, 3_600_000n, 86_400_000n, 99_999_999_999n),
  )
  .map(([count, unit]) => String(count * unit));

type Case = [type: string, texts: fc.Arbitrary<string>, timezone: string, format?: string];
const inFormat = (type: string, format: string): Case => [
  type,
  textIn(format),
  'Europe/Berlin',
  format,
];

test.each<Case>([
  ['int', numberText, 'UTC'],
  ['long', numberText, 'UTC'],
  ['double', numberText, 'UTC'],
  ['decimal(5,2)', numberText, 'UTC'],
  ['decimal(38,1)', numberText, 'UTC'],
  ['decimal(3,3)', numberText, 'UTC'],
  ['date', timeText, 'UTC'],
  ['date', timeText, 'America/Los_Angeles'],
  ['timestamp', timeText, 'UTC'],
  ['timestamp', timeText, 'Europe/Berlin'],
  ['timestamp', timeText, 'Australia/Lord_Howe'],
  inFormat('timestamp', '%d/%m/%Y %H:%M:%S'),
  ['timestamp', numberText, 'Europe/Berlin', 'epoch_s'],
  ['timestamp', counts, 'Europe/Berlin', 'epoch_ms'],
  ['timestamp', counts, 'UTC', 'epoch_us'],
  ['date', counts, 'Europe/Berlin', 'epoch_ms'],
  ...['%d/%m/%Y', '%d-%b-%y', '%B %-d, %Y', '%Y%m%d', '%d%b%Y', '%d%m%y'].map((format) =>
    inFormat('date', format),
  ),
  ...['%m/%d/%Y %I:%M:%S %p', '%y%m%d %I%p', '%d.%m.%Y %H:%M:%S,%f', '%Y%m%d%H%M%S%g'].map(
    (format) => inFormat('timestamp', format),
  ),
])(
  'what SQL takes for a %s (%#), the reader takes for the same',
  async (name, texts, timezone, format) => {
    const type = parseColumnType(name) as ColumnType;
    const zone = new TimeZone(timezone);
    const { path } = saved(
      'texts',
      (await fc.sample(texts, runs(3000))).map((text) => JSON.stringify({ text })).join('\n'),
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
])('the shortcut for a %s agrees with its cell', async (name) => {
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
    numberText,
    textOf([...'-019.'], 6),
    day.map(([m, d, rest]) => `2026-${m}-${d}${rest}`),
  );
  const taken = (await fc.sample(texts, runs(10_000))).filter(
    (text) => shortcut(text) !== undefined,
  );
  expect(taken.length).toBeGreaterThan(0);
  for (const text of taken) {
    const cell = new ByteWriter();
    parseCell(type, text, UTC, cell);
    expect(shortcut(text)).toBe(cellText(type, cell.bytes, 0, cell.length));
  }
});

test.each([
  '%-d%-m%y',
  '%Y-%m-%d %H:%M %p',
  '%Y-%m-%d %M',
  '%Y-%m-%d%g',
  '%Y %b',
  '%Y %y %m %d',
  '%Y %b %m %d',
  '%Y-%m-%d ',
  '%Y-%m-%d %z',
])('the format %s is not left to DuckDB, which would read it otherwise', (format) =>
  expect(isSqlFormat(format)).toBe(false),
);
