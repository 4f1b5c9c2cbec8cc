import { isUtf8 } from 'node:buffer';
import { open } from 'node:fs/promises';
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

export interface Reached extends Scanned {
  /** Up to here, the stretch is whole lines of the form, in UTF-8. */
  readonly position: number;
}

/** No line is proved that is longer than a row may be. */
const BUFFER_BYTES = MAX_ROW_LENGTH;

export async function bytesAt(path: string, start: number, length: number): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, start);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

/** It stops at the end, or before a line that is not of the form or is not UTF-8. */
export async function scanStretch(stretch: Stretch): Promise<Reached> {
  const { path, pattern, end, lastLineEnd } = stretch;
  const matcher = new LineMatcher(pattern);
  const buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  const file = await open(path);
  let position = stretch.start;
  try {
    while (position < end) {
      const length = Math.min(BUFFER_BYTES, end - position);
      const bytes = buffer.subarray(0, (await file.read(buffer, 0, length, position)).bytesRead);
      let taken = matcher.take(bytes);
      if (taken === 0 && lastLineEnd !== undefined && length < BUFFER_BYTES) {
        const last = Buffer.concat([bytes, Buffer.from(lastLineEnd)]);
        if (matcher.take(last) === last.length) taken = bytes.length;
      }
      if (taken === 0 || !isUtf8(bytes.subarray(0, taken))) break;
      position += taken;
    }
  } finally {
    await file.close();
  }
  return { position, lines: matcher.lines, isPlain: matcher.isPlain };
}
