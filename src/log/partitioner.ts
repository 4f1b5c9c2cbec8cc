import { viewOf } from '../bytes/byte-runs.js';

const MIX = 0x5bd1e995;
const JAVA_SEED = 0x9747b28c;

/** Where Java's default partitioner puts a key: MurmurHash2 of its bytes. */
export function partitionOf(key: Buffer, start: number, end: number, partitions: number): number {
  let hash = JAVA_SEED ^ (end - start);
  let at = start;
  for (const view = viewOf(key); at + 4 <= end; at += 4) {
    const mixed = Math.imul(view.getInt32(at, true), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(mixed ^ (mixed >>> 24), MIX);
  }
  if (at < end) {
    for (let shift = 0; at < end; at++, shift += 8) hash ^= key[at]! << shift;
    hash = Math.imul(hash, MIX);
  }
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitions;
}
