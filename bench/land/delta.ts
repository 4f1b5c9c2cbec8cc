/** A small intraday file against a large Stage, beside the same against a small one. */
import { deepStrictEqual } from 'node:assert';
import { join } from 'node:path';
import { type Round, takeTurns } from '../harness/sides.js';
import {
  type Bench,
  type Case,
  createLake,
  queryRow,
  ROUNDS,
  scaled,
  writeRows,
} from './bench-lake.js';
import { firstOrders, ORDERS, type Orders, selectOrders } from './orders.js';

const CHANGED_ORDERS: Orders = {
  ...ORDERS,
  quantity: ['int', `${ORDERS.quantity![1]} + (i % 3 = 1)::INTEGER`],
};

/** Of each file's rows, spread over all of Stage, a third are new, changed and unchanged. */
function deltas(bench: Bench, key: string[], staged: number, count: number): Round {
  const fill = async (): ReturnType<typeof createLake> => {
    const lake = await createLake(bench, ORDERS, { key });
    await writeRows(bench, firstOrders(ORDERS, staged), join(lake.land, 'all.csv'));
    await lake.project.command('ingest', 'orders');
    return lake;
  };
  let filled: ReturnType<typeof fill> | undefined;
  return async (round) => {
    filled ??= fill();
    const { project, land } = await filled;
    const spread = `i * ${Math.floor(staged / count)} + ${round}`;
    const numbers = `SELECT ${spread} + if(i % 3 = 0, ${staged}, 0) AS n, i FROM range(${count}) t(i)`;
    await writeRows(bench, selectOrders(CHANGED_ORDERS, numbers), join(land, `delta${round}.csv`));
    const usage = await project.command('ingest', 'orders', '--mode', 'intraday');
    const total = staged + (round + 1) * (count - Math.floor(count / 3));
    deepStrictEqual(await queryRow(project, 'SELECT count(*) AS total FROM stage.orders'), {
      total,
    });
    return usage;
  };
}

export const delta =
  (stagedRows: number, key: string[]): Case =>
  async (bench) => {
    const staged = scaled(bench, stagedRows);
    const count = Math.min(1000, staged >> 3);
    const sides = await takeTurns(bench.sides, ROUNDS, {
      lakeweir: deltas(bench, key, staged, count),
      peer: deltas(bench, key, count * 8, count),
    });
    const goal = { target: 0, limits: { seconds: 1 }, peerName: 'against a small Stage' };
    return { count, unit: 'rows', ...goal, ...sides, details: { staged } };
  };
