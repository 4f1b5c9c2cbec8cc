import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { UsageError } from '../../src/diagnostics/errors.js';
import { sqlString } from '../../src/duckdb/sql-text.js';
import { parseFilter, parseSort } from '../../src/populate/view-query.js';
import { Shop, SQLITE, TARGETS, type TargetUnderTest } from './shop.js';

const INJECTION = "x'; DROP TABLE shelf; --";
const ENTITY = {
  key: ['id'],
  columns: {
    id: 'long',
    note: 'string',
    price: 'decimal(12,2)',
    fine: 'decimal(30,2)',
    at: 'timestamp',
    ok: 'boolean',
    x: 'double',
  },
};
const ROWS = `FROM (VALUES
  (1, 'Ann', '9.50', '10000000000000000000.02', '2026-03-04 08:00:00Z', true, 0.1),
  (2, ${sqlString(INJECTION)}, '10.00', '10000000000000000000.01', '2026-03-04 08:00:00.000001Z', false, -2),
  (3, '100%', '-1.25', '-3', '2026-03-04 07:59:59.999Z', true, 1e30),
  (9007199254740993, NULL, NULL, NULL, NULL, NULL, NULL)) t(id, note, price, fine, "at", ok, x)`;
const LAST = '9007199254740993';

async function filledShop(target: TargetUnderTest): Promise<Shop> {
  const shop = await Shop.open(target, { entity: ENTITY, topology: { timezone: 'Asia/Tokyo' } });
  await shop.stageSelect('append', ROWS);
  await shop.populate();
  return shop;
}

describe.each(TARGETS)('on $target', (target) => {
  test('filters and sorts by value, whatever the stored form', async () => {
    const shop = await filledShop(target);
    const cases: [filters: string[], sort: string[], ids: string][] = [
      [['price>9.5'], [], '2'],
      [['price <= 9.50', 'ok=true'], [], '1,3'],
      [['fine>10000000000000000000.01'], [], '1'],
      [['at>2026-03-04T17:00'], [], '2'],
      [['x=0.1'], [], '1'],
      [[`id=${LAST}`], [], LAST],
      [['note!=Ann'], [], `2,3,${LAST}`],
      [['note~%'], [], '3'],
      [[`note=${INJECTION}`], [], '2'],
      [["note=' OR ''='"], [], ''],
      [['note IS NULL'], [], LAST],
      [[], ['price'], `3,1,2,${LAST}`],
      [[], ['fine:desc'], `1,2,3,${LAST}`],
      [[], ['at'], `3,1,2,${LAST}`],
      [['ok is not null'], ['-ok', 'x:desc'], '3,1,2'],
    ];
    for (const [filters, sort, ids] of cases) {
      const rows = await shop.view({
        filters: filters.map(parseFilter),
        sort: sort.map(parseSort),
      });
      expect(rows.map(([id]) => id).join(), `${filters} ${sort}`).toBe(ids);
    }
  });

  test('pages cover a table without a key once, ties and all', async () => {
    const shop = await Shop.open(target, { entity: { columns: { sku: 'string', qty: 'int' } } });
    await shop.stageSelect('append', `SELECT 'k' || i AS sku, i % 2 AS qty FROM range(5000) t(i)`);
    await shop.populate();
    const skus: unknown[] = [];
    for (const offset of [0, 2400, 4800]) {
      skus.push(
        ...(await shop.view({ sort: [{ column: 'qty' }], limit: 2400, offset })).map(
          ([sku]) => sku,
        ),
      );
    }
    expect([skus.length, new Set(skus).size]).toEqual([5000, 5000]);
  });
});

test.each([
  [{ filters: [{ column: 'prize', operator: '=', value: '1' }] }, 'Did you mean price?'],
  [{ filters: [{ column: 'id', operator: '=', value: '1 OR true' }] }, '"1 OR true" is not a long'],
  [{ filters: [{ column: 'id', operator: '= 1 OR id =', value: '1' }] }, 'operator is unknown'],
  [{ filters: [{ column: 'id', operator: '~', value: '1' }] }, 'needs a string'],
  [{ sort: [{ column: 'id; --' }] }, 'has no column'],
  [{ limit: '1; --' }, 'whole numbers'],
])('refuses %j', async (query, message) => {
  const shop = await Shop.open(SQLITE, { entity: ENTITY });
  const refusal = await shop.view(query as object).catch((error) => error);
  expect(refusal).toBeInstanceOf(UsageError);
  expect(refusal.message).toContain(message);
});

test('looking at a table that was never populated creates nothing', async () => {
  const shop = await Shop.open(SQLITE);
  expect(await shop.view()).toEqual([]);
  expect(await shop.status()).toMatchObject({ newRecords: 0 });
  expect(existsSync(shop.database.url.replace('sqlite:', ''))).toBe(false);
});

test('the command prints exact JSON, and pages for people', async () => {
  const { project } = await filledShop(SQLITE);
  expect(await project.ok(['view', 'shelf', '--json', '--sort', 'id:desc', '--limit', '1'])).toBe(
    `{"id":${LAST},"note":null,"price":null,"fine":null,"at":null,"ok":null,"x":null,"_inserted_at":"2026-03-04T00:00:01.000Z"}\n`,
  );
  const { stdout, stderr } = await project.run(['view', 'shelf', '--limit', '1', '--page', '3']);
  expect(stdout).toMatch(/^id +note .*\n +3 +100% +-1.25 /);
  expect(stderr).toBe('Page 3 of 4; 4 rows in all. For the next, add --page 4.\n');
  expect((await project.run(['view', 'shelf', '--filter', 'price'])).code).toBe(2);
});

test('no CSV cell can become a formula', async () => {
  const cells = [
    ['=1+1', "'=1+1"],
    ['+1', "'+1"],
    ['-1', "'-1"],
    ['@SUM(A1)', "'@SUM(A1)"],
    ['\t=1', `"'\t=1"`],
    ['  =1', "'  =1"],
    ['＝1', "'＝1"],
    ['a",=1', '"a"",=1"'],
    ['a\n=1', '"a\n=1"'],
    ['a=1', 'a=1'],
    ['', '""'],
  ] as const;
  const shop = await Shop.open(SQLITE, { entity: { columns: { note: 'string', n: 'int' } } });
  const values = [...cells.map(([text]) => sqlString(text)), 'NULL'].map((text) => `(${text}, -1)`);
  await shop.stageSelect('append', `FROM (VALUES ${values}) t(note, n)`);
  const { lastInsertedAt } = await shop.populate();
  const lines = [...cells.map(([, cell]) => cell), ''].map(
    (cell) => `${cell},-1,${lastInsertedAt}\n`,
  );
  expect(await shop.project.ok(['view', 'shelf', '--csv'])).toBe(
    `note,n,_inserted_at\n${lines.join('')}`,
  );
});
