/**
 * Work on short runs of bytes, four or eight at a time. For runs as short as keys and cells, that beats both
 * a call into the runtime and a loop over single bytes. A run's last word may overlap the one before.
 */
import { isUtf8 } from 'node:buffer';
import { BadDataError } from '../diagnostics/errors.js';

const WORD = 4;
/** Two words, which only a double holds at once. */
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
  for (let at = start; at < last; at += PAIR) copyPair(source, at, target, shift);
  copyPair(source, last, target, shift);
}

function copyPair(source: DataView, at: number, target: DataView, shift: number): void {
  const pair = source.getFloat64(at, true);
  // Every double but a NaN keeps its bits.
  if (Number.isNaN(pair)) copyWords(source, at, at + WORD, target, shift);
  else target.setFloat64(at + shift, pair, true);
}

function copyWords(
  source: DataView,
  first: number,
  second: number,
  target: DataView,
  shift: number,
): void {
  target.setInt32(first + shift, source.getInt32(first, true), true);
  target.setInt32(second + shift, source.getInt32(second, true), true);
}

function copyOddRun(from: Buffer, start: number, end: number, to: Buffer, at: number): void {
  if (end - start > LONG_RUN) from.copy(to, at, start, end);
  else if (end - start >= WORD) copyWords(viewOf(from), start, end - WORD, viewOf(to), at - start);
  else for (let byte = start; byte < end; byte++) to[at + byte - start] = from[byte]!;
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
  if (end - start < PAIR) return equalByByte(one, start, end, other, shift);
  const left = viewOf(one);
  const right = viewOf(other);
  const last = end - PAIR;
  for (let at = start; ; at = Math.min(at + PAIR, last)) {
    const pair = left.getFloat64(at, true);
    // Equal doubles have equal bits, unless they are zeros. A NaN equals nothing.
    const isSure = pair !== 0 && pair === right.getFloat64(at + shift, true);
    if (!isSure && !equalByByte(one, at, at + PAIR, other, shift)) return false;
    if (at === last) return true;
  }
}

function equalByByte(
  one: Buffer,
  start: number,
  end: number,
  other: Buffer,
  shift: number,
): boolean {
  for (let byte = start; byte < end; byte++) if (one[byte] !== other[byte + shift]) return false;
  return true;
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
