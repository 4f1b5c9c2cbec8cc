import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runWorker } from '../../src/app/worker.js';
import type { Workspace } from '../../src/app/workspace.js';
import { systemClock } from '../../src/time/clock.js';
import { EMBEDDED, KAFKA_JSON, Project } from '../support/project.js';
import { drain, pairsWith, produce, rowsOf } from './scenario.js';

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
