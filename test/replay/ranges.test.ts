import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readTopic } from '../../src/app/read-topic.js';
import { diffReplay, type ReplayRequest, replayMonitor } from '../../src/app/replay-monitor.js';
import type { Workspace } from '../../src/app/workspace.js';
import { parseTopology } from '../../src/topology/load-topology.js';
import type { Topology } from '../../src/topology/topology-schema.js';
import { Project } from '../support/project.js';
import { drain, FastClock, MINUTE_MS, PAIRS, pairsWith, produce, rowsOf } from './fast-project.js';

const HOUR_MS = 60 * MINUTE_MS;

const changedTo = (topology: object): Topology =>
  parseTopology(stringify({ name: 'any', ...topology }), 'changed.yaml');

const replayed = async (workspace: Workspace, request: Partial<ReplayRequest>): Promise<object[]> =>
  rowsOf((await replayMonitor(workspace, { monitor: 'm', ...request })).pages);

const differences = async (
  workspace: Workspace,
  request: Partial<ReplayRequest>,
): Promise<object[]> => rowsOf((await diffReplay(workspace, { monitor: 'm', ...request })).pages);

/** Each hour completes the key of the hour before, and starts another. */
async function hourly(
  settings: object,
  hours: number,
): Promise<{ workspace: Workspace; project: Project; clock: FastClock }> {
  const clock = new FastClock();
  const project = new Project({ ...PAIRS, ...settings });
  const workspace = project.workspace(clock);
  for (let hour = 0; hour < hours; hour++) {
    if (hour > 0) clock.leap(HOUR_MS);
    await produce(workspace, 'writes.t', [
      { id: `k${hour - 1}`, b: hour },
      { id: `k${hour}`, a: hour },
    ]);
    await drain(workspace);
  }
  return { workspace, project, clock };
}

const tupleOfHour = (hour: number): object => ({
  id: `k${hour - 1}`,
  a: hour - 1,
  b: hour,
  note: null,
  _id: `m-0-${hour * 2}`,
});

describe('a range', () => {
  test('is given by times, times ago or offsets, and leaves out its end', async () => {
    const { workspace } = await hourly({ timezone: 'Europe/Berlin' }, 4);
    const cases: [Partial<ReplayRequest>, number[]][] = [
      [{ from: '2026-03-04T09:30:00Z' }, [2, 3]],
      [{ from: '2026-03-04 10:30', to: '2026-03-04 11:30' }, [2]],
      [{ from: '2026-03-04', to: '30m' }, [1, 2]],
      [{ from: '2026-03-05' }, []],
      [{ from: '2', to: '6' }, [1, 2]],
      [{ from: '0:3' }, [2, 3]],
      [{ from: '100' }, []],
    ];
    for (const [range, hours] of cases)
      expect(await replayed(workspace, range), JSON.stringify(range)).toEqual(
        hours.map(tupleOfHour),
      );
  });

  test.each([
    [{ from: 'noon' }, /--from: "noon" is not a timestamp/],
    [{ to: '7' }, /has 3 partitions\. Give PARTITION:OFFSET/],
    [{ from: '3:1' }, /numbered from 0/],
    [{ from: '1h', to: '2h' }, /--from is after --to/],
    [{ from: '1:5', to: '1:4' }, /--from is after --to/],
    [
      { changed: changedTo(pairsWith({}, { key: ['note'] })) },
      /key of table t differs from the live one/,
    ],
  ])('%j is refused', async (request, message) => {
    const { workspace } = await hourly({ partitions: 3 }, 1);
    await expect(replayed(workspace, request)).rejects.toThrow(message);
  });
});

describe('once retention has removed writes', () => {
  const SETTINGS = { logRetention: '210m', snapshotInterval: '110m' };

  test('a replay refuses, and names starts that are exact', async () => {
    const { workspace } = await hourly(SETTINGS, 7);
    // Hours 3 to 6 are left, and snapshots were taken before hours 4 and 6.
    for (const from of [undefined, '6', '2026-03-04T08:00:00Z', '190m'])
      await expect(replayed(workspace, { from })).rejects.toThrow(
        /removed offsets 0 to 5 .*\n.*--from 0:8 /,
      );
    const message = await replayed(workspace, {}).catch((error: Error) => error.message);
    const time = /as a time --from (\S+Z)/.exec(String(message))![1];

    expect(await replayed(workspace, { from: '0:8' })).toEqual([4, 5, 6].map(tupleOfHour));
    expect(await replayed(workspace, { from: 'earliest' })).toEqual([4, 5, 6].map(tupleOfHour));
    expect(await replayed(workspace, { from: time })).toEqual([5, 6].map(tupleOfHour));
    expect(await differences(workspace, { from: 'earliest' })).toEqual([]);
  });

  test('changed rules take over the earliest state that is left', async () => {
    const { workspace } = await hourly(SETTINGS, 7);
    const changed = changedTo(pairsWith({ onRepeat: 'replace' }));
    const replay = await replayMonitor(workspace, { monitor: 'm', from: '12', changed });
    expect(replay).toMatchObject({ carriesOver: true, ranges: [{ warmUpFrom: 8, from: 12 }] });
    expect(await rowsOf(replay.pages)).toEqual([tupleOfHour(6)]);
  });

  test('the first write after a long silence can be replayed', async () => {
    const { workspace, clock } = await hourly(SETTINGS, 1);
    clock.leap(24 * HOUR_MS);
    await produce(workspace, 'writes.t', [{ id: 'k0', b: 1 }]);
    await drain(workspace);
    expect(await replayed(workspace, { from: '1h' })).toEqual([tupleOfHour(1)]);
  });
});

