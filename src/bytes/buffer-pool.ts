/**
 * Lends the large buffers that pass through a task. Each lives long enough to grow old, and V8 would
 * mark its whole heap for every 64 MB of them. One that is never given back is simply collected.
 */
import { steppedSize } from './size-steps.js';

const LEAST_BYTES = 2 ** 15;
const MOST_BYTES = 2 ** 23;

const lent = new WeakSet<ArrayBufferLike>();
/** By size. They are held weakly, so that an idle process lets go of them. */
let spares = new WeakRef(new Map<number, ArrayBufferLike[]>());

/** It holds old data. */
export function borrow(size: number): Buffer {
  if (size < LEAST_BYTES || size > MOST_BYTES) return Buffer.allocUnsafe(size);
  const capacity = steppedSize(size);
  const memory = spares.deref()?.get(capacity)?.pop() ?? Buffer.allocUnsafeSlow(capacity).buffer;
  lent.add(memory);
  return Buffer.from(memory, 0, size);
}

/** Takes back all of the buffer that these bytes lie in, if it was borrowed. Nothing may use any of it again. */
export function giveBack({ buffer: memory }: Buffer): void {
  if (!lent.delete(memory)) return;
  const bySize = spares.deref() ?? new Map<number, ArrayBufferLike[]>();
  spares = new WeakRef(bySize);
  bySize.getOrInsert(memory.byteLength, []).push(memory);
}
