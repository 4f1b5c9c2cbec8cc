import { describe, expect, test } from 'vitest';
import { metamodelOf, read, WAYS } from './reading.js';

describe.each(WAYS)('%s', (way) => {
  test('rules apply in their order', async () => {
    const entity = {
      columns: {
        status: {
          type: 'string',
          default: 'open',
          transform: 'upper(status) -- shout',
          required: true,
          check: "status in ('OPEN', 'PAID')",
        },
        day: { type: 'date', format: '%d.%m.%Y', default: '2026-01-01' },
        qty: { type: 'int', default: 1 },
        cents: { type: 'long', transform: 'qty * 100.0' },
      },
      where: "status = 'OPEN'",
    };
    const result = await read(entity, 'status,day,qty\n ,04.03.2026,\npaid,,2\n open ,,3\n', way);
    expect(result.rows).toEqual([
      ['OPEN', '2026-03-04', 1, 100],
      ['OPEN', '2026-01-01', 3, 300],
    ]);
    expect(result).toMatchObject({ read: 3, filtered: 1, rejected: [], wasQuick: way === 'quick' });
  });

  test.each<[object, RegExp]>([
    [
      { type: 'int', transform: 'n / 2' },
      /line 3, column v: its transform gives "1.5", which is not exactly an int/,
    ],
    [{ type: 'decimal(5,1)', transform: 'n * 0.25' }, /line 3, .*"0.75"/],
    [{ type: 'int', default: 'abs(n / 2)' }, /line 3, column v: its default gives "1.5"/],
    [{ type: 'int', transform: "n || '.' || (n - 2)" }, /line 3, .*"3.1"/],
    [
      { type: 'int', transform: 'n * 1000000000' },
      /line 3, column v: its transform can't be computed/,
    ],
    [
      { type: 'date', transform: "TIMESTAMP '2026-01-01' + to_hours(n * 12)" },
      /line 3, .*not exactly a date/,
    ],
    [{ type: 'double', transform: '9007199254740990 + n' }, /line 3, .*not exactly a double/],
    [{ type: 'int', default: 5, check: 'n < 3' }, /line 3, column v: "5" fails the check n < 3/],
    [{ type: 'int', required: true }, /line 1: the header lacks v/],
  ])('refuses %j', async (v, message) => {
    await expect(read({ columns: { n: 'int', v } }, 'n\n2\n3\n', way)).rejects.toThrow(message);
  });

  test('a row that deletes needs only its key', async () => {
    const entity = {
      key: ['id'],
      columns: { id: 'int', op: 'string', qty: { type: 'int', required: true, check: 'qty > 0' } },
      deleteWhen: "op = 'D'",
      where: 'qty < 100',
    };
    const result = await read(entity, 'id,op,qty\n1,D,\n2,,5\n3,D,-1\n4,,500\n', way);
    expect([result.deleted, result.filtered]).toEqual([[true, false, true], 1]);
    await expect(read(entity, 'id,op,qty\n,D,\n', way)).rejects.toThrow(/line 2, column id: .*key/);
    await expect(read(entity, 'id,op,qty\n1,U,\n', way)).rejects.toThrow(/column qty: .*required/);
  });

  test('bad rows are set aside, up to maxBadRows a batch', async () => {
    const entity = {
      columns: { sku: 'string', qty: { type: 'int', check: 'qty > 0' } },
      where: "sku <> 'F'",
    };
    const files = { a: 'sku,qty\nA,-1\nB,x\nC,1\nF,1\n', b: 'sku,qty\nD,2\n\nE,3,4\nF,x\n' };
    const result = await read({ ...entity, maxBadRows: 4 }, files, way);
    expect(result).toMatchObject({
      read: 7,
      filtered: 1,
      rows: [
        ['C', 1],
        ['D', 2],
      ],
    });
    expect(result.rejected.map(({ file, line, text }) => [file, line, text])).toEqual([
      ['a', 2, 'A,-1'],
      ['a', 3, 'B,x'],
      ['b', 4, 'E,3,4'],
      ['b', 5, 'F,x'],
    ]);
    expect(result.rejected[1]!.reason).toBe('a line 3, column qty: "x" is not an int.');
    await expect(read({ ...entity, maxBadRows: 3 }, files, way)).rejects.toThrow(
      /more than the 3 bad rows/,
    );
  });

  test('where does not hide a value of the wrong type', async () => {
    const entity = { columns: { sku: 'string', qty: 'int' }, where: "sku = 'A'" };
    await expect(read(entity, 'sku,qty\nA,1\nB,x\n', way)).rejects.toThrow(/line 3/);
  });
});

test.each<[object, RegExp]>([
  [{ check: 'qtty > 0' }, /column qty, check "qtty > 0": .*qtty/],
  [{ check: 'qty + 1' }, /must be true or false/],
  [{ check: 'true) OR (true' }, /syntax error/],
  [{ transform: 'sum(qty)' }, /column qty, transform/],
  [{ transform: 'row_number() OVER ()' }, /column qty, transform/],
  [{ transform: '(SELECT 1)' }, /from the row alone/],
  [{ default: 2.6 }, /default "2.6": "2.6" is not an int/],
  [{ type: 'date', format: 'DD/MM/YYYY' }, /format .*like "%d\/%m\/%Y"/],
  [{ type: 'date', format: '%Y-%Q' }, /%Q is not one of/],
])('a wrong rule is refused before any file is read: %j', async (rules, message) => {
  await expect(read({ columns: { qty: { type: 'int', ...rules } } }, {})).rejects.toThrow(message);
});

test.each<[object, RegExp]>([
  [{ columns: { a: { type: 'int', format: '%Y' } } }, /Only a date/],
  [{ columns: { a: { type: 'string', default: 7 } } }, /in quotes/],
  [{ columns: { a: { type: 'long', default: 2 ** 53 } } }, /in quotes/],
  [{ columns: { a: 'int', b: { type: 'int', aliases: ['a'] } } }, /already means column a/],
  [{ columns: { a: { type: 'int', requierd: true } } }, /Did you mean required/],
  [{ encoding: 'ansi' }, /Unknown encoding/],
  [{ delimiter: '\\t' }, /one character/],
])('the topology refuses %j', (entity, message) => {
  expect(() => metamodelOf(entity)).toThrow(message);
});
