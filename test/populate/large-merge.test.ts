import { describe, expect, test } from 'vitest';
import { suitsMergeSql } from '../../src/populate/postgres/replace-sql.js';
import { POSTGRES, Shop, TARGETS } from './shop.js';

describe.each(TARGETS)('in $target', (target) => {
  test.each([
    ['integers that rise', 'int', 'i'],
    ['integers that fall', 'int', '-i'],
    ['texts that rise', 'string', "lpad((i + 10000)::VARCHAR, 5, '0')"],
    ['texts in no order', 'string', 'md5(i::VARCHAR)'],
  ])(
    'many rows replace, join and delete those of a table whose keys are %s',
    async (_, sku, key) => {
      const shop = await Shop.open(target, {
        entity: { key: ['sku'], columns: { sku, qty: 'int' } },
      });
      const stage = (from: number, to: number, qty: string): Promise<unknown> =>
        shop.stageSelect(
          'append',
          `SELECT ${key} AS sku, ${qty} AS qty FROM range(${from}, ${to}) t(i)`,
          'qty < 0',
        );
      await stage(-10_000, 2000, '1');
      await shop.populate();
      await stage(1000, 3000, 'if(i % 10 = 0, -1, 2)');
      expect(await shop.populate()).toMatchObject({ inserted: 1800, removed: 100 });
      const groups = await shop.database.sql(
        'SELECT qty, count(*), count(DISTINCT _inserted_at) FROM shelf GROUP BY qty ORDER BY qty',
      );
      expect(groups.map(String)).toEqual(['1,11000,1', '2,1800,1']);
      const [stamps] = await shop.database.sql('SELECT count(DISTINCT _inserted_at) FROM shelf');
      expect(String(stamps)).toBe('2');
    },
  );
});

describe.skipIf(POSTGRES.missing)('a large table in PostgreSQL', () => {
  const rows = (qty: number): string =>
    `SELECT i::VARCHAR AS sku, ${qty} AS qty FROM range(12000) t(i)`;
  async function filledShop(): Promise<Shop> {
    const shop = await Shop.open(POSTGRES);
    await shop.stageSelect('append', rows(1), 'false');
    await shop.populate();
    return shop;
  }

  test.each([
    ['as it was filled', 'SELECT 1', true],
    ['once it was found empty', 'DELETE FROM shelf', false],
    ['without its key', 'ALTER TABLE shelf DROP CONSTRAINT shelf_pkey', false],
    [
      'with another key',
      'ALTER TABLE shelf DROP CONSTRAINT shelf_pkey, ADD id serial PRIMARY KEY',
      false,
    ],
    ['with a rule', 'CREATE RULE tell AS ON DELETE TO shelf DO ALSO NOTIFY gone', false],
    ['with a table that inherits', 'CREATE TABLE archive () INHERITS (shelf)', false],
  ])('is judged for a MERGE %s', async (_, change, suits) => {
    const { database } = await filledShop();
    await database.sql(change);
    await database.sql('ANALYZE shelf');
    const [[hasMerge]] = (await database.sql(
      "SELECT current_setting('server_version_num')::int >= 150000",
    )) as [[boolean]];
    const judging = suitsMergeSql({ table: 'shelf', replacesBy: ['sku'] });
    expect(await database.sql(judging)).toEqual([[suits && hasMerge]]);
  });

  test("a user's insert trigger also changes the rows that replace others", async () => {
    const shop = await filledShop();
    await shop.database.sql(
      'CREATE FUNCTION mask() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.qty = 0; RETURN NEW; END $$',
    );
    await shop.database.sql(
      'CREATE TRIGGER mask BEFORE INSERT ON shelf FOR EACH ROW EXECUTE FUNCTION mask()',
    );
    await shop.stageSelect('append', rows(2), 'false');
    await shop.populate();
    expect(await shop.database.sql('SELECT DISTINCT qty FROM shelf')).toEqual([[0]]);
  });
});
