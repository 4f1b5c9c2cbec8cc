import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { borrow, giveBack } from '../../src/bytes/buffer-pool.js';

test('a buffer is lent again once it is back, and only once', () => {
  const first = borrow(100_000);
  giveBack(first.subarray(10, 20));
  giveBack(first);
  const [second, third] = [borrow(99_000), borrow(99_000)];
  expect(second.buffer).toBe(first.buffer);
  expect(third.buffer).not.toBe(first.buffer);
});

test('a buffer that was never borrowed is never lent', () => {
  const foreign = Buffer.alloc(2 ** 17);
  giveBack(foreign);
  expect(borrow(2 ** 17).buffer).not.toBe(foreign.buffer);
});

test('buffers that are out together have their size and share no byte', async () => {
  const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: 80_000 }), fc.boolean()), {
    maxLength: 40,
  });
  const property = fc.property(steps, (sizes) => {
    const out: [Buffer, Buffer][] = [];
    for (const [index, [size, returnsOne]] of sizes.entries()) {
      if (returnsOne && out.length > 0) giveBack(out.shift()![0]);
      out.push([borrow(size).fill(index), Buffer.alloc(size, index)]);
    }
    return out.every(([bytes, expected]) => bytes.equals(expected));
  });
  await fc.assert(property, { seed: 1 });
});
