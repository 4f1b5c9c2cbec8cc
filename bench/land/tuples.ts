/** A monitor's tuples go from the embedded log to Stage, beside DuckDB copying them from CSV. */
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { runTool } from '../../test/services/tool.js';
import { Project } from '../harness/project.js';
import { type Round, takeTurns } from '../harness/sides.js';
import { type Case, Expected, NEAR_BARE, ROUNDS, scaled, writeRows } from './bench-lake.js';
import { columnsOf, firstOrders, ORDERS } from './orders.js';

const MONITORED = {
  tables: { parts: { key: ['order_id'], columns: columnsOf(ORDERS) } },
  monitors: { whole: { table: 'parts', watch: ['amount', 'status'] } },
};
const STAGED = { ...MONITORED, entities: { orders: { source: 'tuples.whole' } } };

export const stagingTuples =
  (rows: number): Case =>
  async (bench) => {
    const count = scaled(bench, rows);
    const csv = join(bench.scratch, 'orders.csv');
    await writeRows(bench, firstOrders(ORDERS, count), csv);
    const expected = await Expected.of(bench, ORDERS, count);
    const correlated = await Project.create(bench.scratch, MONITORED);
    const lakeweir: Round = async (round) => {
      if (round === 0) {
        await correlated.command('write', 'parts', csv);
        await correlated.command('run', '--drain');
      }
      const project = await Project.create(bench.scratch, { ...STAGED, name: correlated.name });
      const [from, to] = [correlated, project].map(({ folder }) => join(folder, '.lakeweir'));
      await cp(from!, to!, { recursive: true });
      await runTool('sync', ['--file-system', to!]);
      const usage = await project.command('run', '--drain');
      if (round === 0) await expected.checkStage(project);
      await rm(project.folder, { recursive: true });
      return usage;
    };
    const peer = expected.bareDuckDb('csv', csv);
    const sides = await takeTurns(bench.sides, ROUNDS, { lakeweir, peer });
    return { count, unit: 'tuples', target: NEAR_BARE, peerName: 'bare DuckDB', ...sides };
  };
