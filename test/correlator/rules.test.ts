import { describe, expect, test } from 'vitest';
import type { MonitorRules } from '../../src/correlator/rules.js';
import { columnsOf, Driver, rulesWith } from './driver.js';
import type { Values } from './naive-monitor.js';

/** A write of key x at a time, or a tick at a time. */
type Event = readonly [timeMs: number, write?: Values];

const withoutNulls = (rows: readonly object[]): object[] =>
  rows.map((row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)));

const expired = (_reason: string, values: Values, ..._missing: string[]): object => ({
  k: 'x',
  ...values,
  _missing,
  _reason,
});

test.each<[string, Partial<MonitorRules>, Event[], object[]]>([
  [
    'a value leaves when its lifetime ends',
    { lifetimeMs: 10 },
    [[0, { a: 1, note: 'n' }], [9], [10]],
    [expired('lifetime', { a: 1, note: 'n' }, 'b')],
  ],
  [
    'a partner just in time completes it',
    { lifetimeMs: 10 },
    [[0, { a: 1 }], [9], [9, { b: 2 }]],
    [{ k: 'x', a: 1, b: 2 }],
  ],
  [
    'a late partner finds it gone, even with no tick between',
    { lifetimeMs: 10 },
    [
      [0, { a: 1 }],
      [10, { b: 2 }],
      [11, { a: 3 }],
    ],
    [expired('lifetime', { a: 1 }, 'b'), { k: 'x', a: 3, b: 2 }],
  ],
  [
    'a forwarded partner counts from when it was first appended',
    { lifetimeMs: 10 },
    [
      [0, { a: 1 }],
      [50, { a: 2 }],
      [1, { b: 3 }],
    ],
    [{ k: 'x', a: 1, b: 3 }],
  ],
  [
    'only a tick ends a lifetime when times may lag',
    { lifetimeMs: 10, timesMayLag: true },
    [
      [0, { a: 1 }],
      [50, { b: 2 }],
    ],
    [{ k: 'x', a: 1, b: 2 }],
  ],
  [
    'a younger value stays',
    { lifetimeMs: 10, watch: ['a', 'b', 'c'] },
    [[0, { a: 1 }], [6, { b: 2 }], [10], [11, { a: 3, c: 4 }]],
    [expired('lifetime', { a: 1 }, 'c'), { k: 'x', a: 3, b: 2, c: 4 }],
  ],
  [
    'values that are due together leave in one row',
    { lifetimeMs: 10, watch: ['a', 'b', 'c'] },
    [[0, { a: 1 }], [6, { b: 2 }], [20]],
    [expired('lifetime', { a: 1, b: 2 }, 'c')],
  ],
  [
    'a kept value has a lifetime too',
    { lifetimeMs: 10, deleteOnGet: false },
    [[0, { a: 1 }], [5, { b: 2 }], [10], [11, { b: 3 }]],
    [{ k: 'x', a: 1, b: 2 }, expired('lifetime', { a: 1 })],
  ],
  [
    'the oldest value leaves a full queue',
    { maxQueue: 2 },
    [
      [0, { a: 1 }],
      [0, { a: 2 }],
      [0, { a: 3 }],
      [0, { b: 9 }],
    ],
    [expired('maxQueue', { a: 1 }, 'b'), { k: 'x', a: 2, b: 9 }],
  ],
  [
    'the oldest key leaves a full partition',
    { maxPending: 1 },
    [
      [0, { a: 1 }],
      [0, { a: 2 }],
      [0, { k: 'y', b: 3 }],
    ],
    [expired('maxPending', { a: 1 }, 'b'), expired('maxPending', { a: 2 }, 'b')],
  ],
  [
    'a key that completes at once evicts none',
    { maxPending: 1 },
    [
      [0, { a: 1 }],
      [0, { k: 'y', a: 2, b: 3 }],
    ],
    [{ k: 'y', a: 2, b: 3 }],
  ],
  [
    'the oldest key leaves when memory is full',
    { maxBytes: 1900 },
    [
      [0, { a: 1 }],
      [0, { k: 'y', note: 'n'.repeat(1700) }],
    ],
    [expired('maxBytes', { a: 1 }, 'b')],
  ],
  [
    'a note travels with each watched value of its write',
    {},
    [
      [0, { a: 1 }],
      [0, { a: 2, b: 3, note: 'n' }],
      [0, { b: 4 }],
    ],
    [
      { k: 'x', a: 1, b: 3, note: 'n' },
      { k: 'x', a: 2, b: 4, note: 'n' },
    ],
  ],
])('%s', (_, rules, events, results) => {
  const driver = new Driver(rulesWith(rules));
  for (const [timeMs, write] of events) {
    if (write) driver.write({ k: 'x', ...write }, timeMs);
    else driver.correlator.expire(timeMs);
  }
  expect(withoutNulls(driver.results)).toEqual(results);
});

