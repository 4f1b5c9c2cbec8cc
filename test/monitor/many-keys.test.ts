import { expect, test } from 'vitest';
import { Project } from '../support/project.js';
import { drain, PAIRS, produce, rowsOf } from './scenario.js';

const KEYS = 80_000;

test('with so many keys that writes are read ahead, bad and large ones between them change no tuple', async () => {
  const project = new Project({ ...PAIRS, monitors: { ...PAIRS.monitors, n: PAIRS.monitors.m } });
  const writes = ['a', 'b'].flatMap((column) =>
    Array.from({ length: KEYS }, (_, n) => {
      const value = { k: `key-${n}`, [column]: n, note: n % 211 === 0 ? 'n'.repeat(5000) : null };
      return n % 1000 === 0 ? [{ value: 'junk' }, { value }] : [{ value }];
    }).flat(),
  );
  await produce(project.workspace(), 'writes.t', writes);
  await drain(project.workspace());
  for (const topic of ['tuples.m', 'tuples.n']) {
    const tuples = await rowsOf(project.workspace(), topic);
    expect(tuples).toHaveLength(KEYS);
    expect(tuples.every(({ k, a, b }, n) => k === `key-${n}` && a === n && b === n)).toBe(true);
  }
  expect(await rowsOf(project.workspace(), 'dead-letters')).toHaveLength((2 * KEYS) / 1000);
});
