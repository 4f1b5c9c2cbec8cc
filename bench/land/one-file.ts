/** One file goes from Land to an empty Stage, beside a peer that copies it to Parquet. */
import { appendFile, link, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { flush } from '../../src/lake/durable-files.js';
import { pythonEnvironment } from '../../test/services/python.js';
import { medianOf, type Round, takeTurns } from '../harness/sides.js';
import type { CaseResult } from '../harness/suite.js';
import { measureCommand, type Usage } from '../harness/usage.js';
import {
  type Bench,
  type Case,
  createLake,
  Expected,
  NEAR_BARE,
  ROUNDS,
  scaled,
  script,
  writeRows,
} from './bench-lake.js';
import { firstOrders, ORDERS, type Orders } from './orders.js';
import { writeWorkbook } from './workbook.js';

interface Input {
  readonly rows: number;
  readonly orders?: Orders;
  readonly format?: 'csv' | 'json' | 'parquet' | 'xlsx';
  /** More options for the COPY that writes the file. */
  readonly options?: string;
  /** A bad row that ends the file. */
  readonly badRow?: string;
  /** More options for bare DuckDB's reader. */
  readonly readOptions?: string;
  /** What follows that reader. */
  readonly peerFilter?: string;
  /** More settings of the entity. */
  readonly settings?: object;
  readonly rounds?: number;
}

interface Prepared {
  readonly path: string;
  readonly expected: Expected;
  /** Times Lakeweir and the peer. */
  beside(peer: Round): Promise<Omit<CaseResult, 'case' | 'target' | 'peerName'>>;
}

const DLT_PACKAGES = ['dlt[parquet,deltalake,duckdb]'];
const FASTEXCEL_PACKAGES = ['fastexcel[pyarrow]'];

async function prepare(bench: Bench, input: Input): Promise<Prepared> {
  const { orders = ORDERS, format = 'csv', options = '', rounds = ROUNDS } = input;
  const count = scaled(bench, input.rows);
  const name = `orders.${format}`;
  const path = join(bench.scratch, name);
  const select = firstOrders(orders, count);
  if (format === 'xlsx') await writeWorkbook(bench.database, select, path).then(() => flush(path));
  else await writeRows(bench, select, path, `FORMAT ${format} ${options}`);
  if (input.badRow) await appendFile(path, `${input.badRow}\n`);
  const expected = await Expected.of(bench, orders, count);
  const lakeweir: Round = async (round) => {
    const { project, land } = await createLake(bench, orders, input.settings);
    await link(path, join(land, name));
    const usage = await project.command('ingest', 'orders');
    // An order's number is its place in the file, so this also checks `_seq`.
    if (round === 0) await expected.checkStage(project, '_seq = order_id[5:]::BIGINT + 1');
    await rm(project.folder, { recursive: true });
    return usage;
  };
  return {
    path,
    expected,
    beside: async (peer) => ({
      count,
      unit: 'rows',
      ...(await takeTurns(bench.sides, rounds, { lakeweir, peer })),
      details: { bytes: (await stat(path)).size },
    }),
  };
}

const python = async (packages: string[], name: string, ...args: string[]): Promise<Usage> =>
  measureCommand(await pythonEnvironment(packages), [script(name), ...args]);

export const besideDuckDb =
  (
    input: Input & { readonly format?: 'csv' | 'json' | 'parquet' },
    goal: Pick<CaseResult, 'target' | 'limits'> = { target: NEAR_BARE },
  ): Case =>
  async (bench) => {
    const { path, expected, beside } = await prepare(bench, input);
    const result = await beside(
      expected.bareDuckDb(input.format ?? 'csv', path, input.readOptions, input.peerFilter),
    );
    return { ...result, ...goal, peerName: 'bare DuckDB' };
  };

/** DuckDB reads a workbook only with an extension that it would have to download. */
export const besideFastexcel =
  (rows: number): Case =>
  async (bench) => {
    const { path, expected, beside } = await prepare(bench, { rows, format: 'xlsx' });
    const peer = expected.peer((folder) =>
      python(FASTEXCEL_PACKAGES, 'fastexcel-load.py', path, join(folder, 'out.parquet')),
    );
    return { ...(await beside(peer)), target: NEAR_BARE, peerName: 'fastexcel' };
  };

/** dlt's faster reader counts. As plain Parquet it does less than Lakeweir; as Delta, about the same. */
export const besideDlt =
  (rows: number, format: 'parquet' | 'delta'): Case =>
  async (bench) => {
    const { path, expected, beside } = await prepare(bench, { rows });
    const runs: Record<string, Usage[]> = { pyarrow: [], duckdb: [] };
    const result = await beside(async (round) => {
      for (const [reader, usages] of Object.entries(runs)) {
        const load = (folder: string): Promise<Usage> =>
          python(DLT_PACKAGES, 'dlt-load.py', path, folder, reader, format);
        usages.push(await expected.peer(load, 'lake/orders/*.parquet')(round));
      }
      const [pyarrow, duckdb] = [runs.pyarrow![round]!, runs.duckdb![round]!];
      return pyarrow.seconds < duckdb.seconds ? pyarrow : duckdb;
    });
    const details = {
      pyarrowSeconds: medianOf(runs.pyarrow!)?.seconds,
      duckdbSeconds: medianOf(runs.duckdb!)?.seconds,
    };
    return { ...result, details, target: 2, peerName: `dlt to ${format}` };
  };
