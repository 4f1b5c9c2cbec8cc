import { expect, test, vi } from 'vitest';
import { ingest, revert } from '../../src/app/land-operations.js';
import { runWorker } from '../../src/app/worker.js';
import { Project } from '../support/project.js';
import { Shop, SQLITE, STOCK, viewedRows } from './shop.js';

const drain = ({ workspace }: Pick<Shop, 'workspace'>): Promise<void> =>
  runWorker(workspace, { stop: new AbortController().signal, drain: true });

test('a manual table waits to be asked', async () => {
  const shop = await Shop.open(SQLITE);
  await shop.stageRows('append', [['a', 1]]);
  await drain(shop);
  expect(await shop.view()).toEqual([]);
});

test('staged follows each batch, and a clear pauses it until a manual populate', async () => {
  const shop = await Shop.open(SQLITE, { table: { trigger: 'staged' } });
  const worker = shop.project.start(['run']);
  const holds = (count: number): Promise<void> =>
    vi.waitFor(async () => expect(await shop.view()).toHaveLength(count), { timeout: 30_000 });
  await shop.stageRows('append', [['a', 1]]);
  await holds(1);
  await shop.stageRows('append', [['b', 2]]);
  await holds(2);
  worker.process.kill('SIGTERM');
  expect((await worker.outcome).code).toBe(0);

  await shop.clear('2020-01-01T00:00Z');
  await shop.stageRows('append', [['c', 3]]);
  await drain(shop);
  expect(await shop.status()).toMatchObject({ paused: true, newRecords: 3 });
  await shop.populate();
  await shop.stageRows('append', [['d', 4]]);
  await drain(shop);
  await drain(shop);
  expect(await shop.count()).toBe(4);
  const ends = (await shop.project.json('read', 'audit')).map(({ requestedBy }) => requestedBy);
  expect(ends).toEqual(['trigger', 'trigger', 'user', 'user', 'trigger']);
});

test('a refused run fails a drain, and is published', async () => {
  const shop = await Shop.open(SQLITE, { table: { trigger: 'staged' } });
  await shop.database.sql('CREATE TABLE shelf (mine text)');
  await shop.stageRows('append', [['a', 1]]);
  await expect(drain(shop)).rejects.toThrow('did not create');
  expect(await shop.project.json('read', 'populate')).toMatchObject([{ status: 'failed' }]);
});

test("cron runs in the topology's zone, and makes up for missed times with one run", async () => {
  const table = { trigger: { cron: '0 2 * * *' } };
  const shop = await Shop.open(SQLITE, { table, topology: { timezone: 'Asia/Tokyo' } });
  await shop.populate();
  const rowsAt = async (time: string): Promise<number> => {
    shop.nowMs = Date.parse(time);
    await shop.stageRows('append', [[time, 1]]);
    await drain(shop);
    return shop.count();
  };
  expect(await rowsAt('2026-03-04T16:59:59Z')).toBe(0);
  expect(await rowsAt('2026-03-04T17:00:00Z')).toBe(2);
  expect(await rowsAt('2026-03-05T02:00:00Z')).toBe(2);
  expect(await rowsAt('2026-03-09T00:00:00Z')).toBe(4);
  expect(await rowsAt('2026-03-09T01:00:00Z')).toBe(4);
});

test('allStaged waits for one date in every entity, and copies up to that date', async () => {
  const trigger = { allStaged: ['stock', 'prices'] };
  const project = new Project({
    entities: { stock: STOCK, prices: STOCK },
    localTables: { shelf: { source: 'stock', trigger } },
  });
  const workspace = project.workspace();
  let count = 0;
  const land = (entity: string, day: number, qty: number): Promise<void> => {
    const files = [project.file(`f${++count}_2026-03-0${day}.csv`, `sku,qty\na,${qty}\n`)];
    return ingest(workspace, entity, { files }, () => {});
  };
  const shelf = async (): Promise<unknown[]> => {
    await drain({ workspace });
    return (await viewedRows(workspace)).map(([, qty]) => Number(qty));
  };
  await land('prices', 3, 0);
  await land('stock', 4, 40);
  await land('stock', 5, 50);
  expect(await shelf()).toEqual([]);
  await land('prices', 4, 0);
  expect(await shelf()).toEqual([40]);

  await land('prices', 5, 0);
  await revert(workspace, 'prices', 3);
  expect(await shelf()).toEqual([40]);
  await land('prices', 5, 1);
  expect(await shelf()).toEqual([50]);
  await land('stock', 5, 51);
  expect(await shelf()).toEqual([51]);
});
