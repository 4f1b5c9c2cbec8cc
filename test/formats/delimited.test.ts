import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { BadFileError } from '../../src/formats/batch.js';
import { type Bytes, read, WAYS } from './reading.js';

const stock = { columns: { sku: 'string', qty: 'int' } };
const AB = [
  ['A', 1],
  ['B', 2],
];
const utf16 = (text: string): Buffer => Buffer.from(`\ufeff${text}`, 'utf16le');

describe.each(WAYS)('%s', (way) => {
  test.each<[string, Bytes, object?]>([
    ['no last line end', 'sku,qty\nA,1\nB,2'],
    ['Windows line ends', 'sku,qty\r\nA,1\r\nB,2\r\n'],
    ['old Mac line ends', 'sku,qty\rA,1\rB,2\r'],
    ['mixed line ends', 'sku,qty\r\nA,1\nB,2\r'],
    ['a byte-order mark and quotes', '\ufeff"sku","qty"\n"A","1"\n"B","2"\n'],
    ['UTF-16', utf16('sku\tqty\r\nA\t1\r\nB\t2\r\n')],
    ['big-endian UTF-16', utf16('sku,qty\nA,1\nB,2\n').swap16()],
    ['gzip', gzipSync('sku,qty\nA,1\nB,2\n')],
    ['gzip in two members', Buffer.concat([gzipSync('sku,qty\nA,1\n'), gzipSync('B,2\n')])],
    ['bars', 'sku|qty\nA|1\nB|2\n'],
    ['a declared delimiter', 'sku~qty\nA~1\nB~2\n', { delimiter: '~' }],
    ["Excel's sep line", 'sep=^\nsku^qty\nA^1\nB^2\n'],
    [
      'titles, blank rows, other case and order',
      'Stock;\nSKU;all\n;\n QTY ;Sku\n1;A\n\n  \n;\n2;B\n;\n',
    ],
    ['spaces around values', 'sku, qty\n "A" , 1\n  "B",2\u00a0\n'],
    ['a separator that ends every line', 'sku,qty,\nA,1,\nB,2,\n'],
    ['a separator that ends every row', 'sku,qty\nA,1,\nB,2,\n'],
    ['an ignored column', 'x,sku,qty\n0,A,1\n0,B,2\n', { extraColumns: 'ignore' }],
    ['skipped totals', 'sku,qty\nA,1\nB,2\nTotal,3\n', { totalsRow: 'skip' }],
    [
      'an alias',
      '品番,qty\nA,1\nB,2\n',
      { columns: { sku: { type: 'string', aliases: ['品番'] }, qty: 'int' } },
    ],
  ])('reads %s', async (_, file, options = {}) => {
    expect((await read({ ...stock, ...options }, file, way)).rows).toEqual(AB);
  });

  test.each<[string, Bytes, unknown[][], object?]>([
    ['a hash', 'sku,qty\n#7,1\n', [['#7', 1]]],
    ['leading zeros', 'sku,qty\n00420,007\n', [['00420', 7]]],
    [
      'quotes and line ends',
      'sku,qty\n"a,""b""\r\nc",1\n5" nail,2\n',
      [
        ['a,"b"\r\nc', 1],
        ['5" nail', 2],
      ],
    ],
    [
      'an empty text apart from none',
      'sku,qty\n"",1\n,2\nA,""\n',
      [
        ['', 1],
        [null, 2],
        ['A', null],
      ],
    ],
    ['none, where all is quoted', '"sku","qty"\n"","1"\n', [[null, 1]]],
    ['a missing optional column', 'sku\nA\n', [['A', null]]],
    ['no rows', 'sku,qty\n', []],
    [
      'declared nulls',
      'sku,qty\nA,N/A\nN/A,1\n',
      [
        ['A', null],
        [null, 1],
      ],
      { nullValues: ['N/A'] },
    ],
    [
      'a declared encoding',
      Buffer.from('sku,qty\nCaf\xe9 \x80,1\n', 'latin1'),
      [['Café €', 1]],
      { encoding: 'windows-1252' },
    ],
    [
      'spaces, without trim',
      'sku\n A \n',
      [[' A ']],
      { columns: { sku: { type: 'string', trim: false } } },
    ],
    [
      'headers that differ in punctuation',
      'ab,a_b\n1,2\n',
      [[2, 1]],
      { columns: { a_b: 'int', ab: 'int' } },
    ],
  ])('keeps %s', async (_, file, rows, options = {}) => {
    expect((await read({ ...stock, ...options }, file, way)).rows).toEqual(rows);
  });

  test.each<[string, Bytes, RegExp]>([
    ['an empty file', '', /^f: it is empty/],
    ['no header', 'A,1\nB,2\n', /f line 1: there is no header that names any of sku, qty/],
    [
      'an unknown column',
      'sku,qtty\nA,1\n',
      /line 1: "qtty" is not a known column. Did you mean qty\?.*extraColumns/,
    ],
    ['a column twice', 'sku,qty,QTY\nA,1,2\n', /"qty" and "QTY" both mean column qty/],
    ['a wide row', 'sku,qty\nA,1\nB,2,x\n', /line 3: the row has 3 fields/],
    ['one row with a surplus empty field', 'sku,qty\nA,1\nB,2,\n', /line 3: the row has 3 fields/],
    ['the same beside an empty text', 'sku,qty\n"",1\nB,2,\n', /line 3: the row has 3 fields/],
    ['a short row', 'sku,qty\n"A\n",1\nB', /line 4: the row has 1 field,/],
    ['a value with no header', 'sku,qty,\nA,1,x\n', /line 2: "x" is in field 3/],
    ['an open quote', 'sku,qty\nA,1\n"B,2\nC,3\n', /line 3: the quote .* is never closed/],
    [
      'two quoted texts in a field',
      'sku,qty\n"A" "B",1\n',
      /line 2: text follows the closing quote/,
    ],
    ['data above the header', 'A,1\nsku,qty\nB,2\n', /line 1: .*above the header/],
    ['totals', 'sku,qty\nA,1\nTotal,1\n', /line 3: .*totalsRow/],
    ['a repeated header', 'sku,qty\nA,1\nsku,qty\n', /line 3: the row repeats the header/],
    [
      'an undeclared encoding',
      Buffer.from('sku,qty\nA,1\n\xe9,1\n', 'latin1'),
      /line 3: .*encoding: windows-1252/,
    ],
    ['UTF-16 without a mark', Buffer.from('sku,qty\nA,1\n', 'utf16le'), /encoding: utf-16le/],
    ['gzip that is cut short', gzipSync('sku,qty\nA,1\n').subarray(0, -3), /gzip.*cut short/],
    [
      'an endless line',
      `sku,qty\n${'x'.repeat(4_200_000)}`,
      /line 2: the row is longer than the limit/,
    ],
    ['an old workbook', Buffer.from('d0cf11e0a1b11ae1', 'hex'), /Save it as xlsx/],
  ])('refuses %s', async (_, file, message) => {
    const reading = read(stock, file, way);
    await expect(reading).rejects.toThrow(message);
    await expect(reading).rejects.toBeInstanceOf(BadFileError);
  });

  test('takes a name for a name, and keeps the order of files', async () => {
    const files = {
      's[1].csv': 'sku,qty\nA,1\n',
      's1.csv': 'qty;sku\n2;B\n',
      "it's 100% é*": '{"sku":"C"}',
    };
    const result = await read(stock, files, way);
    expect(result.rows).toEqual([...AB, ['C', null]]);
    expect(result.fileNames).toEqual(Object.keys(files));
    expect(result.files.at(-1)).toEqual({ name: "it's 100% é*", read: 1, missingColumns: ['qty'] });
  });
});