test('a key that completes within one commit adds nothing to the state', () => {
  const driver = new Driver(rulesWith({}));
  driver.write({ k: 'waits', a: 1 });
  driver.commit();
  const idleBytes = driver.commit();
  for (const write of [{ a: 1 }, { b: 2 }] as Values[]) driver.write({ k: 'passes', ...write });
  expect(driver.commit()).toBe(idleBytes);
});

describe('a change of rules while keys wait', () => {
  const columns = { k: 'string', a: 'int', b: 'int', note: 'string' };
  const before = rulesWith({ columns: columnsOf(columns) });

  function changed(changes: Partial<MonitorRules>): Driver {
    const driver = new Driver(before);
    driver.write({ k: 'x', a: 1, note: 'first' });
    driver.write({ k: 'x', a: 2 });
    driver.restart({ ...before, ...changes });
    driver.restart();
    return driver;
  }

  test.each<[string, Partial<MonitorRules>, Values[], object[]]>([
    [
      'a column is added in front',
      { columns: columnsOf({ z: 'int', ...columns }) },
      [{ b: 3, z: 4 }],
      [{ a: 1, b: 3, z: 4, note: 'first' }],
    ],
    [
      'an int becomes a long',
      { columns: columnsOf({ ...columns, a: 'long' }) },
      [{ b: 3 }],
      [{ a: 1, b: 3, note: 'first' }],
    ],
    ['a column is no longer awaited', { watch: ['a'] }, [], [{ a: 1, note: 'first' }, { a: 2 }]],
    [
      'a column becomes watched',
      { watch: ['a', 'b', 'note'] },
      [{ b: 3 }, { b: 4 }],
      [{ a: 1, b: 3, note: 'first' }],
    ],
    ['a column becomes unwatched', { watch: ['b'] }, [{ b: 3 }], [{ a: 2, b: 3, note: 'first' }]],
    ['repeats are now replaced', { onRepeat: 'replace' }, [{ b: 3 }], [{ a: 2, b: 3 }]],
  ])('%s', (_, changes, writes, tuples) => {
    const driver = changed(changes);
    for (const write of writes) driver.write({ k: 'x', ...write });
    expect(withoutNulls(driver.results)).toEqual(tuples.map((tuple) => ({ k: 'x', ...tuple })));
  });

  test.each<[string, Partial<MonitorRules>]>([
    ['the key of its table has changed', { key: ['k', 'b'] }],
    ['column a is gone or has another type', { columns: columnsOf({ ...columns, a: 'string' }) }],
    [
      'column note is gone or has another type',
      { columns: columnsOf({ k: 'string', a: 'int', b: 'int' }) },
    ],
  ])('is refused when %s', (cause, changes) => {
    expect(() => changed(changes)).toThrow(cause);
  });

  test('the key may change once nothing waits', () => {
    const driver = new Driver(before);
    driver.write({ k: 'x', a: 1, b: 2 });
    driver.restart({ ...before, key: ['k', 'note'] });
    driver.write({ k: 'x', note: 'n', a: 3, b: 4 });
    expect(driver.results.length).toBe(2);
  });
});
