import { isUtf8 } from 'node:buffer';
import type { FileHandle } from 'node:fs/promises';
import { withFile } from './file-bytes.js';
import { LineMatcher, type LinePattern, type Scanned } from './line-matcher.js';
import { MAX_ROW_LENGTH } from './table.js';

/** Some bytes of a file, which should be lines of one form. */
export interface Stretch {
  readonly path: string;
  readonly pattern: LinePattern;
  readonly start: number;
  readonly end: number;
  /** What its last line may lack, if that is the file's last. */
  readonly lastLineEnd: string | undefined;
}

/** A place between two lines. */
export interface Mark {
  readonly position: number;
  /** How many lie before it. */
  readonly lines: number;
}

export interface Reached extends Pick<Scanned, 'isPlain' | 'odd'> {
  /** Up to here, the stretch is whole lines of the form or odd ones, in UTF-8. */
  readonly position: number;
  /** Some places on the way, after the start and up to `position`. */
  readonly marks: readonly Mark[];
}

/** No line is proved that is longer than a row may be. */
const BUFFER_BYTES = MAX_ROW_LENGTH;
/** Each read leaves a mark, and slices need enough to be cut evenly. */
const LEAST_READS = 32;

/** It stops at the end, or before a line that it can neither prove nor pass over. */
export const scanStretch = (stretch: Stretch): Promise<Reached> =>
  withFile(stretch.path, 'r', (file) => scanFile(file, stretch));

async function scanFile(file: FileHandle, stretch: Stretch): Promise<Reached> {
  const { pattern, end, lastLineEnd } = stretch;
  const matcher = new LineMatcher(pattern);
  const buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  const marks: Mark[] = [];
  let position = stretch.start;
  let readBytes = Math.ceil((end - position) / LEAST_READS);
  while (position < end) {
    const most = Math.min(BUFFER_BYTES, end - position);
    const { bytesRead } = await file.read(buffer, 0, Math.min(readBytes, most), position);
    const bytes = buffer.subarray(0, bytesRead);
    let taken = matcher.take(bytes, position);
    if (taken === 0 && readBytes < most) {
      readBytes *= 2;
      continue;
    }
    if (taken === 0 && lastLineEnd !== undefined && most < BUFFER_BYTES) {
      const last = Buffer.concat([bytes, Buffer.from(lastLineEnd)]);
      if (matcher.take(last, position) === last.length) taken = bytes.length;
    }
    if (taken === 0 || !isUtf8(bytes.subarray(0, taken))) break;
    position += taken;
    marks.push({ position, lines: matcher.lines });
  }
  // A last line may have been given its end, and lines that are not UTF-8 were not taken after all.
  const odd = matcher.odd
    .filter(({ start }) => start < position)
    .map((line) => ({ ...line, end: Math.min(line.end, position) }));
  return { position, marks, isPlain: matcher.isPlain, odd };
}
