import { cpSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { query } from '../../src/app/land-operations.js';
import { readTopic } from '../../src/app/read-topic.js';
import { runWorker } from '../../src/app/worker.js';
import { systemClock } from '../../src/time/clock.js';
import { EXAMPLES } from '../columns/examples.js';
import { csv } from '../land/lake-project.js';
import { drain, PAIRS, pairsWith, produce, textOf } from '../monitor/scenario.js';
import { EMBEDDED, KAFKA_AVRO, KAFKA_JSON } from '../support/project.js';
import { CHAIN, FlowProject } from './flow-project.js';

const STAGED_PAIRS = { ...PAIRS, entities: { pairs: { source: 'tuples.m' } } };
const pair = (n: number): object => ({ k: `k${n}`, a: n, b: -n });
const stageOf = ({ lake }: FlowProject): string => join(lake, 'FDL', 'Stage', 'pairs');
const stagedNumbers = async (project: FlowProject): Promise<unknown[]> =>
  (await project.query('SELECT a FROM stage.pairs ORDER BY _seq')).map(({ a }) => a);

describe.each([EMBEDDED, KAFKA_JSON, KAFKA_AVRO])('on $log', ({ settings, missing }) => {
  test.skipIf(missing)(
    'one drain carries a file through two tables into a local table',
    async () => {
      const localTables = { result: { source: 'final', trigger: 'staged' } };
      const project = new FlowProject({ ...settings, partitions: 2, ...CHAIN, localTables });
      await project.write('first', [
        { sku: 'A', price: 10 },
        { sku: 'B', price: 20 },
      ]);
      project.drop({ 'stock.csv': csv('A1 B2 C3') });
      await project.drain();
      expect(await project.json('view', 'result', '--sort', 'sku')).toMatchObject([
        { sku: 'A', qty: 1, price: 10, _id: expect.stringMatching(/^passed-/) },
        { sku: 'B', qty: 2, price: 20 },
      ]);
      expect(await project.lags()).toEqual([
        'entity stock -> writes.first: 0',
        'entity priced -> writes.second: 0',
        'tuples.has_price -> entity priced: 0',
        'tuples.passed -> entity final: 0',
      ]);
    },
  );

  test.skipIf(missing)('every value stays as it is, into Stage and out again', async () => {
    const types = [...new Set(EXAMPLES.map(([type]) => type))];
    const nameOf = (type: string): string => `c${types.indexOf(type)}`;
    const columns = Object.fromEntries(types.map((type) => [nameOf(type), type]));
    const map = Object.fromEntries(Object.keys(columns).map((name) => [name, name]));
    const project = new FlowProject({
      ...settings,
      tables: { t: { columns }, copy: { columns, sources: [{ entity: 'all', map }] } },
      monitors: { m: { table: 't', watch: [] } },
      entities: { all: { source: 'tuples.m' } },
    });
    const sample = <T>(arbitrary: fc.Arbitrary<T>): Promise<T[]> =>
      fc.sample(arbitrary, { seed: 1, numRuns: 300 });
    const awkward = fc.string({ unit: fc.constantFrom(...'",\r\n\0\\ #a\ufeff') });
    const strings = [
      ...(await sample(awkward)),
      ...(await sample(fc.string({ unit: 'binary' }))),
      '"'.repeat(500_000),
    ];
    const values = [
      ...EXAMPLES.map(([type, , json]) => [type, json]),
      ...['"NaN"', '"Infinity"', '-0', '5e-324'].map((json) => ['double', json]),
      ...(await sample(fc.double({ noNaN: true, noDefaultInfinity: true }))).map((n) => [
        'double',
        JSON.stringify(n),
      ]),
      ...strings.map((text) => ['string', JSON.stringify(text)]),
    ];
    await project.write(
      't',
      values.map(([type, json]) => `{"${nameOf(type!)}":${json}}\n`).join(''),
    );
    await project.drain();
    const printed = (topic: string): Promise<string> => textOf(readTopic(project.opened, topic));
    expect(await printed('writes.copy')).toBe(await printed('writes.t'));
    expect(await project.query('SELECT count(*) AS n FROM "all"')).toEqual([{ n: values.length }]);
    const dates = await textOf(
      query(
        project.opened,
        `SELECT ${nameOf('timestamp')} AS t FROM "all" WHERE t IS NOT NULL ORDER BY _seq`,
      ),
    );
    expect(dates).toBe(
      EXAMPLES.flatMap(([type, , json]) => (type === 'timestamp' ? `{"t":${json}}\n` : [])).join(
        '',
      ),
    );
  });
});

test('a drain ends on a clock that stands still', async () => {
  const project = new FlowProject(CHAIN);
  const workspace = project.workspace({ ...systemClock, now: () => Date.UTC(2026, 2, 4) });
  await project.ingest({ 'stock.csv': csv('A1') });
  await project.write('first', [{ sku: 'A', price: 10 }]);
  await drain(workspace);
  expect(await project.query('SELECT sku, qty, price FROM final')).toEqual([
    { sku: 'A', qty: 1, price: 10 },
  ]);
});

test('expired rows are staged with what they lacked, under the date in the topology’s zone', async () => {
  const entities = { lost: { source: 'expired.m' } };
  const project = new FlowProject({
    timezone: 'Pacific/Auckland',
    ...pairsWith({ maxPending: 1 }),
    entities,
  });
  project.skewMs = Date.UTC(2026, 2, 4, 20) - Date.now();
  await project.write('t', [
    { k: 'x', a: 1 },
    { k: 'y', b: 2 },
  ]);
  await project.drain();
  const [expired] = await project.read('expired.m');
  expect(await project.query('SELECT * EXCLUDE (_staged_at, _seq) FROM lost')).toEqual([
    { ...expired, k: 'x', _missing: '["b"]', as_of_date: '2026-03-05', _file: 'expired.m' },
  ]);
});

test('nothing expires while a row that completes it is staged but not yet published', async () => {
  const first = { ...CHAIN.tables.first, lifetime: '1m' };
  const project = new FlowProject({ tables: { first }, monitors: { m: CHAIN.monitors.has_price } });
  await project.write('first', [
    { sku: 'A', price: 10 },
    { sku: 'B', price: 20 },
  ]);
  await project.drain();
  await project.ingest({ 'stock.csv': csv('A1') });
  project.skewMs += 120_000;
  await project.drain();
  expect(await project.read('tuples.m')).toMatchObject([{ sku: 'A' }]);
  expect(await project.read('expired.m')).toMatchObject([{ sku: 'B' }]);
});

test('a record that cannot be read, or lacks the key, is one dead letter', async () => {
  const project = new FlowProject({
    ...PAIRS,
    entities: { pairs: { source: 'tuples.m', key: ['note'] } },
  });
  await produce(project.opened, `${project.name}.tuples.m`, [{ value: 'not JSON' }]);
  await project.write('t', [{ ...pair(1), note: 'n' }, pair(2), { ...pair(3), note: 'n' }]);
  await project.drain();
  await project.drain();
  expect(await stagedNumbers(project)).toEqual([1, 3]);
  expect(await project.query('SELECT a FROM pairs')).toEqual([{ a: 3 }]);
  expect(await project.read('dead-letters')).toMatchObject([
    { offset: 0, value: 'not JSON' },
    { offset: 2, reason: 'column note is missing' },
  ]);
});

test('a running worker stages by itself, with the offsets in the same commit', async () => {
  const project = new FlowProject(STAGED_PAIRS);
  const stop = new AbortController();
  const worker = runWorker(project.opened, { stop: stop.signal });
  onTestFinished(() => {
    stop.abort();
    return worker;
  });
  await project.write('t', [pair(1), pair(2)]);
  const waiting = { timeout: 20_000, interval: 50 };
  await vi.waitFor(
    async () => expect(await project.lags()).toEqual(['tuples.m -> entity pairs: 2']),
    waiting,
  );
  await vi.waitFor(async () => expect(await stagedNumbers(project)).toEqual([1, 2]), waiting);
  expect(
    readFileSync(join(stageOf(project), '_delta_log', `${'0'.repeat(20)}.json`), 'utf8'),
  ).toContain(`{"txn":{"appId":"embedded:${project.name}.tuples.m/0","version":2}}`);
});

test('small commits are compacted, and the replaced files go after the retention', async () => {
  const project = new FlowProject(STAGED_PAIRS);
  const numbers = Array.from({ length: 17 }, (_, n) => n);
  for (const n of numbers) {
    await project.write('t', [pair(n)]);
    await project.drain();
  }
  project.skewMs += 8 * 86_400_000;
  await project.drain();
  expect(readdirSync(stageOf(project)).filter((name) => name.endsWith('.parquet'))).toHaveLength(2);
  expect(await stagedNumbers(project)).toEqual(numbers);
});

test('a Stage that is moved aside is filled again from the topic', async () => {
  const project = new FlowProject(STAGED_PAIRS);
  await project.write('t', [pair(1), pair(2)]);
  await project.drain();
  renameSync(stageOf(project), `${stageOf(project)}-old`);
  await project.write('t', [pair(3)]);
  await project.drain();
  expect(await stagedNumbers(project)).toEqual([1, 2, 3]);
});

test('a new log is refused beside the old Stage, which would pass over its first records', async () => {
  const old = new FlowProject(STAGED_PAIRS);
  await old.write('t', [pair(1)]);
  await old.drain();

  const project = new FlowProject({ ...PAIRS, name: old.name });
  await project.write('t', [pair(2), pair(3)]);
  await project.drain();
  cpSync(stageOf(old), stageOf(project), { recursive: true });
  project.setFlow({ ...STAGED_PAIRS, name: old.name });
  await expect(project.drain()).rejects.toThrow(`staged from an earlier ${old.name}.tuples.m`);
  expect(await stagedNumbers(project)).toEqual([1]);
});

test('a column that is added to the table is added to Stage, and a changed type is refused', async () => {
  const project = new FlowProject(STAGED_PAIRS);
  const setColumns = (columns: object): void =>
    project.setFlow({
      ...STAGED_PAIRS,
      ...pairsWith({ columns: { ...PAIRS.tables.t.columns, ...columns } }),
    });
  await project.write('t', [pair(1)]);
  await project.drain();
  setColumns({ c: 'int' });
  await project.write('t', [{ ...pair(2), c: 7 }]);
  await project.drain();
  expect(await project.query('SELECT a, c FROM pairs ORDER BY a')).toEqual([
    { a: 1, c: null },
    { a: 2, c: 7 },
  ]);
  setColumns({ c: 'string' });
  expect((await project.run(['validate'])).stderr).toContain(
    "column c is integer in Stage and can't become string",
  );
});

test.skipIf(KAFKA_JSON.missing)(
  'a topology that moves to Kafka keeps its Stage and skips nothing',
  async () => {
    const project = new FlowProject(STAGED_PAIRS);
    await project.write('t', [pair(1), pair(2)]);
    await project.drain();
    project.setFlow({ ...KAFKA_JSON.settings, ...STAGED_PAIRS, ...{ partitions: 1 } });
    await project.write('t', [pair(3)]);
    await project.drain();
    expect(await stagedNumbers(project)).toEqual([1, 2, 3]);
  },
);
