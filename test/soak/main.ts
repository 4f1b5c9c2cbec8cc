/** `npm run soak`: a worker on the embedded log under a steady load. See docs/guarantees.md. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { connect, type RecordStream } from '../../src/index.js';
import { levelProblems, quartersOf, type Sample } from './levels.js';
import { Tally } from './tally.js';

const TOPOLOGY = `
name: soak
logRetention: 1m
snapshotInterval: 20s
tables:
  pairs: {key: [k], columns: {k: string, a: int, b: int}, lifetime: 10s}
monitors:
  paired: {table: pairs, watch: [a, b]}
entities:
  staged: {source: tuples.paired, retention: 1m}
localTables:
  copied: {source: staged, trigger: staged}
`;
const CLI = resolve(import.meta.dirname, '../../dist/cli/main.js');
/** V8 otherwise grows and shrinks its young generation by 25 MiB, which would hide or mimic a leak. */
const FULL_YOUNG_GENERATION = '--min-semi-space-size=16';
const KEYS_APART = 2000;
/** Every key's number has seven digits. A change of width would take the log up a step. */
const FIRST_NUMBER = 1_000_000;
const SAMPLE_MS = 10_000;
const STALL = { everyMs: 50_000, forMs: 25_000 };
const SETTLE_MS = 90_000;
const completes = (key: number): boolean => key % 10 !== 0;
const writeOf = (key: number, column: string): object => ({
  k: `k${FIRST_NUMBER + key}`,
  [column]: FIRST_NUMBER + key,
});

const { values } = parseArgs({
  options: {
    minutes: { type: 'string', default: '30' },
    rate: { type: 'string', default: '2000' },
  },
});
const folder = mkdtempSync(join(tmpdir(), 'lakeweir-soak-'));
const data = join(folder, '.lakeweir');
const topology = join(folder, 'lakeweir.yaml');
writeFileSync(topology, TOPOLOGY);
const worker = spawn(process.execPath, [FULL_YOUNG_GENERATION, CLI, 'run', '--log-level', 'warn'], {
  cwd: folder,
  stdio: ['ignore', 'inherit', 'inherit'],
});
const workerEnd = once(worker, 'exit');
process.on('exit', () => {
  worker.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const lakeweir = await connect({ topology, data });
const seen = { a: new Tally('writes of a'), b: new Tally('writes of b') };
const tuples = new Tally('tuples');
const startMs = Date.now();
const endMs = startMs + Number(values.minutes) * 60_000;
const sent = { keys: 0, writes: 0, pairs: 0 };

async function produce(): Promise<void> {
  const writer = await lakeweir.writer('pairs');
  const second = (key: number): object[] => {
    if (key < 0 || !completes(key)) return [];
    sent.pairs++;
    return [writeOf(key, 'b')];
  };
  while (Date.now() < endMs) {
    const due = ((Date.now() - startMs) / 1000) * Number(values.rate);
    const writes: object[] = [];
    for (; sent.writes + writes.length < due; sent.keys++)
      writes.push(writeOf(sent.keys, 'a'), ...second(sent.keys - KEYS_APART));
    sent.writes += await writer.writeAll(writes);
    await sleep(100);
  }
  const rest = Array.from({ length: KEYS_APART }, (_, at) => second(sent.keys - KEYS_APART + at));
  sent.writes += await writer.writeAll(rest.flat());
}

async function consume(
  stream: RecordStream<Readonly<Record<string, unknown>>>,
  afterBatch: () => Promise<unknown>,
): Promise<void> {
  for await (const rows of stream.batches()) {
    for (const row of rows) {
      for (const column of ['a', 'b'] as const) {
        if (row[column] === null) continue;
        if (row.k !== `k${row[column]}`) throw new Error(`A wrong row: ${JSON.stringify(row)}`);
        seen[column].add((row[column] as number) - FIRST_NUMBER);
      }
      if (!('_reason' in row)) tuples.add((row.a as number) - FIRST_NUMBER);
    }
    await afterBatch();
  }
}

/** For half of the time, the consumer takes nothing. */
const stall = (): Promise<void> =>
  sleep(Math.max(0, STALL.forMs - ((Date.now() - startMs) % STALL.everyMs)));

function sizeOf(path: string): number {
  // A file may be removed between the listing and the look.
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return readdirSync(path).reduce((sum, name) => sum + sizeOf(join(path, name)), 0);
}

const mebibytes = (bytes: number): number => Math.round(bytes / 2 ** 17) / 8;
const residentMiB = (pid: number): number =>
  mebibytes(1024 * Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])));

async function sample(): Promise<Sample[]> {
  const samples: Sample[] = [];
  while (Date.now() + SAMPLE_MS <= endMs) {
    await sleep(SAMPLE_MS);
    const logBytes = sizeOf(join(data, 'log'));
    const walBytes = sizeOf(join(data, 'log', 'log.db-wal'));
    samples.push({
      seconds: Math.round((Date.now() - startMs) / 1000),
      workerMiB: residentMiB(worker.pid!),
      clientMiB: residentMiB(process.pid),
      logMiB: mebibytes(logBytes - walBytes),
      walMiB: mebibytes(walBytes),
      rowsMiB: mebibytes(sizeOf(data) - logBytes),
      behind: sent.pairs - tuples.total,
    });
    console.log(JSON.stringify(samples.at(-1)));
  }
  return samples;
}

function copiedRows(): Tally {
  const rows = new Tally('rows of the local table');
  const database = new DatabaseSync(join(data, 'local.db'), { readOnly: true });
  for (const { a } of database.prepare('SELECT a FROM copied').iterate())
    rows.add((a as number) - FIRST_NUMBER);
  database.close();
  return rows;
}

const done = new AbortController();
const options = { group: 'soak', signal: done.signal };
const consuming = Promise.all([
  consume(lakeweir.tuples('paired', options), stall),
  consume(lakeweir.expired('paired', options), async () => {}),
]);
const [samples] = await Promise.all([sample(), produce()]);
while (seen.a.total + seen.b.total < sent.writes && Date.now() < endMs + SETTLE_MS)
  await sleep(500);
worker.kill('SIGTERM');
const [code] = await workerEnd;
execFileSync(process.execPath, [CLI, 'run', '--drain', '--log-level', 'warn'], { cwd: folder });
done.abort();
await consuming;
await lakeweir.close();

const problems = [
  ...(code === 0 ? [] : [`The worker exited with ${code}`]),
  ...seen.a.problems(sent.keys),
  ...seen.b.problems(sent.keys, (key) => Number(completes(key))),
  // A pause of the whole machine may put a key's writes further apart than their lifetime.
  ...(tuples.total >= 0.95 * sent.pairs ? [] : [`Only ${tuples.total} of ${sent.pairs} pairs met`]),
  ...copiedRows().problems(sent.keys, (key) => tuples.countOf(key)),
  ...levelProblems(samples),
];
console.log(`${sent.writes} writes, ${tuples.total} tuples. Medians by quarter:`);
for (const figure of ['workerMiB', 'clientMiB', 'logMiB', 'walMiB', 'rowsMiB'] as const)
  console.log(`  ${figure}: ${quartersOf(samples, figure).join(', ')}`);
console.log(problems.length > 0 ? problems.join('\n') : 'Every write is accounted for.');
process.exit(problems.length > 0 ? 1 : 0);
