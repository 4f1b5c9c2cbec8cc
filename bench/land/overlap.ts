/** A large intraday CSV file, half of whose rows Stage has, beside DuckDB leaving those out by a join. */
import { deepStrictEqual } from 'node:assert';
import { link, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { sqlString } from '../../src/duckdb/sql-text.js';
import { type Round, takeTurns } from '../harness/sides.js';
import {
  bareCopy,
  type Case,
  createLake,
  Expected,
  NEAR_BARE,
  ROUNDS,
  scaled,
  typedRead,
  writeRows,
} from './bench-lake.js';
import { checksumOf, firstOrders, ORDERS, selectOrders } from './orders.js';

export const overlapping =
  (rows: number): Case =>
  async (bench) => {
    const { scratch, database } = bench;
    const half = scaled(bench, rows / 2);
    const [held, csv, out] = ['held.parquet', 'orders.csv', 'out.parquet'].map((name) =>
      join(scratch, name),
    ) as [string, string, string];
    const ordersFrom = (first: number): string =>
      selectOrders(ORDERS, `FROM range(${first}, ${3 * half}) t(n)`);
    await writeRows(bench, firstOrders(ORDERS, 2 * half), held, 'FORMAT parquet');
    await writeRows(bench, ordersFrom(half), csv);
    const expected = await Expected.of(bench, ORDERS, 3 * half);

    const lakeweir: Round = async (round) => {
      const { project, land } = await createLake(bench, ORDERS, { mode: 'intraday' });
      await project.command('ingest', 'orders', held);
      await link(csv, join(land, 'orders.csv'));
      const usage = await project.command('ingest', 'orders');
      if (round === 0) await expected.checkStage(project);
      await rm(project.folder, { recursive: true });
      return usage;
    };
    const peer: Round = async () => {
      const usage = await bareCopy(
        `FROM ${typedRead(ORDERS, 'csv', csv)} ANTI JOIN ${sqlString(held)} USING (${Object.keys(ORDERS)})`,
        out,
      );
      deepStrictEqual(
        await database.rows(checksumOf(ORDERS, `FROM ${sqlString(out)}`)),
        await database.rows(checksumOf(ORDERS, ordersFrom(2 * half))),
      );
      await rm(out);
      return usage;
    };
    const sides = await takeTurns(bench.sides, ROUNDS, { lakeweir, peer });
    return { count: 2 * half, unit: 'rows', target: NEAR_BARE, peerName: 'bare DuckDB', ...sides };
  };
