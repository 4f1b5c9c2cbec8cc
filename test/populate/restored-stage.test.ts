import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ingest } from '../../src/app/land-operations.js';
import { runWorker } from '../../src/app/worker.js';
import { backUp } from '../lake/backup.js';
import { Project } from '../support/project.js';
import { Shop, type ShopSettings, SQLITE, STOCK, type StockRow, viewedRows } from './shop.js';

const RESTORED = /Stage (came back from an older backup|ends at _seq)/;
const rowsOf = (skus: string): StockRow[] => [...skus].map((sku) => [sku, 1]);
const backUpStage = ({ workspace }: Shop): (() => void) =>
  backUp(join(workspace.dataFolder, 'lake', 'FDL', 'Stage', 'stock'));

/** The table has `abc`, of which the backup has only `a`. The clock tells no commits apart. */
async function restored(skus: string, settings: ShopSettings): Promise<Shop> {
  const shop = await Shop.open(SQLITE, settings);
  await shop.stageRows('append', rowsOf('a'));
  await shop.populate();
  const restore = backUpStage(shop);
  const { nowMs } = shop;
  await shop.stageRows('append', rowsOf('bc'));
  await shop.populate();
  restore();
  shop.nowMs = nowMs;
  await shop.stageRows('append', rowsOf(skus));
  return shop;
}

describe.each([
  ['stays short of', 'd'],
  ['grows to', 'de'],
  ['grows past', 'def'],
])("a restored Stage that %s the table's position", (_, skus) => {
  test.each(['current', 'history'])('is refused until a rebuild (%s)', async (keep) => {
    const shop = await restored(skus, { table: { keep } });
    const afterFirstRun = new Date(shop.nowMs).toISOString();
    await expect(shop.populate()).rejects.toThrow(RESTORED);
    await expect(shop.status()).rejects.toThrow(RESTORED);
    await expect(shop.clear(afterFirstRun)).rejects.toThrow(RESTORED);
    expect(await shop.stock()).toEqual(rowsOf('abc'));
    await shop.populate({ rebuild: true });
    expect(await shop.stock()).toEqual(rowsOf(`a${skus}`));
  });

  test('fails its trigger', async () => {
    const { workspace } = await restored(skus, { table: { trigger: 'staged' } });
    const stop = new AbortController().signal;
    await expect(runWorker(workspace, { stop, drain: true })).rejects.toThrow(RESTORED);
  });
});

test("a sweep doesn't take a lost position for having read the new rows", async () => {
  const shop = await Shop.open(SQLITE);
  await shop.stageRows('append', rowsOf('a'));
  const restore = backUpStage(shop);
  await shop.stageRows('append', rowsOf('bc'));
  await shop.populate();
  restore();
  await shop.stageRows('overwrite', rowsOf('de'));
  await shop.sweep();
  expect((await shop.stage.view()).head.oldestKeptVersion).toBe(0);
});

test('a table goes on where the backup has all that it has read', async () => {
  const shop = await Shop.open(SQLITE);
  for (const sku of 'abcdefg') await shop.stageRows('append', rowsOf(sku));
  const restore = backUpStage(shop);
  for (const sku of 'hijkl') await shop.stageRows('append', rowsOf(sku));
  await shop.populate({ upTo: 7 });
  restore();
  await shop.stageRows('append', rowsOf('z'));
  await shop.populate();
  expect(await shop.stock()).toEqual(rowsOf('abcdefgz'));
});

/** The table has `ab` at a position as 0.1.0 stored it, and the backup has only `a`. */
async function inFormat1(): Promise<{ shop: Shop; restore: () => void }> {
  const shop = await Shop.open(SQLITE);
  await shop.stageRows('append', rowsOf('a'));
  const restore = backUpStage(shop);
  await shop.stageRows('append', rowsOf('b'));
  await shop.populate();
  await shop.database.sql(
    `UPDATE _lakeweir_runs SET record = json_set(json_remove(record, '$.top.cursor.origin'), '$.format', 1)`,
  );
  return { shop, restore };
}

test('a position in format 1 opens, and is guarded from its next populate on', async () => {
  const { shop, restore } = await inFormat1();
  expect(await shop.populate()).toMatchObject({ inserted: 0 });
  restore();
  await shop.stageRows('append', rowsOf('cd'));
  await expect(shop.populate()).rejects.toThrow(RESTORED);
});

test('a clear back to a position in format 1 leaves it guarded', async () => {
  const { shop, restore } = await inFormat1();
  const { lastInsertedAt } = await shop.status();
  await shop.stageRows('append', rowsOf('c'));
  await shop.populate();
  await shop.clear(lastInsertedAt);
  expect(await shop.stock()).toEqual(rowsOf('ab'));
  restore();
  await shop.stageRows('append', rowsOf('xy'));
  await expect(shop.populate()).rejects.toThrow(RESTORED);
});

test('allStaged fires again for a date that is loaded again after a restore', async () => {
  const project = new Project({
    entities: { stock: STOCK, prices: STOCK },
    localTables: { shelf: { source: 'stock', trigger: { allStaged: ['stock', 'prices'] } } },
  });
  const workspace = project.workspace();
  const landAndDrain = async (day: number, qty: number): Promise<void> => {
    const files = [project.file(`f_2026-03-0${day}.csv`, `sku,qty\na,${qty}\n`)];
    for (const entity of ['stock', 'prices']) await ingest(workspace, entity, { files }, () => {});
    await runWorker(workspace, { stop: new AbortController().signal, drain: true });
  };
  await landAndDrain(1, 10);
  const restore = backUp(join(workspace.dataFolder, 'lake'));
  await landAndDrain(2, 20);
  restore();
  expect((await project.run(['populate', 'shelf', '--rebuild'])).code).toBe(0);
  await landAndDrain(2, 21);
  expect((await viewedRows(workspace)).map(([, qty]) => Number(qty))).toEqual([21]);
});
