/** `npm run chaos`: three brokers and three workers under load and faults. See docs/guarantees.md. */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { stringify } from 'yaml';
import { startKafkaCluster } from '../services/kafka.js';
import { freshDatabase, startPostgres } from '../services/postgres.js';
import { pythonEnvironment } from '../services/python.js';
import { startRegistry } from '../services/registry.js';
import { runTool } from '../services/tool.js';
import { Chance } from '../support/chance.js';
import { SESSION_MS, strikeFaults, until } from './faults.js';
import { EAGER_ELECTIONS, Leaders } from './leaders.js';
import { Passage } from './passage.js';
import { CLI, Worker } from './worker.js';

const PARTITIONS = 3;
const LIFETIME_MS = 12_000;

const { values } = parseArgs({
  options: {
    faults: { type: 'string', default: '200' },
    seed: { type: 'string', default: '1' },
    /** The run fails when it takes longer. */
    minutes: { type: 'string', default: '30' },
    'without-transactions': { type: 'boolean', default: false },
  },
});
const seed = Number(values.seed);
const name = `chaos${randomUUID().slice(0, 8)}`;
const folder = mkdtempSync(join(tmpdir(), 'lakeweir-chaos-'));
const lake = join(folder, '.lakeweir', 'lake');
const here = (file: string): string => join(import.meta.dirname, file);
const startMs = Date.now();
const report = (text: string): void =>
  console.log(`${((Date.now() - startMs) / 1000).toFixed(1).padStart(7)} s  ${text}`);

function fail(problems: readonly string[]): never {
  console.error(`${problems.join('\n')}\nSeed ${seed} failed. The workers' logs are in ${folder}.`);
  process.exit(1);
}
setTimeout(() => fail(['The time is up.']), Number(values.minutes) * 60_000);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => fail(['Interrupted.']));

const python = await pythonEnvironment(['confluent-kafka', 'fastavro', 'psycopg[binary]']);
const cluster = await startKafkaCluster({ brokers: 3, settings: EAGER_ELECTIONS });
const [registry, postgres] = await Promise.all([startRegistry(), startPostgres()]);
const database = await freshDatabase(postgres.url);
const passages = {
  registry: await Passage.to(registry.url),
  database: await Passage.to(database.url),
};
const copyOf = (source: string): object => ({
  source,
  database: passages.database.url,
  keep: 'history',
  trigger: 'staged',
});
const topology = {
  name,
  kafka: {
    brokers: cluster.brokers,
    schemaRegistry: passages.registry.url,
    sessionTimeout: `${SESSION_MS}ms`,
  },
  partitions: PARTITIONS,
  tables: {
    pairs: {
      key: ['k'],
      columns: { k: 'string', a: 'int', b: 'int' },
      lifetime: `${LIFETIME_MS}ms`,
    },
  },
  monitors: { paired: { table: 'pairs', watch: ['a', 'b'] } },
  entities: {
    met: { source: 'tuples.paired' },
    missed: { source: 'expired.paired' },
    // Without delta processing, a file that is loaded twice shows.
    orders: {
      ...{ mode: 'intraday', delta: false, settle: '200ms', maxBadRows: 1000 },
      columns: { id: 'int', amount: 'int' },
    },
  },
  localTables: {
    met_rows: copyOf('met'),
    missed_rows: copyOf('missed'),
    order_rows: copyOf('orders'),
  },
};
writeFileSync(join(folder, 'lakeweir.yaml'), stringify(topology));
const land = join(lake, 'SDL', 'Land', 'orders');
mkdirSync(land, { recursive: true });
report('The servers are up');

// The preload patches classes that the bundle does not export, so those workers run the sources.
const program = values['without-transactions']
  ? [
      ...['--import', import.meta.resolve('tsx'), '--import', here('without-transactions.js')],
      here('../../src/cli/main.ts'),
    ]
  : [CLI];
const workers = [1, 2, 3].map((number) => new Worker(`worker-${number}`, folder, program));
process.on('exit', () => {
  for (const worker of workers) worker.signal('SIGKILL');
});
await until(() => workers.every((worker) => worker.isServing));

const job = { name, seed, folder, brokers: cluster.brokers.join(), registry: registry.url };
const loadJob = JSON.stringify({ ...job, land, partitions: PARTITIONS });
const load = spawn(python, ['-B', here('load.py'), loadJob], {
  stdio: ['pipe', 'pipe', 'inherit'],
});
load.on('exit', (code) => code === 0 || fail(['The load failed.']));
process.on('exit', () => load.kill('SIGKILL'));
const answers = createInterface(load.stdout)[Symbol.asyncIterator]();
const abortTransaction = async (): Promise<void> => {
  load.stdin.write('abort\n');
  await answers.next();
};

const leaders = new Leaders(cluster.brokers);
const victims = { cluster, leaders, workers, abortTransaction, ...passages };
const faults = await strikeFaults(victims, new Chance(seed), Number(values.faults), report);
load.stdin.end();
const sent = JSON.parse((await answers.next()).value!);
report(`The faults are over: ${JSON.stringify(faults)}`);

// The workers that lived through the faults must recover by themselves, and expire what is left.
await sleep(LIFETIME_MS);
await until(async () => {
  const status = await runTool(process.execPath, [CLI, 'status', '--json'], { cwd: folder });
  return !/"(lag|pending|newRecords)": ?[1-9]\d/.test(status);
});
await Promise.all(workers.map((worker) => worker.stop('SIGTERM')));
await runTool(process.execPath, [CLI, 'run', '--drain'], { cwd: folder });
report('All input is processed');

const checkJob = {
  ...{ ...job, ...sent, database: database.url },
  ...{ ingested: join(lake, 'SDL', 'Ingested'), closeMs: LIFETIME_MS / 3 },
};
const verdict = JSON.parse(
  await runTool(python, ['-B', here('check.py'), JSON.stringify(checkJob)]),
);
for (const [what, count] of Object.entries(verdict.counted)) report(`${count} ${what}`);
await database.drop();
await Promise.all([cluster.stop(), registry.stop(), postgres.stop()]);

const problems = [...verdict.problems, ...workers.flatMap((worker) => worker.problems)];
if (problems.length > 0) fail(problems);
rmSync(folder, { recursive: true });
report('Nothing was lost, and nothing was repeated.');
process.exit(0);
