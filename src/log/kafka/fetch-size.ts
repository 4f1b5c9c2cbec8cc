import type { Batch } from '../record-cursor.js';

const LEAST_BYTES = 2 ** 20;
const MOST_BYTES = 2 ** 22;
/** All readers of a process share this much for their larger fetches. */
const SHARED_BYTES = 2 ** 24;

const behind = new Set<FetchSize>();

/** How much one reader asks for. In a backlog, more at a time saves requests and commits. */
export class FetchSize {
  bytes: number = LEAST_BYTES;
  readonly #mostRecords: number;
  #isClosed = false;

  /** The least fetch may have more records than this. */
  constructor(mostRecords: number) {
    this.#mostRecords = mostRecords;
  }

  /** Call with what each fetch gave, and how large that was before it was unpacked. */
  follow({ segments, offset, nextOffset, caughtUp }: Batch, fetchedBytes: number): void {
    const unpacked = segments.reduce((sum, { records }) => sum + records.length, 0);
    this.bytes = LEAST_BYTES;
    behind.delete(this);
    if (caughtUp || unpacked === 0 || this.#mostRecords === 0 || this.#isClosed) return;
    behind.add(this);
    const fitting = (unpacked / (nextOffset - offset)) * this.#mostRecords;
    const wanted = Math.min(MOST_BYTES, SHARED_BYTES / behind.size, fitting);
    this.bytes = Math.max(LEAST_BYTES, Math.floor(wanted * Math.min(1, fetchedBytes / unpacked)));
  }

  close(): void {
    this.#isClosed = true;
    behind.delete(this);
  }
}
