import { expect, test } from 'vitest';
import { typeName } from '../../src/columns/column-type.js';
import { type Inference, inferMetamodel } from '../../src/formats/infer.js';
import { UTC } from '../../src/time/time-zone.js';
import { databaseIn, readWith, saved } from './reading.js';

/** Also proves that the metamodel loads the file. */
async function infer(file: string): Promise<Inference & { rows: unknown[][] }> {
  const inference = await inferMetamodel(saved('f', file), await databaseIn(), {}, UTC);
  const { rows } = await readWith(
    { ...inference.options, columns: inference.columns, key: [] },
    file,
  );
  return { ...inference, rows };
}

test.each([
  [['1', '-9223372036854775807'], 'long'],
  [['10420', '00420'], 'string'],
  [['1.50', '20.25'], 'decimal(18,2)'],
  [['1.5', '2e3'], 'double'],
  [['12345678901234567890'], 'decimal(38,0)'],
  [['TRUE', 'false'], 'boolean'],
  [['2026-03-04', ''], 'date'],
  [['2026-03-04', '2026-03-04 10:00:00'], 'timestamp'],
  [['2026-02-30'], 'string'],
  [['1', 'many'], 'string'],
])('%j is a %s', async (texts, type) => {
  const { columns } = await infer(`id,v\n${texts.map((text) => `x,${text}\n`).join('')}`);
  expect(typeName(columns[1]!.type)).toBe(type);
});

test('gives every header a valid name', async () => {
  const { columns } = await infer(
    'Report\n\nCost Total $,orderId,2026,品番,Size %,Size $,as_of_date\n1,2,3,4,5,6,7\n',
  );
  expect(columns.map(({ name, aliases }) => [name, aliases?.[0]])).toEqual([
    ['cost_total', undefined],
    ['order_id', undefined],
    ['n_2026', '2026'],
    ['column_4', '品番'],
    ['size', 'Size %'],
    ['size_2', 'Size $'],
    ['as_of_date_2', 'as_of_date'],
  ]);
});

test('says what it had to guess', async () => {
  const inference = await infer(
    'sku;n;day\nA;1.234;03/04/2025\nB;2.000;04/04/2025\nTotal;3.234;\n',
  );
  expect(inference.rows[0]).toEqual(['A', 1234, '2025-04-03']);
  expect([...inference.optionDoubts.keys(), ...inference.columnDoubts.keys()]).toEqual([
    'totalsRow',
    'decimalMark',
    'day',
  ]);
});

test('takes the keys of every JSON row, and its quotes for text', async () => {
  const { rows } = await infer('{"a":"1"}\n{"b":1.5,"c":[1]}\n');
  expect(rows).toEqual([
    ['1', null, null],
    [null, 1.5, '[1]'],
  ]);
});

test('refuses a ragged file', async () => {
  await expect(infer('a,b\n1,2\n3,4,5\n6,7,8\n')).rejects.toThrow(/line 3: the row has 3 fields/);
});
