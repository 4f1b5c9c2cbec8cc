import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { EXAMPLES } from '../columns/examples.js';
import { type Bytes, read } from './reading.js';

const stock = { columns: { sku: 'string', qty: 'int' } };

test.each(EXAMPLES)('a printed %s %j is read back', async (type, _, json) => {
  const line = `{"v":${json}}`;
  expect((await read({ columns: { v: type } }, line)).lines).toEqual([line]);
});

test.each<[string, Bytes]>([
  ['lines', '\ufeff{"sku":"A","qty":1}\r\n\r\n{"QTY":"2","Sku":" B"}'],
  ['gzipped lines', gzipSync('{"sku":"A","qty":1}\n{"sku":"B","qty":2.0}\n')],
  ['an array', '[{"sku":"A","qty":1},\n {"sku":"B",\n"qty":2}]\n'],
  ['indented objects', '{\n "sku": "A",\n "qty": 1\n}\n{\n "sku": "B",\n "qty": 2\n}\n'],
])('reads %s', async (_, file) => {
  expect((await read(stock, file)).rows).toEqual([
    ['A', 1],
    ['B', 2],
  ]);
});

test('numbers keep their digits, and nested values become JSON text', async () => {
  const columns = { a: 'decimal(30,25)', b: 'string', c: 'string' };
  const file = '{"a":0.1234567890123456789012345,"b":1.50,"c":{ "x y": [9007199254740993, null] }}';
  expect((await read({ columns }, file)).rows).toEqual([
    ['0.1234567890123456789012345', '1.50', '{"x y":[9007199254740993,null]}'],
  ]);
});

test.each([
  ['{"sku":"A"}\n{"qty":2.6}\n', /line 2, column qty: "2.6"/],
  ['{"sku":"A"}\n{"qtty":2}\n', /line 2: "qtty" is not a known column/],
  ['{"qty":1,"qty":2}\n', /both mean column qty/],
  ['{"sku":"\\ud800"}\n', /not valid Unicode/],
  ['{"sku":"A"}\n{"sku":"B\n', /line 2: .* is not one valid JSON object/],
  ['[{"sku":"A"},\n{"sku":"B"}', /line 2: the JSON ends before/],
  ['[{"sku":"A"}\n{"sku":"B"}]', /line 2: .* is not valid JSON here/],
  ['[{"sku":"A"}, 7]', /"7" is not one valid JSON object/],
])('refuses %j', async (file, message) => {
  await expect(read(stock, file)).rejects.toThrow(message);
});

test('a file that holds none of the columns is refused, not loaded as empty rows', async () => {
  await expect(
    read({ ...stock, extraColumns: 'ignore' }, '{"data":[{"sku":"A"}]}'),
  ).rejects.toThrow(/none of the columns/);
});

test('a broken line can be set aside, even the first', async () => {
  const result = await read(
    { ...stock, maxBadRows: 2 },
    'oops\n{"sku":"A"}\n{"sku":\n{"sku":"B"}\n',
  );
  expect(result.rows).toEqual([
    ['A', null],
    ['B', null],
  ]);
  expect(result.rejected.map(({ line, text }) => [line, text])).toEqual([
    [1, 'oops'],
    [3, '{"sku":'],
  ]);
});
