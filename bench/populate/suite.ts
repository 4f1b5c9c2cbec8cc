import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pythonEnvironment } from '../../test/services/python.js';
import { flagsFrom } from '../harness/lakeweir.js';
import { type Round, takeTurns } from '../harness/sides.js';
import type { CaseResult, Suite, SuiteOptions } from '../harness/suite.js';
import { measureCommand, type Usage } from '../harness/usage.js';
import { type BenchDatabase, type Engine, type Server, withServer } from './databases.js';
import { CHECKSUM, type KeyKind, type Orders, writeOrders } from './orders.js';
import { OrdersProject } from './orders-project.js';

const ROWS = 5_000_000;
const NEW_ROWS = 1000;
const MERGED_ROWS = 2_000_000;
const CLEARED_ROWS = 1_000_000;
const ROUNDS = 3;
const NEAR_LOADER = 1 / 1.1;
const LIMITS = { residentBytes: 1e9 };
const DLT_SCRIPT = join(import.meta.dirname, 'load_with_dlt.py');
const DLT_PACKAGES = [
  'dlt[postgres,sqlalchemy,parquet]',
  'adbc-driver-postgresql',
  'adbc-driver-sqlite',
];

interface Bench extends SuiteOptions {
  readonly server: Server;
}

type Case = (bench: Bench) => Promise<Omit<CaseResult, 'case' | 'unit'>>;
type Load = (database: BenchDatabase) => Promise<Usage>;

/** A run in a new database, whose table must then hold just these orders. */
const leaving =
  ({ server }: Bench, orders: Orders, load: Load): Round =>
  (round) =>
    server.withDatabase(async (database) => {
      const usage = await load(database);
      const checksum = round === 0 ? await database.query(`${CHECKSUM} orders`) : orders.checksum;
      if (checksum === orders.checksum) return usage;
      throw new Error(`The table gives ${checksum}, and its source ${orders.checksum}.`);
    });

/** Every side fills an empty database, and starts from the file that suits it best. */
async function firstLoad(
  bench: Bench,
  key: KeyKind,
  rounds: number,
  peer: (database: BenchDatabase, orders: Orders) => Promise<Usage>,
): Promise<Pick<CaseResult, 'count' | 'limits' | 'lakeweir' | 'peer'>> {
  const { scratch, scale, sides } = bench;
  const orders = await writeOrders(join(scratch, 'orders'), key, Math.ceil(ROWS * scale));
  const project = await OrdersProject.create(scratch, orders);
  const usages = await takeTurns(sides, rounds, {
    lakeweir: leaving(bench, orders, async (database) => {
      await project.use(database);
      return project.populate(orders);
    }),
    peer: leaving(bench, orders, (database) => peer(database, orders)),
  });
  return { count: orders.count, limits: LIMITS, ...usages };
}

const besideLoader =
  (key: KeyKind): Case =>
  async (bench) => ({
    ...(await firstLoad(bench, key, ROUNDS, (database, orders) => database.bulkLoad(orders))),
    target: NEAR_LOADER,
    peerName: bench.server.loader,
  });

/** The ceiling: PostgreSQL loads a file in its own binary format, which only it writes. */
const besideBinaryCopy: Case = async (bench) => ({
  ...(await firstLoad(bench, 'rising', ROUNDS, (database, orders) => database.binaryLoad!(orders))),
  target: NEAR_LOADER,
  peerName: 'psql \\copy, binary',
});

/** A table gets as many rows again, of which half replace rows that it has. */
const merge =
  (key: KeyKind): Case =>
  async (bench) => {
    const { scratch, scale, sides, server } = bench;
    const half = Math.ceil((MERGED_ROWS * scale) / 2);
    const held = await writeOrders(join(scratch, 'held'), key, 2 * half);
    const changes = await writeOrders(join(scratch, 'changes'), key, 2 * half, half, half);
    const merged = await writeOrders(join(scratch, 'merged'), key, 3 * half, 0, half);
    const usages = await takeTurns(sides, ROUNDS, {
      lakeweir: leaving(bench, merged, async (database) => {
        const project = await OrdersProject.create(scratch, held);
        await project.use(database);
        await project.populate(held);
        await project.ingest(changes);
        await database.settle();
        return project.populate(changes);
      }),
      peer: leaving(bench, merged, (database) => database.bulkMerge(held, changes)),
    });
    return {
      count: changes.count,
      target: NEAR_LOADER,
      limits: LIMITS,
      peerName: server.loader,
      ...usages,
    };
  };

