import { describe, expect, onTestFinished, test } from 'vitest';
import { listPending, monitorFeature } from '../../src/app/monitor-feature.js';
import { runWorker } from '../../src/app/worker.js';
import { partitionOf } from '../../src/log/partitioner.js';
import { systemClock } from '../../src/time/clock.js';
import { EMBEDDED, KAFKA_AVRO, KAFKA_JSON, Project, parseLines } from '../support/project.js';
import { drain, PAIRS, pairsWith, plain, produce, rowsOf, textOf } from './scenario.js';

const homeOf = (key: string): number => partitionOf(Buffer.from(key), 0, key.length, 3);
const awayFrom = (key: string): number => (homeOf(key) + 1) % 3;

describe.each([EMBEDDED, KAFKA_JSON, KAFKA_AVRO])('on $log', ({ settings, missing }) => {
  const it = test.skipIf(missing);
  const projectOf = (topology: object): Project =>
    new Project({ ...settings, partitions: 3, ...topology });

  it('a bad record is a dead letter with its reason, and the next is processed', async () => {
    const workspace = projectOf(PAIRS).workspace();
    const bad: [value: string | Buffer | null, reason: RegExp][] = [
      ['{"k":"x","a":', /not a JSON object/],
      [
        Buffer.from([0, 0x7f, 0, 0, 1, 2]),
        /schema id 2130706433 is not in the registry|sets no kafka.schemaRegistry/,
      ],
      [null, /tombstone/],
      ['{"k":"x","a":"one"}', /column a: the string "one" is not an int/],
      ['{"a":1}', /column k is missing/],
      ['{"k":"x","c":1}', /there is no column "c"/],
      [`{"k":"x","note":"${'n'.repeat(4_000_000)}"}`, /over the limit of 1 MiB/],
    ];
    await produce(workspace, 'writes.t', [
      ...bad.map(([value]) => ({ key: 'key', value })),
      { value: { k: 'x', a: 1, b: 2 } },
    ]);
    await drain(workspace);

    const letters = await rowsOf(workspace, 'dead-letters');
    expect(letters).toMatchObject(
      bad.map(([, reason], offset) => ({
        offset,
        partition: 0,
        reason: expect.stringMatching(reason),
      })),
    );
    expect(letters[0]).toMatchObject({
      key: 'key',
      value: '{"k":"x","a":',
      encoding: 'utf8',
      truncated: false,
    });
    expect(letters[1]).toMatchObject({ value: 'AH8AAAEC', encoding: 'base64' });
    expect(letters[6]!.truncated).toBe(true);
    expect(plain(await rowsOf(workspace, 'tuples.m'))).toEqual([{ k: 'x', a: 1, b: 2 }]);
  });

  it('a tuple too large for its topic is a dead letter, and blocks nothing', async () => {
    const names = Array.from({ length: 9 }, (_, index) => `c${index}`);
    const columns = Object.fromEntries(names.map((name) => [name, 'string']));
    const workspace = projectOf({
      tables: { t: { columns } },
      monitors: { m: { table: 't', watch: names } },
    }).workspace();
    const writesOf = (text: string) => names.map((name) => ({ value: { [name]: text } }));
    await produce(workspace, 'writes.t', [
      ...writesOf('x'.repeat(1_000_000)),
      ...writesOf('small'),
    ]);
    await drain(workspace);
    expect(await rowsOf(workspace, 'dead-letters')).toMatchObject([
      { _id: 'm-0-8', reason: expect.stringContaining('more than') },
    ]);
    expect(await rowsOf(workspace, 'tuples.m')).toMatchObject([{ c8: 'small' }]);
  });

  it('each monitor of a table keeps its own record, across a restart', async () => {
    const monitors = {
      ...PAIRS.monitors,
      each: { table: 't', watch: ['a'], deleteOnGet: false },
      newest: { table: 't', watch: ['a', 'b'], onRepeat: 'replace' },
    };
    const workspace = projectOf({ ...PAIRS, monitors }).workspace();
    await produce(workspace, 'writes.t', [
      { value: { k: 'x', a: 1, note: 'n' } },
      { value: { k: 'x', a: 2 } },
    ]);
    await drain(workspace);
    await produce(workspace, 'writes.t', [{ value: { k: 'x', b: 3 } }]);
    await drain(workspace);

    expect(plain(await rowsOf(workspace, 'tuples.m'))).toEqual([{ k: 'x', a: 1, b: 3, note: 'n' }]);
    expect(plain(await rowsOf(workspace, 'tuples.each'))).toEqual(
      [1, 2].map((a) => ({ k: 'x', a, note: 'n' })),
    );
    expect(plain(await rowsOf(workspace, 'tuples.newest'))).toEqual([{ k: 'x', a: 2, b: 3 }]);
    expect(parseLines(await textOf(listPending(workspace, 'm')))).toMatchObject([
      { k: 'x', a: 2, _missing: ['b'], _queued: 1 },
    ]);
    expect(await monitorFeature.status(workspace)).toMatchObject([
      { monitor: 'm', pending: 1, tuples: 1, lag: 0, warning: null },
      { monitor: 'each', tuples: 2 },
      { monitor: 'newest', pending: 0, replaced: 1 },
    ]);
  });

  it('a value expires on an idle topic, and not before its time', async () => {
    const workspace = projectOf(pairsWith({ lifetime: '1s' })).workspace();
    const stop = new AbortController();
    const worker = runWorker(workspace, { stop: stop.signal });
    onTestFinished(() => {
      stop.abort();
      return worker;
    });
    const sentMs = Date.now();
    await produce(workspace, 'writes.t', [{ partition: awayFrom('x'), value: { k: 'x', a: 1 } }]);
    await expect
      .poll(async () => plain(await rowsOf(workspace, 'expired.m')), { timeout: 30_000 })
      .toEqual([{ k: 'x', a: 1, _missing: ['b'], _reason: 'lifetime' }]);
    expect(Date.now() - sentMs).toBeGreaterThanOrEqual(1000);
  });

  it('after an outage, lifetimes go by when writes came, even those that wait to be forwarded', async () => {
    const project = projectOf(pairsWith({ lifetime: '1s' }));
    const workspace = project.workspace();
    const [home, away] = [homeOf('x'), awayFrom('x')];
    await produce(workspace, 'writes.t', [
      { partition: home, value: { k: 'x', a: 1 } },
      { partition: homeOf('late'), value: { k: 'late', a: 1 } },
      ...Array.from({ length: 50_000 }, () => ({ partition: away, value: { k: 'no columns' } })),
      { partition: away, value: { k: 'x', b: 2 } },
    ]);
    await systemClock.sleep(1100);
    await produce(workspace, 'writes.t', [
      { partition: home, value: { k: 'x', a: 3 } },
      { partition: homeOf('late'), value: { k: 'late', b: 2 } },
    ]);
    await systemClock.sleep(1100);
    await drain(workspace);

    const live = [
      ...(await rowsOf(workspace, 'tuples.m')),
      ...(await rowsOf(workspace, 'expired.m')),
    ];
    expect(plain(live)).toEqual([
      { k: 'late', a: 1, _missing: ['b'], _reason: 'lifetime' },
      { k: 'late', b: 2, _missing: ['a'], _reason: 'lifetime' },
      { k: 'x', a: 1, b: 2 },
      { k: 'x', a: 3, _missing: ['b'], _reason: 'lifetime' },
    ]);
    expect(new Set(await project.json('replay', 'm'))).toEqual(new Set(live));
  });

  it('a changed watch list takes over the waiting keys, and a changed key is refused', async () => {
    const project = projectOf(PAIRS);
    await produce(project.workspace(), 'writes.t', [
      { value: { k: 'x', a: 1 } },
      { value: { k: 'y', b: 2 } },
    ]);
    await drain(project.workspace());
    const { t } = PAIRS.tables;
    project.setTopology({
      ...settings,
      partitions: 3,
      ...pairsWith({ columns: { ...t.columns, extra: 'int' } }, { watch: ['a'] }),
    });
    await drain(project.workspace());
    await drain(project.workspace());
    expect(plain(await rowsOf(project.workspace(), 'tuples.m'))).toEqual([{ k: 'x', a: 1 }]);

    project.setTopology({ ...settings, partitions: 3, ...pairsWith({ key: [] }) });
    await expect(drain(project.workspace())).rejects.toThrow('the key of its table has changed');
  });
});

