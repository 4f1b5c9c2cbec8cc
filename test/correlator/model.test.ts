import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Driver, rulesWith } from './driver.js';
import { NaiveMonitor } from './naive-monitor.js';

const rules = fc
  .record({
    watch: fc.subarray(['k', 'a', 'b', 'c']),
    deleteOnGet: fc.boolean(),
    onRepeat: fc.constantFrom('queue' as const, 'replace' as const),
    lifetimeMs: fc.constantFrom(Number.POSITIVE_INFINITY, 1, 5, 20),
    maxPending: fc.constantFrom(1, 2, 1000),
    maxQueue: fc.constantFrom(1, 3, 1000),
  })
  .map(rulesWith);

const write = fc.record({
  key: fc.constantFrom('x', 'y', '', 'a key that is long enough to be copied in one piece'),
  columns: fc.oneof(
    fc.subarray(['a', 'b', 'c', 'note', 'tag'], { maxLength: 2 }),
    fc.subarray(['a', 'b', 'c', 'note', 'tag']),
  ),
  afterMs: fc.nat(4),
});

const step = fc.oneof(
  { weight: 12, arbitrary: write },
  { weight: 3, arbitrary: fc.constantFrom('tick' as const, 'commit' as const, 'restart' as const) },
);

test('agrees with a naive model under every option, with restarts at random points', async () => {
  const seen = new Set<unknown>();
  await fc.assert(
    fc.property(rules, fc.array(step, { maxLength: 80, size: 'max' }), (given, steps) => {
      const driver = new Driver(given);
      const model = new NaiveMonitor(given);
      let nowMs = 1_700_000_000_000;
      for (const [index, each] of steps.entries()) {
        if (each === 'commit') driver.commit();
        else if (each === 'restart') driver.restart();
        else if (each === 'tick')
          for (const monitor of [driver.correlator, model]) monitor.expire(nowMs);
        else {
          nowMs += each.afterMs;
          const cells = each.columns.map((column) => [
            column,
            column.length === 1 ? index : column.repeat(index * 3),
          ]);
          const values = { k: each.key, ...Object.fromEntries(cells) };
          model.write(values, driver.write(values, nowMs), nowMs);
        }
      }
      expect(driver.results).toEqual(model.results);
      expect(
        driver
          .pending()
          .map(({ k }) => k)
          .sort(),
      ).toEqual(model.pendingKeys());
      expect(driver.correlator.counts.replaced).toBe(model.replaced);
      for (const { _reason = 'tuple' } of driver.results) seen.add(_reason);
      const { heldBytes } = driver.correlator.records.store;
      driver.restart();
      expect(driver.correlator.records.store.heldBytes).toBe(heldBytes);
    }),
    { seed: 20270102, numRuns: 2500 },
  );
  expect(seen).toEqual(new Set(['tuple', 'lifetime', 'maxPending', 'maxQueue']));
});

test('finds each of many keys as they come and go, through snapshots and restarts', () => {
  const driver = new Driver(rulesWith({}));
  const keys = 80_000;
  const inFlight = 5000;
  let largestState = 0;
  for (let n = 0; n < keys + inFlight; n++) {
    if (n < keys) driver.write({ k: `key ${n}`, a: n, note: 'n'.repeat(40) });
    if (n >= inFlight) driver.write({ k: `key ${n - inFlight}`, b: n - inFlight });
    if (n % 9000 === 0) driver.restart();
    if (n % 500 === 0) driver.commit();
    largestState = Math.max(largestState, driver.state.length);
  }
  expect(driver.results.length).toBe(keys);
  expect(driver.results.every(({ k, a, b }, n) => k === `key ${n}` && a === n && b === n)).toBe(
    true,
  );
  expect(driver.correlator.records.store.heap.usedBytes).toBe(0);
  // All the changes together are over 5 MB.
  expect(largestState).toBeLessThan(3_100_000);
});

test('a small value that stays does not hold on to a large one of its write', () => {
  const driver = new Driver(rulesWith({ deleteOnGet: false }));
  for (let n = 0; n < 200; n++) {
    driver.write({ k: `key ${n}`, a: n, b: 0, note: 'n'.repeat(100_000), tag: 't' });
    driver.write({ k: `key ${n}`, b: 1, note: 'short' });
  }
  expect(driver.results.at(-1)).toMatchObject({ a: 199, b: 1, note: 'short', tag: 't' });
  expect(driver.correlator.records.store.heap.usedBytes).toBeLessThan(100_000);
});

test('a restart does not change what counts against the memory limit', () => {
  const driver = new Driver(rulesWith({ watch: ['a', 'b', 'c'], onRepeat: 'replace' }));
  driver.write({ k: 'x', a: 1, b: 2, note: 'with both' });
  driver.write({ k: 'x', a: 3, tag: 'with one' });
  const { heldBytes } = driver.correlator.records.store;
  driver.restart();
  expect(heldBytes).toBeGreaterThan(0);
  expect(driver.correlator.records.store.heldBytes).toBe(heldBytes);
});
