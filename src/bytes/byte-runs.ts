/**
 * Work on short runs of bytes, four or eight at a time. For runs as short as keys and cells, that beats both
 * a call into the runtime and a loop over single bytes. A run's last word may overlap the one before.
 */
import { isUtf8 } from 'node:buffer';
import { BadDataError } from '../diagnostics/errors.js';

const WORD = 4;
/** Two words. Optimised code moves and compares them without making a BigInt. */
const PAIR = 8;
const LONG_RUN = 512;
const VIEW = Symbol('view');

/** Kept on the buffer, since making one takes longer than most copies. */
export function viewOf(bytes: Buffer & { [VIEW]?: DataView }): DataView {
  return bytes[VIEW] ?? attachView(bytes);
}

function attachView(bytes: Buffer): DataView {
  const value = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  Object.defineProperty(bytes, VIEW, { value });
  return value;
}

export const isShortRun = (length: number): boolean => length >= PAIR && length <= LONG_RUN;

/** The runs must not overlap. */
export function copyBytes(from: Buffer, start: number, end: number, to: Buffer, at: number): void {
  if (isShortRun(end - start)) copyShortRun(viewOf(from), start, end, viewOf(to), at);
  else copyOddRun(from, start, end, to, at);
}

/** For a caller that has the views at hand, and a run that `isShortRun`. */
export function copyShortRun(
  source: DataView,
  start: number,
  end: number,
  target: DataView,
  to: number,
): void {
  const shift = to - start;
  const last = end - PAIR;
  for (let at = start; at < last; at += PAIR)
    target.setBigInt64(at + shift, source.getBigInt64(at, true), true);
  target.setBigInt64(last + shift, source.getBigInt64(last, true), true);
}

function copyOddRun(from: Buffer, start: number, end: number, to: Buffer, at: number): void {
  if (end - start > LONG_RUN) {
    from.copy(to, at, start, end);
  } else if (end - start >= WORD) {
    const source = viewOf(from);
    const target = viewOf(to);
    target.setInt32(at, source.getInt32(start, true), true);
    target.setInt32(at + end - start - WORD, source.getInt32(end - WORD, true), true);
  } else {
    for (let byte = start; byte < end; byte++) to[at + byte - start] = from[byte]!;
  }
}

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
  let at = start;
  for (const view = viewOf(bytes); at + WORD <= end; at += WORD) bits |= view.getInt32(at, true);
  for (; at < end; at++) bits |= bytes[at]!;
  if (bits & 0x80808080 && !isUtf8(bytes.subarray(start, end)))
    throw new BadDataError('text is not UTF-8');
}