const besideDlt: Case = async (bench) => ({
  ...(await firstLoad(bench, 'rising', 1, async ({ url }, { parquet }) => {
    const format = flagsFrom('LAKEWEIR_BENCH_DLT_FORMAT');
    const args = [DLT_SCRIPT, parquet, url, join(bench.scratch, 'dlt'), ...format];
    return measureCommand(await pythonEnvironment(DLT_PACKAGES), args);
  })),
  target: 2,
  peerName: 'dlt',
});

/** Each round stages new rows, and times their populate into a table that began with `heldRows`. */
function increments({ scratch }: Bench, database: BenchDatabase, heldRows: number): Round {
  let project: OrdersProject;
  return async (round) => {
    if (round === 0) {
      const held = await writeOrders(join(scratch, 'held'), 'rising', heldRows);
      project = await OrdersProject.create(scratch, held);
      await project.use(database);
      await project.populate(held);
    }
    const first = heldRows + round * NEW_ROWS;
    const added = await writeOrders(join(scratch, `new_${round}`), 'rising', NEW_ROWS, first);
    await project.ingest(added);
    return project.populate(added);
  };
}

const increment: Case = (bench) =>
  bench.server.withDatabase((large) =>
    bench.server.withDatabase(async (small) => {
      const heldRows = Math.ceil(2 * ROWS * bench.scale);
      const usages = await takeTurns(bench.sides, ROUNDS, {
        lakeweir: increments(bench, large, heldRows),
        peer: increments(bench, small, NEW_ROWS),
      });
      const goal = { target: 0, limits: { seconds: 1 }, peerName: 'into a small table' };
      return { count: NEW_ROWS, ...goal, ...usages, details: { heldRows } };
    }),
  );

/** The second of two equal populates is undone, beside the database deleting that run's rows. */
const clear: Case = async (bench) => {
  const { scratch, scale, sides } = bench;
  const count = Math.ceil(CLEARED_ROWS * scale);
  const kept = await writeOrders(join(scratch, 'kept'), 'rising', count);
  const undone = await writeOrders(join(scratch, 'undone'), 'rising', count, count);
  const undoing = (
    undo: (database: BenchDatabase, project: OrdersProject, after: string) => Promise<Usage>,
  ): Round =>
    leaving(bench, kept, async (database) => {
      const project = await OrdersProject.create(scratch, kept);
      await project.use(database);
      await project.populate(kept);
      const after = new Date().toISOString();
      await project.ingest(undone);
      await project.populate(undone);
      return undo(database, project, after);
    });
  const usages = await takeTurns(sides, ROUNDS, {
    lakeweir: undoing((_, project, after) => project.clear(after)),
    peer: undoing((database, _, after) =>
      database.time(`DELETE FROM orders WHERE _inserted_at > '${after}'`),
    ),
  });
  return { count, target: NEAR_LOADER, limits: LIMITS, peerName: 'a bare DELETE', ...usages };
};

const KINDS: Record<string, Case> = {
  '': besideLoader('rising'),
  '-random-key': besideLoader('random'),
  '-merge': merge('rising'),
  '-merge-random-key': merge('random'),
  '-dlt': besideDlt,
  '-increment': increment,
  '-clear': clear,
};

const CASES = new Map<string, [Engine, Case]>(
  (['sqlite', 'postgres'] as const).flatMap((engine) =>
    Object.entries(KINDS).map(([suffix, run]) => [engine + suffix, [engine, run]] as const),
  ),
);
CASES.set('postgres-binary', ['postgres', besideBinaryCopy]);

export const suite: Suite = {
  cases: [...CASES.keys()],
  async *run(options) {
    for (const name of options.cases) {
      const [engine, run] = CASES.get(name)!;
      const scratch = await mkdtemp(join(options.scratch, name));
      const result = await withServer(engine, scratch, (server) =>
        run({ ...options, scratch, server }),
      );
      await rm(scratch, { recursive: true });
      yield { case: name, unit: 'rows', ...result };
    }
  },
};
