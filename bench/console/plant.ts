import { join } from 'node:path';
import { awaitProgress } from '../../src/log/run-job.js';
import { Project } from '../harness/project.js';
import { readingLines, readingsTopology } from '../harness/readings.js';
import { columnsFor, writeOrders } from '../populate/orders.js';

export const SENSORS = ['a', 'b'];

const TOPOLOGY = {
  ...readingsTopology(SENSORS, { maxPending: 1e8 }),
  entities: { orders: { key: ['order_id'], columns: columnsFor('rising') } },
  localTables: { orders_local: { source: 'orders' } },
};

/** A monitor with keys that wait, and an entity whose rows are also in a local table. */
export async function createPlant(
  scratch: string,
  pendingKeys: number,
  rows: number,
): Promise<Project> {
  const plant = await Project.create(scratch, TOPOLOGY);
  const waiting = await plant.file('waits.jsonl', readingLines(pendingKeys, ['a'], 'waits'));
  const orders = await writeOrders(join(plant.folder, 'orders'), 'rising', rows);
  await plant.command('write', 'readings', waiting);
  await plant.command('ingest', 'orders', orders.parquet);
  await plant.command('populate', 'orders_local');
  await plant.command('run', '--drain');
  return plant;
}

/** Resolves once the worker has committed every write. It asks the log, not the server. */
export const caughtUp = (plant: Project): Promise<void> =>
  plant.open(async (workspace) =>
    awaitProgress(
      await workspace.jobSettings(),
      `${plant.name}.table.readings`,
      await (await workspace.topics()).ensure('writes.readings'),
      new AbortController().signal,
    ),
  );
