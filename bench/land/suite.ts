import { deepStrictEqual } from 'node:assert';
import { link, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type DuckDb, withDuckDb } from '../../src/duckdb/duckdb.js';
import { sqlString } from '../../src/duckdb/sql-text.js';
import { formatDate } from '../../src/time/iso-time.js';
import { pythonEnvironment } from '../../test/services/python.js';
import { runTool } from '../../test/services/tool.js';
import type { CaseResult, Suite, SuiteOptions } from '../harness/suite.js';
import { measureCommand, type Usage } from '../harness/usage.js';
import { BenchLake } from './bench-lake.js';
import { checksumOf, firstOrders, orders, writeCsv } from './orders.js';

interface Bench extends SuiteOptions {
  readonly database: DuckDb;
}

type Case = (bench: Bench) => Promise<Omit<CaseResult, 'case'>>;

const ROUNDS = 3;
const DLT_PACKAGES = ['dlt[parquet,deltalake,duckdb]'];
const script = (name: string): string => join(import.meta.dirname, name);
const newFolder = ({ scratch }: Bench): Promise<string> => mkdtemp(join(scratch, 'run-'));
const scaled = ({ scale }: Bench, count: number): number => Math.ceil(count * scale);

async function median(rounds: number, run: (round: number) => Promise<Usage>): Promise<Usage> {
  const usages: Usage[] = [];
  for (let round = 0; round < rounds; round++) usages.push(await run(round));
  return usages.sort((one, other) => one.seconds - other.seconds)[rounds >> 1]!;
}

/** One CSV file, and the ways to load it. Each checks the rows that came out. */
async function oneFile(bench: Bench, count: number, rounds: number) {
  const { database } = bench;
  const csv = join(bench.scratch, 'orders.csv');
  await writeCsv(database, firstOrders(count), csv);
  const [expected] = await database.rows(checksumOf(firstOrders(count)));
  const inFolders = (run: (folder: string, isFirst: boolean) => Promise<Usage>): Promise<Usage> =>
    median(rounds, async (round) => {
      const folder = await newFolder(bench);
      return run(folder, round === 0).finally(() => rm(folder, { recursive: true }));
    });
  const peer = (
    command: string,
    args: (folder: string) => string[],
    output: string,
  ): Promise<Usage> =>
    inFolders(async (folder, isFirst) => {
      const usage = await measureCommand(command, args(folder));
      const rows = `FROM read_parquet(${sqlString(join(folder, output))})`;
      if (isFirst) deepStrictEqual(await database.rows(checksumOf(rows)), [expected]);
      return usage;
    });
  return {
    bytes: (await stat(csv)).size,
    lakeweir: () =>
      inFolders(async (folder, isFirst) => {
        const lake = await BenchLake.create(folder);
        await link(csv, join(lake.land, 'orders.csv'));
        const usage = await lake.ingest();
        // An order's number is its line, so this also checks `_seq`.
        const inOrder = 'FROM stage.orders WHERE _seq = order_id[5:]::BIGINT + 1';
        if (isFirst) deepStrictEqual(await lake.query(checksumOf(inOrder)), expected);
        return usage;
      }),
    duckdb: () =>
      peer(
        process.execPath,
        (folder) => [script('bare-duckdb.js'), csv, join(folder, 'out.parquet')],
        'out.parquet',
      ),
    dlt: async (reader: string, format: string) =>
      peer(
        await pythonEnvironment(DLT_PACKAGES),
        (folder) => [script('dlt-load.py'), csv, folder, reader, format],
        'lake/orders/*.parquet',
      ),
  };
}

async function bothSides(
  { sides }: Bench,
  lakeweir: () => Promise<Usage>,
  peer: () => Promise<Usage>,
): Promise<Pick<CaseResult, 'lakeweir' | 'peer'>> {
  return {
    lakeweir: sides.includes('lakeweir') ? await lakeweir() : undefined,
    peer: sides.includes('peer') ? await peer() : undefined,
  };
}

const besideDuckDb =
  (rows: number, rounds: number, goal: Pick<CaseResult, 'target' | 'limits'>): Case =>
  async (bench) => {
    const count = scaled(bench, rows);
    const { lakeweir, duckdb, bytes } = await oneFile(bench, count, rounds);
    const sides = await bothSides(bench, lakeweir, duckdb);
    return { count, unit: 'rows', peerName: 'bare DuckDB', ...goal, ...sides, details: { bytes } };
  };