test('a retried write is dropped once dedupeBy names it, also after a restart', async () => {
  const workspace = new Project(pairsWith({ dedupeBy: 'note' })).workspace();
  const send = (...values: object[]) =>
    produce(
      workspace,
      'writes.t',
      values.map((value) => ({ value: { k: 'x', ...value } })),
    );
  await send({ a: 1, note: '1' }, { a: 1, note: '1' }, { b: 2, note: '1' }, { a: 5 }, { a: 5 });
  await drain(workspace);
  await send(
    { b: 2, note: '1' },
    { b: 6, note: '2' },
    { b: 7, note: '3' },
    { k: 'y', a: 1, b: 1, note: '1' },
  );
  await drain(workspace);
  expect((await rowsOf(workspace, 'tuples.m')).map(({ a, b }) => [a, b])).toEqual([
    [1, 2],
    [5, 6],
    [5, 7],
    [1, 1],
  ]);
  expect(await monitorFeature.status(workspace)).toMatchObject([{ duplicates: 2, pending: 0 }]);
});

test('a changed partition count is refused, with the steps to take', async () => {
  const project = new Project({ ...PAIRS, partitions: 2 });
  await drain(project.workspace());
  project.setTopology({ ...PAIRS, partitions: 3 });
  await expect(drain(project.workspace())).rejects.toThrow(
    /partitions: 3, but .* has 2.*under a new name/,
  );
});

test('with many keys waiting, bad records among the good change nothing else', async () => {
  const workspace = new Project(PAIRS).workspace();
  const keys = Array.from({ length: 20_000 }, (_, n) => n);
  const oddOnes = [null, '{', { k: 'large', note: 'n'.repeat(5000), a: 0, b: 0 }];
  await produce(
    workspace,
    'writes.t',
    keys.map((n) => ({ value: { k: `k${n}`, a: n } })),
  );
  await produce(
    workspace,
    'writes.t',
    keys.flatMap((n) => [
      ...(n % 100 < 3 ? [{ value: oddOnes[n % 100]! }] : []),
      { value: { k: `k${n}`, b: n } },
    ]),
  );
  await drain(workspace);
  const tuples = await rowsOf(workspace, 'tuples.m');
  expect(tuples.filter(({ k, a, b }) => k === `k${a}` && a === b).length).toBe(20_000);
  expect([tuples.length, (await rowsOf(workspace, 'dead-letters')).length]).toEqual([20_200, 400]);
});

test('status points out a queue that keeps growing', async () => {
  const workspace = new Project(PAIRS).workspace();
  await produce(
    workspace,
    'writes.t',
    Array.from({ length: 40 }, (_, n) => ({ value: { k: 'x', [n % 4 ? 'a' : 'b']: n } })),
  );
  await drain(workspace);
  expect(await monitorFeature.status(workspace)).toMatchObject([
    {
      longestQueue: 20,
      warning: expect.stringContaining(
        'The queue of a for key "x" keeps growing: 20 values wait for b.',
      ),
    },
  ]);
});
