import { createWriteStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { stringify } from 'yaml';
import { Workspace } from '../../src/app/workspace.js';
import { createLogger } from '../../src/diagnostics/logger.js';
import { awaitProgress } from '../../src/log/run-job.js';
import { loadTopology } from '../../src/topology/load-topology.js';
import { freePort, LOOPBACK } from '../../test/services/ports.js';
import { runTool } from '../../test/services/tool.js';
import { Background } from '../harness/background.js';
import { lakeweirArgs } from '../harness/lakeweir.js';
import { columnsFor, writeOrders } from '../populate/orders.js';

const BLOCK_KEYS = 10_000;

const TOPOLOGY = {
  name: 'plant',
  tables: {
    press: { key: ['id'], columns: { id: 'string', a: 'double', b: 'double' }, maxPending: 1e8 },
  },
  monitors: { ready: { table: 'press', watch: ['a', 'b'] } },
  entities: { orders: { key: ['order_id'], columns: columnsFor('rising') } },
  localTables: { orders_local: { source: 'orders' } },
};

function* writeLines(prefix: string, keys: number, columns: readonly string[]): Generator<string> {
  for (let first = 0; first < keys; first += BLOCK_KEYS) {
    const block = Array.from({ length: Math.min(BLOCK_KEYS, keys - first) }, (_, at) => first + at);
    for (const column of columns)
      yield block
        .map((key) => `{"id":"${prefix}${key}","${column}":${(key % 9973) / 10}}\n`)
        .join('');
  }
}

/** A topology with a monitor, an entity and a local table, in a folder of its own. */
export class Plant {
  readonly #folder: string;

  private constructor(folder: string) {
    this.#folder = folder;
  }

  static async create(folder: string, pendingKeys: number, rows: number): Promise<Plant> {
    const plant = new Plant(folder);
    await mkdir(folder);
    await writeFile(join(folder, 'lakeweir.yaml'), stringify(TOPOLOGY));
    await plant.command('write', 'press', await plant.writesFile('waits', pendingKeys, ['a']));
    await plant.command(
      'ingest',
      'orders',
      (await writeOrders(join(folder, 'orders'), 'rising', rows)).parquet,
    );
    await plant.command('populate', 'orders_local');
    await plant.command('run', '--drain');
    return plant;
  }

  async writesFile(prefix: string, keys: number, columns: readonly string[]): Promise<string> {
    const path = join(this.#folder, `${prefix}.jsonl`);
    await pipeline(writeLines(prefix, keys, columns), createWriteStream(path));
    return path;
  }

  command(...args: string[]): Promise<string> {
    return runTool(process.execPath, this.#args(...args));
  }

  /** Runs a worker, which is ready, for as long as the work lasts. */
  async serve<Result>(work: (url: string, pid: number) => Promise<Result>): Promise<Result> {
    const port = await freePort();
    const url = `http://${LOOPBACK}:${port}`;
    const args = this.#args('run', '--port', String(port));
    const worker = new Background({ name: 'Lakeweir', command: process.execPath, args });
    const isReady = (): Promise<boolean> =>
      fetch(`${url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      );
    try {
      while (!(await worker.during(isReady()))) await setTimeout(100);
      return await worker.during(work(url, worker.child.pid!));
    } finally {
      await worker.end();
    }
  }

  /** Resolves once the worker has committed every write. It asks the log, not the server. */
  async caughtUp(): Promise<void> {
    const workspace = new Workspace({
      topology: loadTopology(join(this.#folder, 'lakeweir.yaml')),
      dataFolder: join(this.#folder, 'data'),
      logger: createLogger('silent'),
    });
    const writes = await (await workspace.topics()).ensure('writes.press');
    await awaitProgress(
      await workspace.jobSettings(),
      'plant.table.press',
      writes,
      new AbortController().signal,
    );
    await workspace.close();
  }

  #args(...args: string[]): string[] {
    const [topology, data] = [join(this.#folder, 'lakeweir.yaml'), join(this.#folder, 'data')];
    return lakeweirArgs('--topology', topology, '--data', data, ...args);
  }
}
