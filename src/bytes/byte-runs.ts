/**
 * Work on short runs of bytes, four or eight at a time. For runs as short as keys and cells, that beats both
 * a call into the runtime and a loop over single bytes. A run's last word may overlap the one before.
 */
import { isUtf8 } from 'node:buffer';
import { BadDataError } from '../diagnostics/errors.js';

const WORD = 4;
/** Two words. Optimised code moves and compares them without making a BigInt. */
const PAIR = 8;
const LONG_RUN = 256;
const VIEW = Symbol('view');

/** A buffer's words. The `put` functions write to one that has room for it. */
export type View = DataView & { readonly bytes: Buffer };

/** Kept on the buffer, since making one takes longer than most copies. */
export function viewOf(bytes: Buffer & { [VIEW]?: View }): View {
  return bytes[VIEW] ?? attachView(bytes);
}

function attachView(bytes: Buffer): View {
  const value = Object.assign(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), {
    bytes,
  });
  Object.defineProperty(bytes, VIEW, { value });
  return value;
}

/** Returns where the copy ends. The runs must not overlap. */
export function putBytes(to: View, at: number, from: Buffer, start: number, end: number): number {
  const shift = at - start;
  const last = end - PAIR;
  if (last < start || end - start > LONG_RUN) {
    putOddRun(to, at, from, start, end);
  } else {
    const source = viewOf(from);
    for (let pair = start; pair < last; pair += PAIR)
      to.setBigInt64(pair + shift, source.getBigInt64(pair, true), true);
    to.setBigInt64(last + shift, source.getBigInt64(last, true), true);
  }
  return end + shift;
}

function putOddRun(to: View, at: number, from: Buffer, start: number, end: number): void {
  if (end - start > LONG_RUN) {
    from.copy(to.bytes, at, start, end);
  } else if (end - start >= WORD) {
    const source = viewOf(from);
    to.setInt32(at, source.getInt32(start, true), true);
    to.setInt32(at + end - start - WORD, source.getInt32(end - WORD, true), true);
  } else {
    for (let byte = start; byte < end; byte++) to.setUint8(at + byte - start, from[byte]!);
  }
}

/** A 32-bit value as a zigzag varint, of 5 bytes at most. Returns where it ends. */
export function putVarint(to: View, start: number, value: number): number {
  let at = start;
  let rest = (value << 1) ^ (value >> 31);
  for (; rest & ~0x7f; rest >>>= 7) to.setUint8(at++, rest | 0x80);
  to.setUint8(at, rest);
  return at + 1;
}

/** Bytes after their length. */
export const putSized = (to: View, at: number, from: Buffer, start: number, end: number): number =>
  putBytes(to, putVarint(to, at, end - start), from, start, end);

export function equalBytes(
  one: Buffer,
  start: number,
  end: number,
  other: Buffer,
  otherStart: number,
  otherEnd: number,
): boolean {
  if (end - start !== otherEnd - otherStart) return false;
  const shift = otherStart - start;
  if (end - start < PAIR) {
    for (let byte = start; byte < end; byte++) if (one[byte] !== other[byte + shift]) return false;
    return true;
  }
  const left = viewOf(one);
  const right = viewOf(other);
  const last = end - PAIR;
  for (let at = start; at < last; at += PAIR)
    if (left.getBigInt64(at, true) !== right.getBigInt64(at + shift, true)) return false;
  return left.getBigInt64(last, true) === right.getBigInt64(last + shift, true);
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x2c1b3c6d);
  return Math.imul(product ^ (product >>> 15), 0x297a2d39 | 0) ^ (hash >>> 13);
}

/** For tables in memory. It is not stable between versions. */
export function hashBytes(bytes: Buffer, start: number, end: number, seed: number): number {
  let hash = seed ^ (end - start);
  if (end - start < WORD) {
    for (let byte = start; byte < end; byte++) hash = mix(hash, bytes[byte]!);
  } else {
    const view = viewOf(bytes);
    // Two chains, so that the processor works on both at once.
    let other = seed;
    let word = start;
    for (; word < end - PAIR; word += PAIR) {
      hash = mix(hash, view.getInt32(word, true));
      other = mix(other, view.getInt32(word + WORD, true));
    }
    hash = mix(hash, view.getInt32(Math.min(word, end - WORD), true));
    hash = mix(hash, mix(other, view.getInt32(end - WORD, true)));
  }
  return hash ^ (hash >>> 16);
}

export function checkUtf8(bytes: Buffer, start: number, end: number): void {
  let bits = 0;
  if (end - start < PAIR) {
    for (let at = start; at < end; at++) bits |= bytes[at]!;
  } else {
    const view = viewOf(bytes);
    const last = end - PAIR;
    bits = view.getInt32(last, true) | view.getInt32(last + WORD, true);
    for (let at = start; at < last; at += PAIR)
      bits |= view.getInt32(at, true) | view.getInt32(at + WORD, true);
  }
  if (bits & 0x80808080 && !isUtf8(bytes.subarray(start, end)))
    throw new BadDataError('text is not UTF-8');
}

/**
 * Passes over ASCII that has no control character, quote or backslash, which JSON takes
 * as it is. It stops at the first other byte, or up to three bytes before the end.
 */
export function plainTextEnd(bytes: Buffer, start: number, end: number): number {
  const view = viewOf(bytes);
  let at = start;
  for (; at + WORD <= end; at += WORD) {
    const word = view.getInt32(at, true);
    // A byte that is too small borrows. That may spoil the bytes after it, but none before.
    const borrows =
      (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
    const odd = (word | borrows) & 0x80808080;
    if (odd !== 0) return at + ((31 - Math.clz32(odd & -odd)) >> 3);
  }
  return at;
}
