import { describe, expect, test } from 'vitest';
import { Shop, TARGETS } from './shop.js';

describe.each(TARGETS)('in $target', (target) => {
  test.each([
    ['integers that rise', 'int', 'i'],
    ['integers that fall', 'int', '-i'],
    ['texts that rise', 'string', "lpad(i::VARCHAR, 5, '0')"],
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
      await stage(0, 2000, '1');
      await shop.populate();
      await stage(1000, 3000, 'if(i % 10 = 0, -1, 2)');
      expect(await shop.populate()).toMatchObject({ inserted: 1800, removed: 100 });
      const groups = await shop.database.sql(
        'SELECT qty, count(*), count(DISTINCT _inserted_at) FROM shelf GROUP BY qty ORDER BY qty',
      );
      expect(groups.map(String)).toEqual(['1,1000,1', '2,1800,1']);
      const [stamps] = await shop.database.sql('SELECT count(DISTINCT _inserted_at) FROM shelf');
      expect(String(stamps)).toBe('2');
    },
  );
});
