/** Files of 20 rows each. */
import { mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { formatDate } from '../../src/time/iso-time.js';
import { runTool } from '../../test/services/tool.js';
import { type Round, takeTurns } from '../harness/sides.js';
import {
  type Bench,
  type Case,
  createLake,
  Expected,
  NEAR_BARE,
  ROUNDS,
  scaled,
  writeRows,
} from './bench-lake.js';
import { firstOrders, ORDERS } from './orders.js';

const ROWS_A_FILE = 20;
const FIRST_DAY = 15_000;

/** Files with a date in their names are a batch each. */
type Naming = 'numbered' | 'dated';

async function writeFiles(
  bench: Bench,
  folder: string,
  files: number,
  naming: Naming,
): Promise<void> {
  const all = join(bench.scratch, 'all.csv');
  await writeRows(bench, firstOrders(ORDERS, files * ROWS_A_FILE), all);
  const [header, ...lines] = (await readFile(all, 'utf8')).split(/(?<=\n)/);
  for (let file = 0; file < files; file++) {
    const name = `orders_${naming === 'dated' ? formatDate(FIRST_DAY + file) : file}.csv`;
    const rows = lines.slice(file * ROWS_A_FILE, (file + 1) * ROWS_A_FILE);
    await writeFile(join(folder, name), header + rows.join(''));
  }
  await runTool('sync', ['--file-system', folder]);
}

const ingesting =
  (bench: Bench, files: number, naming: Naming): Round =>
  async (round) => {
    const { project, land } = await createLake(bench, ORDERS, { mode: 'intraday' });
    await writeFiles(bench, land, files, naming);
    const usage = await project.command('ingest', 'orders');
    const rows = files * ROWS_A_FILE;
    if (round === 0) await (await Expected.of(bench, ORDERS, rows)).checkStage(project);
    return usage;
  };

/** Beside a tenth as many files, whose time is multiplied by ten. */
export const inProportion =
  (files: number, naming: Naming): Case =>
  async (bench) => {
    const tenth = scaled(bench, files / 10);
    const sides = await takeTurns(bench.sides, 1, {
      lakeweir: ingesting(bench, tenth * 10, naming),
      peer: async (round) => {
        const usage = await ingesting(bench, tenth, naming)(round);
        return { ...usage, seconds: usage.seconds * 10, cpuSeconds: usage.cpuSeconds * 10 };
      },
    });
    const goal = { target: 0.8, peerName: 'ten times a tenth' };
    return { count: tenth * 10, unit: 'files', ...goal, ...sides };
  };

/** Beside DuckDB reading them all by one pattern. */
export const besideOnePattern =
  (files: number): Case =>
  async (bench) => {
    const count = scaled(bench, files);
    const folder = await mkdtemp(join(bench.scratch, 'files-'));
    await writeFiles(bench, folder, count, 'numbered');
    const expected = await Expected.of(bench, ORDERS, count * ROWS_A_FILE);
    const sides = await takeTurns(bench.sides, ROUNDS, {
      lakeweir: ingesting(bench, count, 'numbered'),
      peer: expected.bareDuckDb('csv', join(folder, '*.csv')),
    });
    return { count, unit: 'files', target: NEAR_BARE, peerName: 'bare DuckDB', ...sides };
  };
