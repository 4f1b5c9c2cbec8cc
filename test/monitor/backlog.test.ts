import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { runWorker } from '../../src/app/worker.js';
import type { Workspace } from '../../src/app/workspace.js';
import { markHeader } from '../../src/events/write-marks.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { partitionOf } from '../../src/log/partitioner.js';
import { systemClock } from '../../src/time/clock.js';
import { EMBEDDED, KAFKA_JSON, Project } from '../support/project.js';
import { drain, PAIRS, pairsWith, produce, rowsOf } from './scenario.js';

const PARTITIONS = 3;
const KEYS_IN_BATCH = 5000;

/** Each key's two writes come together, on partitions that have nothing to do with the key. */
async function produceKeyless(
  workspace: Workspace,
  keys: number,
  noteOn: (partition: number) => string | undefined = () => undefined,
): Promise<void> {
  for (let first = 0; first < keys; first += KEYS_IN_BATCH) {
    const numbers = Array.from({ length: KEYS_IN_BATCH }, (_, at) => first + at);
    const write = (n: number, column: string, partition: number) => ({
      partition,
      value: { k: `key-${n}`, [column]: n, note: noteOn(partition) },
    });
    const writes = numbers.flatMap((n) => [
      write(n, 'a', n % PARTITIONS),
      write(n, 'b', (n + 1) % PARTITIONS),
    ]);
    await produce(workspace, 'writes.t', writes);
    await systemClock.sleep(2);
  }
}

async function expectAllPaired(project: Project, keys: number): Promise<void> {
  const tuples = await rowsOf(project.workspace(), 'tuples.m');
  expect(await rowsOf(project.workspace(), 'expired.m')).toHaveLength(0);
  expect(tuples).toHaveLength(keys);
  expect(
    new Set(tuples.filter(({ k, a, b }) => k === `key-${a}` && a === b).map(({ a }) => a)).size,
  ).toBe(keys);
  expect(await project.json('replay', 'm', '--diff')).toEqual([]);
}

describe.each([EMBEDDED, KAFKA_JSON])('on $log', ({ settings, missing }) => {
  const it = test.skipIf(missing);
  const projectOf = (maxPending: number, more = {}): Project =>
    new Project({ ...settings, ...more, partitions: PARTITIONS, ...pairsWith({ maxPending }) });

  it('a backlog of keyless writes far above maxPending loses no tuple', async () => {
    const project = projectOf(30_000);
    await produceKeyless(project.workspace(), 300_000);
    await drain(project.workspace());
    await expectAllPaired(project, 300_000);
  });

  it('nor does it when the worker restarts on the way, and a replay can start there', async () => {
    const project = projectOf(30_000, { snapshotInterval: '1ms' });
    const workspace = project.workspace();
    await produceKeyless(workspace, 200_000);
    const topics = await workspace.topics();
    const job = { name: topics.qualified('table.t'), partitions: PARTITIONS };
    const offsetOfFirst = async () => (await topics.log.inspect(job, 0)).offset ?? 0;
    for (const offset of [40_000, 100_000, 160_000]) {
      const stop = new AbortController();
      const worker = runWorker(workspace, { stop: stop.signal, drain: false });
      while ((await offsetOfFirst()) < offset) await systemClock.sleep(5);
      stop.abort();
      await worker;
    }
    await drain(workspace);
    await expectAllPaired(project, 200_000);
    expect(await project.json('replay', 'm', '--diff', '--from', '0:120000')).toEqual([]);
  });

  it('nor does it when one partition is much slower to read', async () => {
    const project = projectOf(30_000);
    const long = 'n'.repeat(300);
    await produceKeyless(project.workspace(), 250_000, (partition) =>
      partition === 0 ? long : undefined,
    );
    await drain(project.workspace());
    await expectAllPaired(project, 250_000);
  });
});

test('a replay under columns that make other writes readable loses and repeats none', async () => {
  const project = new Project({ partitions: 2, ...PAIRS });
  const numbers = Array.from({ length: 60_000 }, (_, n) => n);
  const isNew = (n: number): boolean => n % 60 === 0;
  const writes = numbers.map((n) => ({
    value: { k: `k${n}`, a: n, b: n, ...(isNew(n) && { extra: 1 }) },
  }));
  await produce(project.workspace(), 'writes.t', writes);
  await drain(project.workspace());
  const columns = { ...PAIRS.tables.t.columns, extra: 'int' };
  project.file('wider.yaml', stringify({ name: 'wider', ...pairsWith({ columns }) }));
  const replayed = (await project.json('replay', 'm', '--with', 'wider.yaml')).map(({ a }) =>
    Number(a),
  );
  expect(replayed.filter((n) => !isNew(n)).sort((one, other) => one - other)).toEqual(
    numbers.filter((n) => !isNew(n)),
  );
  expect(replayed.some(isNew)).toBe(true);
});

test("a source's write stays ahead of the tick that waited for it", async () => {
  const project = new Project({ partitions: 2, ...pairsWith({ lifetime: '1h' }) });
  const topics = await project.workspace().topics();
  const outbox = new Outbox();
  const lane = outbox.lane(
    await topics.ensure('writes.t'),
    partitionOf(Buffer.from('home'), 0, 4, 2),
  );
  const json = (value: object) => spanOf(Buffer.from(JSON.stringify(value)));
  lane.add(null, json({ k: 'home', a: 1 }));
  for (let count = 0; count < 10_000; count++) lane.add(null, json({ k: 'away' }));
  const origin = { topic: Buffer.from('sensors'), partition: 0, offset: 0 };
  lane.add(null, json({ k: 'home', b: 2 }), markHeader({ kind: 'sourced', ...origin }));
  await topics.log.publish(outbox.take());
  await drain(project.workspace());
  expect(await rowsOf(project.workspace(), 'tuples.m')).toMatchObject([
    { _id: 'm-0-10001', a: 1, b: 2 },
  ]);
});

test('a backlog that the first release forwarded replays as it ran, also after new writes', async () => {
  const project = new Project();
  const archive = join(import.meta.dirname, '../fixtures/v1-forwarded.tgz');
  execFileSync('tar', ['-xzmf', archive, '-C', project.folder]);
  const workspace = project.workspace();
  expect(await project.json('replay', 'm', '--diff')).toEqual([]);
  const before = await rowsOf(workspace, 'tuples.m');
  expect(before).toHaveLength(3);

  await produce(workspace, 'writes.t', [
    ...Array.from({ length: 25_000 }, () => ({ value: { k: 'away' } })),
    { value: { k: 'home', a: 4, b: 4 } },
  ]);
  await drain(workspace);
  expect(await rowsOf(workspace, 'tuples.m')).toMatchObject([...before, { a: 4, b: 4 }]);
  expect(await project.json('replay', 'm', '--diff')).toEqual([]);
});
