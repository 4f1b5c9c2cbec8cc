import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Arrivals } from '../../src/correlator/arrivals.js';
import { Heap } from '../../src/correlator/heap.js';
import { Driver, rulesWith } from './driver.js';

const BLOCK_WORDS = 8;

const step = fc.record({
  added: fc.nat(3000),
  /** Every so many blocks one stays. At 1 all do. */
  stride: fc.constantFrom(1, 2, 50, 100_000),
  saves: fc.boolean(),
});

test('blocks keep their order, and the journal its place, as holes are packed away', async () => {
  await fc.assert(
    fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
      const heap = new Heap(0);
      const arrivals = new Arrivals(heap);
      const listFrom = (place: number): string => {
        const list = new Int32Array(arrivals.end);
        return list.subarray(0, arrivals.copy(place, arrivals.end, list, 0)).join();
      };
      let held: number[] = [];
      let saved = new Set<number>();
      for (const { added, stride, saves } of steps) {
        for (let count = 0; count < added; count++) {
          held.push(heap.allocate(BLOCK_WORDS));
          arrivals.add(held.at(-1)!);
        }
        const stays = (index: number): boolean => (index + 1) % stride === 0;
        for (const [index, block] of held.entries()) if (!stays(index)) arrivals.remove(block);
        held = held.filter((_, index) => stays(index));

        expect(listFrom(0)).toBe(held.join());
        expect(listFrom(arrivals.firstUnsaved)).toBe(held.filter((one) => !saved.has(one)).join());
        expect(arrivals.oldest).toBe(held[0] ?? 0);
        expect(held.map((block) => arrivals.beside(block, -1, arrivals.end)).join()).toBe(
          [0, ...held].slice(0, -1).join(),
        );
        if (!saves) continue;
        arrivals.markSaved();
        saved = new Set(held);
      }
    }),
    { seed: 20270109, numRuns: 60 },
  );
});

test('a large value still rides with its write after many others have come and gone', () => {
  const driver = new Driver(rulesWith({ watch: ['a', 'b', 'c'], onRepeat: 'replace' }));
  const note = 'n'.repeat(2000);
  driver.write({ k: 'x', a: 1, b: 1, note });
  driver.write({ k: 'x', b: 2 });
  for (let n = 0; n < 3000; n++) driver.write({ k: 'y', a: n, tag: 'other' });
  driver.write({ k: 'x', c: 3 });
  expect(driver.results).toMatchObject([{ k: 'x', a: 1, b: 2, c: 3, note, tag: null }]);
});