test('a state of several pages is saved and warmed up from', async () => {
  const clock = new FastClock();
  const workspace = new Project(PAIRS).workspace(clock);
  const note = 'n'.repeat(700_000);
  await produce(
    workspace,
    'writes.t',
    ['p', 'q', 'r'].map((id) => ({ id, a: 1, note })),
  );
  await drain(workspace);
  clock.leap(25 * HOUR_MS);
  await produce(workspace, 'writes.t', [{ id: 'r', b: 2 }]);
  await drain(workspace);
  const replay = await replayMonitor(workspace, { monitor: 'm', from: '3' });
  expect(replay.ranges).toMatchObject([{ warmUpFrom: 3 }]);
  expect(await rowsOf(replay.pages)).toEqual([{ id: 'r', a: 1, b: 2, note, _id: 'm-0-3' }]);
});

test('after the live rules have changed, a later range is exact', async () => {
  const { workspace: before, project, clock } = await hourly({}, 1);
  await produce(before, 'writes.t', [
    { id: 'k0', a: 7 },
    { id: 'k0', b: 1 },
  ]);
  await drain(before);
  project.setTopology(pairsWith({ deleteOnGet: false }));
  const workspace = project.workspace(clock);
  await produce(workspace, 'writes.t', [{ id: 'k0', b: 2 }]);
  await drain(workspace);
  const live = await rowsOf(readTopic(workspace, 'tuples.m'));
  expect(live).toMatchObject([
    { a: 0, b: 1 },
    { a: 7, b: 2, _id: 'm-0-4' },
  ]);
  expect(await replayed(workspace, { from: '4' })).toEqual(live.slice(1));
});

describe('a diff', () => {
  const WRITES = [
    { id: 'p', a: 1 },
    { id: 'p', a: 2 },
    { id: 'p', b: 3 },
    { id: 'p', b: 4 },
    { id: 'q', a: 5 },
  ];
  const row = (_change: string, _id: string, values: object): object => ({
    _change,
    id: 'p',
    a: null,
    b: null,
    note: null,
    _id,
    ...values,
  });

  test.each([
    ['the same rules', pairsWith({}), []],
    [
      'a new column without values',
      pairsWith({}, { columns: { ...PAIRS.tables.t.columns, c: 'int' } }),
      [],
    ],
    [
      'replace',
      pairsWith({ onRepeat: 'replace' }),
      [
        row('altered', 'm-0-2', { a: 2, b: 3, _was: { a: 1 } }),
        row('dropped', 'm-0-3', { a: 2, b: 4 }),
      ],
    ],
    [
      'a lifetime',
      pairsWith({ lifetime: '5m' }),
      [row('added', 'm-0-5-x1', { id: 'q', a: 5, _missing: ['b'], _reason: 'lifetime' })],
    ],
  ])('shows what changes with %s', async (_, topology, expected) => {
    const clock = new FastClock();
    const workspace = new Project(PAIRS).workspace(clock);
    await produce(workspace, 'writes.t', WRITES);
    await drain(workspace);
    clock.leap(HOUR_MS);
    // No worker has seen this one, so the live run can't be compared on it.
    await produce(workspace, 'writes.t', [{ id: 'r', a: 1, b: 1 }]);
    const diff = await diffReplay(workspace, { monitor: 'm', changed: changedTo(topology) });
    expect(await rowsOf(diff.pages)).toEqual(expected);
    expect(diff.notCompared).toBe(1);
  });

  test('expires no value whose partner no worker has seen yet', async () => {
    const clock = new FastClock();
    const workspace = new Project({ ...PAIRS, partitions: 2 }).workspace(clock);
    await produce(workspace, 'writes.t', [{ id: 'p', a: 1 }]);
    await drain(workspace);
    for (const partition of [0, 1])
      await produce(workspace, 'writes.t', [{ id: 'p', b: 1 }], partition);
    clock.leap(HOUR_MS);
    expect(
      await differences(workspace, { changed: changedTo(pairsWith({ lifetime: '30m' })) }),
    ).toEqual([]);
  });

  test('finds live rows in a topic with another number of partitions', async () => {
    const workspace = new Project({ ...PAIRS, partitions: 2 }).workspace(new FastClock());
    await (await workspace.topics()).ensure('tuples.m', 5);
    await produce(
      workspace,
      'writes.t',
      Array.from({ length: 30 }, (_, a) => ({ id: `k${a}`, a, b: 0 })),
    );
    await drain(workspace);
    const diff = await diffReplay(workspace, { monitor: 'm' });
    expect(await rowsOf(diff.pages)).toEqual([]);
    expect(diff.counts.same).toBe(30);
  });
});
