import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { pythonEnvironment } from '../../test/services/python.js';
import { flagsFrom, lakeweirArgs } from '../harness/lakeweir.js';
import type { CaseResult, Suite, SuiteOptions } from '../harness/suite.js';
import { measureCommand, type Usage } from '../harness/usage.js';
import { type BenchDatabase, type Engine, LOADERS, withDatabase } from './databases.js';
import { CHECKSUM, columnsFor, type KeyKind, type Orders, writeOrders } from './orders.js';

const ROWS = 5_000_000;
const NEW_ROWS = 1000;
const MEMORY_LIMIT_BYTES = 1e9;
const DLT_SCRIPT = fileURLToPath(new URL('load_with_dlt.py', import.meta.url));
const DLT_PACKAGES = [
  'dlt[postgres,sqlalchemy,parquet]',
  'adbc-driver-postgresql',
  'adbc-driver-sqlite',
];

type Measured = Omit<CaseResult, 'case' | 'unit'>;

/** A topology with one entity and one local table, both named `orders`. */
class OrdersProject {
  readonly #folder: string;

  private constructor(folder: string) {
    this.#folder = folder;
  }

  static async create(
    folder: string,
    database: BenchDatabase,
    orders: Orders,
  ): Promise<OrdersProject> {
    const entity = { mode: 'intraday', key: ['order_id'], columns: columnsFor(orders.key) };
    const localTables = { orders: { source: 'orders', database: database.url } };
    const project = new OrdersProject(join(folder, 'project'));
    await mkdir(project.#folder);
    const topology = stringify({ name: 'bench', entities: { orders: entity }, localTables });
    await writeFile(join(project.#folder, 'lakeweir.yaml'), topology);
    await project.ingest(orders);
    return project;
  }

  ingest(orders: Orders): Promise<Usage> {
    return this.#run('ingest', 'orders', orders.parquet);
  }

  async populate({ count }: Orders): Promise<Usage> {
    const usage = await this.#run('populate', 'orders', '--json');
    if (JSON.parse(usage.stdout).inserted === count) return usage;
    throw new Error(`populate should have inserted ${count} rows: ${usage.stdout}`);
  }

  #run(...args: string[]): ReturnType<typeof measureCommand> {
    return measureCommand(process.execPath, lakeweirArgs(...args), { cwd: this.#folder });
  }
}

async function loadWithDlt(folder: string, { url }: BenchDatabase, orders: Orders): Promise<Usage> {
  const args = [
    orders.parquet,
    url,
    join(folder, 'dlt'),
    ...flagsFrom('LAKEWEIR_BENCH_DLT_FORMAT'),
  ];
  return measureCommand(await pythonEnvironment(DLT_PACKAGES), [DLT_SCRIPT, ...args]);
}

/** Every side fills an empty database, and starts from the file that suits it best. */
async function firstLoad(
  { scale, sides, scratch }: SuiteOptions,
  engine: Engine,
  key: KeyKind,
  isAgainstDlt: boolean,
): Promise<Measured> {
  const orders = await writeOrders(join(scratch, 'orders'), key, Math.ceil(ROWS * scale));
  const checked = (load: (database: BenchDatabase) => Promise<Usage>): Promise<Usage> =>
    withDatabase(engine, scratch, async (database) => {
      const usage = await load(database);
      const checksum = await database.query(`${CHECKSUM} orders`);
      if (checksum === orders.checksum) return usage;
      throw new Error(`The table gives ${checksum}, and its source ${orders.checksum}.`);
    });
  const lakeweir = sides.includes('lakeweir')
    ? await checked(async (database) =>
        (await OrdersProject.create(scratch, database, orders)).populate(orders),
      )
    : undefined;
  const peer = sides.includes('peer')
    ? await checked((database) =>
        isAgainstDlt ? loadWithDlt(scratch, database, orders) : database.bulkLoad(orders),
      )
    : undefined;
  return {
    count: orders.count,
    target: isAgainstDlt ? 2 : 1 / 1.25,
    peerName: isAgainstDlt ? 'dlt' : LOADERS[engine],
    lakeweir,
    peer,
    details: { underOneGigabyte: lakeweir && lakeweir.peakResidentBytes < MEMORY_LIMIT_BYTES },
  };
}

/** The median of five runs of the whole command. Its goal is a time, so it has no peer. */
async function increment({ scale, scratch }: SuiteOptions, engine: Engine): Promise<Measured> {
  const held = await writeOrders(join(scratch, 'orders'), 'rising', Math.ceil(2 * ROWS * scale));
  return withDatabase(engine, scratch, async (database) => {
    const project = await OrdersProject.create(scratch, database, held);
    const { peakResidentBytes: firstLoadPeakBytes } = await project.populate(held);
    const runs: Usage[] = [];
    for (const round of ['a', 'b', 'c', 'd', 'e']) {
      const first = held.count + runs.length * NEW_ROWS;
      const added = await writeOrders(join(scratch, `new_${round}`), 'rising', NEW_ROWS, first);
      await project.ingest(added);
      runs.push(await project.populate(added));
    }
    const lakeweir = runs.sort((a, b) => a.seconds - b.seconds)[2]!;
    const details = {
      heldRows: held.count,
      underOneSecond: lakeweir.seconds < 1,
      firstLoadPeakBytes,
    };
    return { count: NEW_ROWS, target: 1, peerName: 'none', lakeweir, details };
  });
}

const CASES = new Map(
  (['sqlite', 'postgres'] as const).flatMap(
    (engine): [string, (options: SuiteOptions) => Promise<Measured>][] => [
      [engine, (options) => firstLoad(options, engine, 'rising', false)],
      [`${engine}-random-key`, (options) => firstLoad(options, engine, 'random', false)],
      [`${engine}-dlt`, (options) => firstLoad(options, engine, 'rising', true)],
      [`${engine}-increment`, (options) => increment(options, engine)],
    ],
  ),
);

export const suite: Suite = {
  cases: [...CASES.keys()],
  async *run(options) {
    for (const name of options.cases) {
      const scratch = await mkdtemp(join(options.scratch, name));
      yield { case: name, unit: 'rows', ...(await CASES.get(name)!({ ...options, scratch })) };
      await rm(scratch, { recursive: true });
    }
  },
};