test('a bomb is refused before it is unpacked', async () => {
  const rows = gzipSync(`${'A'.repeat(9997)},1\n`.repeat(1000));
  const bomb = Buffer.concat([gzipSync('sku,qty\n'), ...Array<Buffer>(30).fill(rows)]);
  await expect(read(stock, bomb)).rejects.toThrow(/unpacks to more than 250 times/);
});

test('small files make one part', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 50 }, (_, at) => [`${at}.csv`, `sku,qty\nA,${at}\n`]),
  );
  const { parts, rows } = await read(stock, files, 'row by row');
  expect(parts).toBe(1);
  expect(rows.map(([, qty]) => qty)).toEqual([...Array(50).keys()]);
});

test('a value far down decides how the first ones are read', async () => {
  const file = `n;day\n${'1.500;03/04/2025\n'.repeat(9000)}2,5;03/25/2025\n`;
  const { rows } = await read({ columns: { n: 'double', day: 'date' } }, file);
  expect([rows.length, rows[0], rows.at(-1)]).toEqual([
    9001,
    [1500, '2025-03-04'],
    [2.5, '2025-03-25'],
  ]);
});

test.each([
  ['plain', 'sku,n,day\nA,1.25,2026-03-04\n'],
  ['German', 'Titel\n\nsku;n;day\nA;1,25;04.03.2026\nB;1.000,50;25.03.2026\n'],
  ['quoted', gzipSync('"sku","n","day"\r\n"A","1.25","2026-03-04"\r\n"","",""\r\n')],
])('DuckDB reads a %s file by itself', async (_, file) => {
  const result = await read({ columns: { sku: 'string', n: 'decimal(9,2)', day: 'date' } }, file);
  expect([result.wasQuick, result.rows[0]]).toEqual([true, ['A', '1.25', '2026-03-04']]);
});
