import type { Batch } from '../record-cursor.js';

const LEAST_BYTES = 2 ** 20;
const MOST_BYTES = 2 ** 22;
/** About as many as the least fetch has of small writes. A monitor paces its partitions only between fetches. */
const MOST_RECORDS = 30_000;
/** All readers of a process share this much for their larger fetches. */
const SHARED_BYTES = 2 ** 24;

const behind = new Set<FetchSize>();

/** How much one reader asks for. In a backlog of large records, more at a time saves requests and commits. */
export class FetchSize {
  bytes: number = LEAST_BYTES;
  #isClosed = false;

  /** Call with what each fetch gave, and how large that was before it was unpacked. */
  follow({ segments, offset, nextOffset, caughtUp }: Batch, fetchedBytes: number): void {
    const unpacked = segments.reduce((sum, { records }) => sum + records.length, 0);
    this.bytes = LEAST_BYTES;
    behind.delete(this);
    if (caughtUp || unpacked === 0 || this.#isClosed) return;
    behind.add(this);
    const fitting = (unpacked / (nextOffset - offset)) * MOST_RECORDS;
    const wanted = Math.min(MOST_BYTES, SHARED_BYTES / behind.size, fitting);
    this.bytes = Math.max(LEAST_BYTES, Math.floor(wanted * Math.min(1, fetchedBytes / unpacked)));
  }

  close(): void {
    this.#isClosed = true;
    behind.delete(this);
  }
}
