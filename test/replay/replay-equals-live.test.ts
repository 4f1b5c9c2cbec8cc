import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { explainKey } from '../../src/app/explain-key.js';
import { readTopic } from '../../src/app/read-topic.js';
import { diffReplay, replayMonitor } from '../../src/app/replay-monitor.js';
import { runWorker } from '../../src/app/worker.js';
import type { Workspace } from '../../src/app/workspace.js';
import { Project } from '../support/project.js';
import { byId, drain, FastClock, MINUTE_MS, pairsWith, produce, rowsOf } from './fast-project.js';

const value = fc.option(fc.integer({ min: 0, max: 5 }), { nil: undefined, freq: 2 });
const write = fc.oneof(
  {
    weight: 15,
    arbitrary: fc.record({
      id: fc.constantFrom('p', 'q', 'r', 's'),
      a: value,
      b: value,
      note: value.map((each) => each?.toString()),
    }),
  },
  { weight: 1, arbitrary: fc.constant('not JSON') },
);

const round = fc.record({
  writes: fc.array(write, { minLength: 2, maxLength: 8 }),
  partition: fc.nat(2),
  idleMinutes: fc.constantFrom(0, 2, 2, 7),
  restarts: fc.boolean(),
});

const scenario = fc.record({
  partitions: fc.constantFrom(1, 3),
  snapshotInterval: fc.constantFrom('1m', '4m', '1d'),
  dedupeBy: fc.constantFrom([], [], ['note']),
  monitor: fc.record({
    watch: fc.constantFrom(['a', 'b'], ['a', 'b'], ['a', 'b', 'note'], ['a'], []),
    deleteOnGet: fc.boolean(),
    onRepeat: fc.constantFrom('queue', 'replace'),
    lifetime: fc.constantFrom('3m', '5m'),
    maxPending: fc.constantFrom(2, 100),
    maxQueue: fc.constantFrom(2, 100),
  }),
  rounds: fc.array(round, { minLength: 4, maxLength: 8 }),
  cuts: fc.array(fc.tuple(fc.nat(100), fc.nat(100)), { minLength: 4, maxLength: 4 }),
});

type Rounds = (typeof round extends fc.Arbitrary<infer Round> ? Round : never)[];

/** Workers are stopped wherever they happen to be. */
async function runLive(workspace: Workspace, clock: FastClock, rounds: Rounds): Promise<void> {
  const start = (): (() => Promise<void>) => {
    const stop = new AbortController();
    const running = runWorker(workspace, { stop: stop.signal });
    return () => Promise.resolve(stop.abort()).then(() => running);
  };
  let stop = start();
  for (const { writes, partition, idleMinutes, restarts } of rounds) {
    await produce(workspace, 'writes.t', writes, partition);
    await clock.sleep(300);
    if (restarts) await stop();
    clock.leap(idleMinutes * MINUTE_MS);
    if (restarts) stop = start();
    await clock.sleep(idleMinutes > 0 ? 700 : 0);
  }
  await stop();
  await drain(workspace);
}

const placeOf = ({ _id }: Record<string, unknown>): number[] =>
  String(_id).split('-').slice(1, 3).map(Number);

test('a replay of any range gives the live rows, through restarts and idle expiries', async () => {
  const seen = { tuples: 0, expiredByTick: 0, fromSnapshot: 0, startedWhilePending: 0 };
  const property = fc.property(
    scenario,
    async ({ monitor, dedupeBy, rounds, cuts, ...settings }) => {
      const clock = new FastClock();
      const workspace = new Project({ ...settings, ...pairsWith(monitor, { dedupeBy }) }).workspace(
        clock,
      );
      await runLive(workspace, clock, rounds);
      const tuples = await rowsOf(readTopic(workspace, 'tuples.m'));
      const expired = await rowsOf(readTopic(workspace, 'expired.m'));
      const live = byId([...tuples, ...expired]);
      seen.tuples += tuples.length;
      if (settings.partitions > 1)
        seen.expiredByTick += expired.filter(({ _reason }) => _reason === 'lifetime').length;

      const whole = await replayMonitor(workspace, { monitor: 'm' });
      expect(byId(await rowsOf(whole.pages))).toEqual(live);

      for (const cut of cuts) {
        const [starts, ends] = cut
          .toSorted((one, other) => one - other)
          .map((percent) => whole.ranges.map(({ to }) => Math.round((to * percent) / 100))) as [
          number[],
          number[],
        ];
        const [from, to] = [starts, ends].map((offsets) =>
          offsets.map((offset, partition) => `${partition}:${offset}`).join(),
        );
        const expected = live.filter((row) => {
          const [partition, offset] = placeOf(row) as [number, number];
          return offset >= starts[partition]! && offset < ends[partition]!;
        });
        const replay = await replayMonitor(workspace, { monitor: 'm', from, to });
        expect(byId(await rowsOf(replay.pages))).toEqual(expected);
        const diff = await diffReplay(workspace, { monitor: 'm', from, to });
        expect(await rowsOf(diff.pages)).toEqual([]);
        expect(diff.counts.same).toBe(expected.length);

        const { steps, partition } = await explainKey(workspace, {
          monitor: 'm',
          key: ['p'],
          from,
          to,
        });
        const explained = steps.flatMap((step) => (step.step === 'write' ? [] : step._id));
        expect(explained.sort()).toEqual(
          expected.flatMap(({ id, _id }) => (id === 'p' ? _id : [])).sort(),
        );
        for (const step of steps.filter((each) => each.step !== 'write')) {
          for (const { offset, ...cell } of step.values) {
            const source = steps.find((each) => each.step === 'write' && each.offset === offset);
            expect(source?.values).toContainEqual(expect.objectContaining(cell));
            if (offset < starts[partition]!) seen.startedWhilePending++;
          }
        }
        if (replay.ranges.some(({ warmUpFrom }) => warmUpFrom > 0)) seen.fromSnapshot++;
      }
      await workspace.close();
    },
  );
  await fc.assert(property, {
    seed: 5,
    numRuns: Number(process.env.LAKEWEIR_TEST_RUNS ?? 20),
    endOnFailure: true,
  });
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(5);
}, 240_000);
