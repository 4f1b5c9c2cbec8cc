import { isUtf8 } from 'node:buffer';
import { BadDataError } from '../diagnostics/errors.js';

/** Most text is ASCII, and a loop sees that sooner than a call into the runtime. */
export function checkUtf8(bytes: Buffer, start: number, end: number): void {
  let at = start;
  while (at < end && bytes[at]! < 0x80) at++;
  if (at < end && !isUtf8(bytes.subarray(at, end))) throw new BadDataError('text is not UTF-8');
}
