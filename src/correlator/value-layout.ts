/**
 * How a monitor's values lie in its heap, in words. The values of one write share a **block**: a
 * header, an entry for each value, then their cells. A value's address is its entry's.
 */

/** In its column's queue, and in no tuple yet. */
export const WAITING = 0;
/** Unwatched, and travelling with the watched values of its write. It is in no queue. */
export const RIDING = 1;
/** Already in a tuple, and still in its queue because `deleteOnGet` is false. */
export const KEPT = 2;
/** Removed from a block that still has other values. */
export const GONE = 3;

// A block's header.
/** Among the arrivals. */
export const PLACE = 0;
export const BLOCK_WORDS = 1;
export const RECORD = 2;
/** How many values it was made with, above whether they have saved ids, above how many are left. */
export const COUNTS = 3;
export const OFFSET = 4;
export const TIME = 6;
export const ENTRIES = 8;

export const MADE_SHIFT = 16;
export const IS_SAVED = 0x8000;
export const LEFT_MASK = 0x7fff;

// A value's entry. Its cell is a range of the heap's bytes.
export const NEXT_IN_QUEUE = 0;
/** How far the entry is from its block, above its column, above its role. */
export const TAG = 1;
export const CELL_START = 2;
export const CELL_LENGTH = 3;
export const SAVED_ID = 4;
export const ENTRY_WORDS = 5;

export const ROLE_MASK = 3;
export const COLUMN_SHIFT = 2;
export const COLUMN_MASK = 0xfff;
export const DISTANCE_SHIFT = 14;

// A key's record. A queue is its head, and how many values wait behind that. Those form a ring,
// whose last is the head's next. So a queue of one, as most are, has no links to keep.
export const VALUE_COUNT = 0;
export const QUEUES = 1;
export const QUEUE_WORDS = 2;

export const queueOf = (record: number, column: number): number =>
  record + QUEUES + column * QUEUE_WORDS;