/** dlt's faster reader counts. As plain Parquet it does less than Lakeweir; as Delta, about the same. */
const besideDlt =
  (format: 'parquet' | 'delta'): Case =>
  async (bench) => {
    const count = scaled(bench, 5_000_000);
    const { lakeweir, dlt } = await oneFile(bench, count, ROUNDS);
    const details: Record<string, number> = {};
    const sides = await bothSides(bench, lakeweir, async () => {
      const [pyarrow, duckdb] = [await dlt('pyarrow', format), await dlt('duckdb', format)];
      Object.assign(details, { pyarrowSeconds: pyarrow.seconds, duckdbSeconds: duckdb.seconds });
      return pyarrow.seconds < duckdb.seconds ? pyarrow : duckdb;
    });
    return { count, unit: 'rows', target: 2, peerName: `dlt to ${format}`, ...sides, details };
  };

/** Of each file's rows, spread over all of Stage, a third are new, changed and unchanged. */
const delta =
  (key: string[]): Case =>
  async (bench) => {
    const staged = scaled(bench, 10_000_000);
    const count = Math.min(1000, staged >> 3);
    const timeDeltas = async (rows: number): Promise<Usage> => {
      const lake = await BenchLake.create(await newFolder(bench), { key });
      await writeCsv(bench.database, firstOrders(rows), join(lake.land, 'all.csv'));
      await lake.ingest();
      const usage = await median(ROUNDS, async (round) => {
        const spread = `i * ${Math.floor(rows / count)} + ${round}`;
        const numbers = `SELECT ${spread} + if(i % 3 = 0, ${rows}, 0) AS n, i FROM range(${count}) t(i)`;
        await writeCsv(
          bench.database,
          orders(numbers, 'i % 3 = 1'),
          join(lake.land, `delta${round}.csv`),
        );
        return lake.ingest('--mode', 'intraday');
      });
      const total = rows + ROUNDS * (count - Math.floor(count / 3));
      deepStrictEqual(await lake.query('SELECT count(*) AS total FROM stage.orders'), { total });
      return usage;
    };
    const sides = await bothSides(
      bench,
      () => timeDeltas(staged),
      () => timeDeltas(count * 8),
    );
    const goal = { target: 0, limits: { seconds: 1 } };
    return {
      count,
      unit: 'rows',
      peerName: 'against a small Stage',
      ...goal,
      ...sides,
      details: { staged },
    };
  };

/** Files of 20 rows beside a tenth as many, whose time is multiplied by ten. */
const smallFiles =
  (isBatchEach: boolean): Case =>
  async (bench) => {
    const tenth = scaled(bench, isBatchEach ? 50 : 500);
    const all = join(bench.scratch, 'orders.csv');
    await writeCsv(bench.database, firstOrders(tenth * 200), all);
    const [header, ...lines] = (await readFile(all, 'utf8')).split(/(?<=\n)/);
    const timeFiles = async (files: number): Promise<Usage> => {
      const lake = await BenchLake.create(await newFolder(bench), { mode: 'intraday' });
      for (let file = 0; file < files; file++) {
        const name = `orders_${isBatchEach ? formatDate(15_000 + file) : file}.csv`;
        await writeFile(
          join(lake.land, name),
          header + lines.slice(file * 20, file * 20 + 20).join(''),
        );
      }
      await runTool('sync', ['--file-system', lake.land]);
      const usage = await lake.ingest();
      const [expected] = await bench.database.rows(checksumOf(firstOrders(files * 20)));
      deepStrictEqual(await lake.query(checksumOf('FROM stage.orders')), expected);
      return usage;
    };
    const sides = await bothSides(
      bench,
      () => timeFiles(tenth * 10),
      async () => {
        const usage = await timeFiles(tenth);
        return { ...usage, seconds: usage.seconds * 10, cpuSeconds: usage.cpuSeconds * 10 };
      },
    );
    return {
      count: tenth * 10,
      unit: 'files',
      target: 0.8,
      peerName: 'ten times a tenth',
      ...sides,
    };
  };

const CASES: Record<string, Case> = {
  duckdb: besideDuckDb(5_000_000, ROUNDS, { target: 0.5 }),
  dlt: besideDlt('parquet'),
  'dlt-delta': besideDlt('delta'),
  memory: besideDuckDb(51_000_000, 1, { target: 0, limits: { residentBytes: 2e9 } }),
  delta: delta(['order_id']),
  'delta-without-key': delta([]),
  'small-files': smallFiles(false),
  'small-batches': smallFiles(true),
};

export const suite: Suite = {
  cases: Object.keys(CASES),
  async *run(options) {
    for (const name of options.cases) {
      const scratch = await mkdtemp(join(options.scratch, `${name}-`));
      const result = await withDuckDb({ timezone: 'UTC', spillFolder: scratch }, (database) =>
        CASES[name]!({ ...options, scratch, database }),
      );
      await rm(scratch, { recursive: true });
      yield { case: name, ...result };
    }
  },
};
