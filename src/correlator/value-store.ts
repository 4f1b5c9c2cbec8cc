import { copyBytes } from '../bytes/byte-runs.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import { Heap, wordsFor } from './heap.js';
import { KeyIndex } from './key-index.js';

/** In its column's queue, and in no tuple yet. */
export const WAITING = 0;
/** Unwatched, and travelling with the watched values of its write. It is in no queue. */
export const RIDING = 1;
/** Already in a tuple, and still in its queue because `deleteOnGet` is false. */
export const KEPT = 2;

// The words of a value.
const OLDER = 0;
const NEWER = 1;
const NEXT_IN_QUEUE = 2;
const RECORD = 3;
const OFFSET = 4;
const TIME = 6;
const SAVED_ID = 8;
const COLUMN_AND_ROLE = 9;
const CELL_LENGTH = 10;
const CELL = 11;

// The words of a record. A queue is a ring, given by its last value and its length.
const VALUE_COUNT = 0;
const QUEUES = 1;

const WARMED_KEYS = 128;
const RECENT = 2 ** 16;

/** About what the journal adds to a value's key and cell. */
const SAVED_OVERHEAD_BYTES = 8;

/**
 * The values that a monitor holds. Values and records are addresses in a heap, and 0 is none.
 * Each value is in one list by arrival, where those of one write lie together.
 */
export class ValueStore {
  readonly heap: Heap = new Heap();
  readonly keys: KeyIndex;
  oldest = 0;
  /** About how large a snapshot would be. */
  snapshotBytes = 0;

  /** The oldest value that the journal lacks. It lacks all newer ones too. */
  firstUnsaved = 0;
  /** The journal's ids, as varints, of the values that were since removed or kept. */
  readonly removedIds: ByteWriter = new ByteWriter();
  readonly keptIds: ByteWriter = new ByteWriter();

  readonly #warmed = new Int32Array(1024);
  /** A ring of where values were last added. Some have gone since, so it is only a hint. */
  readonly #recent = new Int32Array(RECENT);
  #recentStart = 0;
  #recentEnd = 0;
  #newest = 0;

  constructor(width: number) {
    this.keys = new KeyIndex(this.heap, QUEUES + width * 2);
  }

  record(value: number): number {
    return this.heap.words[value + RECORD]!;
  }

  column(value: number): number {
    return this.heap.words[value + COLUMN_AND_ROLE]! >> 2;
  }

  role(value: number): number {
    return this.heap.words[value + COLUMN_AND_ROLE]! & 3;
  }

  /** The position of the value's write. */
  offset(value: number): number {
    return this.heap.doubles[(value + OFFSET) >> 1]!;
  }

  timeMs(value: number): number {
    return this.heap.doubles[(value + TIME) >> 1]!;
  }

  older(value: number): number {
    return this.heap.words[value + OLDER]!;
  }

  newer(value: number): number {
    return this.heap.words[value + NEWER]!;
  }

  /** Where the cell lies in the heap's bytes. */
  cellStart(value: number): number {
    return (value + CELL) * 4;
  }

  cellEnd(value: number): number {
    return (value + CELL) * 4 + this.heap.words[value + CELL_LENGTH]!;
  }

  head(record: number, column: number): number {
    const { words } = this.heap;
    const last = words[record + QUEUES + column * 2]!;
    return last === 0 ? 0 : words[last + NEXT_IN_QUEUE]!;
  }

  queueLength(record: number, column: number): number {
    return this.heap.words[record + QUEUES + column * 2 + 1]!;
  }

  valueCount(record: number): number {
    return this.heap.words[record + VALUE_COUNT]!;
  }

  isEmpty(record: number): boolean {
    return this.valueCount(record) === 0;
  }

  add(
    record: number,
    column: number,
    role: number,
    cell: Buffer,
    start: number,
    end: number,
    offset: number,
    timeMs: number,
  ): number {
    const value = this.heap.allocate(CELL + wordsFor(end - start));
    const { words, doubles, bytes } = this.heap;
    words[value + OLDER] = this.#newest;
    words[value + NEWER] = 0;
    words[value + RECORD] = record;
    doubles[(value + OFFSET) >> 1] = offset;
    doubles[(value + TIME) >> 1] = timeMs;
    words[value + SAVED_ID] = 0;
    words[value + COLUMN_AND_ROLE] = (column << 2) | role;
    words[value + CELL_LENGTH] = end - start;
    copyBytes(cell, start, end, bytes, (value + CELL) * 4);

    if (this.#newest === 0) this.oldest = value;
    else words[this.#newest + NEWER] = value;
    this.#newest = value;
    this.#recent[this.#recentEnd++ & (RECENT - 1)] = value;
    if (this.firstUnsaved === 0) this.firstUnsaved = value;
    words[record + VALUE_COUNT]!++;
    this.snapshotBytes += this.#savedBytes(value, record);
    if (role !== RIDING) this.#enqueue(record, column, value);
    return value;
  }

  /** The value must be riding, or at the head of its queue. Its record stays, even if empty. */
  remove(value: number): void {
    const { words } = this.heap;
    const record = words[value + RECORD]!;
    if (this.role(value) !== RIDING) {
      const queue = record + QUEUES + this.column(value) * 2;
      if (--words[queue + 1]! === 0) words[queue] = 0;
      else words[words[queue]! + NEXT_IN_QUEUE] = words[value + NEXT_IN_QUEUE]!;
    }
    const older = words[value + OLDER]!;
    const newer = words[value + NEWER]!;
    if (older === 0) this.oldest = newer;
    else words[older + NEWER] = newer;
    if (newer === 0) this.#newest = older;
    else words[newer + OLDER] = older;

    if (value === this.firstUnsaved) this.firstUnsaved = newer;
    if (words[value + SAVED_ID] !== 0) this.removedIds.varint(words[value + SAVED_ID]!);
    words[record + VALUE_COUNT]!--;
    this.snapshotBytes -= this.#savedBytes(value, record);
    this.heap.free(value, CELL + wordsFor(words[value + CELL_LENGTH]!));
  }

  keep(value: number): void {
    const role = this.role(value);
    if (role === KEPT) return;
    const { words } = this.heap;
    const column = this.column(value);
    if (role === RIDING) this.#enqueue(this.record(value), column, value);
    words[value + COLUMN_AND_ROLE] = (column << 2) | KEPT;
    if (words[value + SAVED_ID] !== 0) this.keptIds.varint(words[value + SAVED_ID]!);
  }

  /**
   * Brings records into the processor's cache, with the values that their next write would take.
   * Among a million keys each of these is a wait for memory, and here the waits overlap.
   */
  warm(records: Int32Array, count: number, watched: readonly number[]): void {
    const { words } = this.heap;
    let loaded = 0;
    for (let index = 0; index < count; index++) {
      loaded |= words[records[index]!]! | words[(this.keys.keyStart(records[index]!) >> 2) + 2]!;
    }
    const values = this.#warmed;
    let found = 0;
    for (let index = 0; index < count && found + watched.length < values.length; index++) {
      const record = records[index]!;
      if (words[record + VALUE_COUNT]! < watched.length - 1) continue;
      for (const column of watched) values[found++] = words[record + QUEUES + column * 2]!;
    }
    for (let index = 0; index < found; index++)
      loaded |= words[values[index]!]! | words[values[index]! + CELL + 1]!;
    this.heap.touched = loaded;
  }

  /** Brings the values of a record's queues into the cache, like `warm`. */
  warmQueues(record: number, columns: readonly number[]): void {
    const { words } = this.heap;
    let loaded = 0;
    for (let index = 0; index < columns.length; index++) {
      const last = words[record + QUEUES + columns[index]! * 2]!;
      loaded |= words[last]! | words[last + CELL + 1]!;
    }
    this.heap.touched = loaded;
  }

  /** Brings the keys of some values into the cache, like `warm`. Returns the value after the last. */
  warmKeysFrom(first: number): number {
    const { words } = this.heap;
    const values = this.#warmed;
    // Along the list each value is found only once the one before has come. The ring knows them at once.
    let at = Math.max(this.#recentStart, this.#recentEnd - RECENT);
    while (at < this.#recentEnd && this.#recent[at & (RECENT - 1)] !== first) at++;
    this.#recentStart = at;
    let loaded = 0;
    for (const end = Math.min(at + WARMED_KEYS * 1.25, this.#recentEnd); at < end; at++) {
      loaded |= words[this.#recent[at & (RECENT - 1)]! + NEWER]!;
    }
    let count = 0;
    let next = first;
    for (; next !== 0 && count < WARMED_KEYS; next = words[next + NEWER]!) values[count++] = next;
    for (let index = 0; index < count; index++) {
      const key = this.keys.keyStart(words[values[index]! + RECORD]!) >> 2;
      loaded |= words[values[index]! + CELL + 1]! | words[key - 1]! | words[key + 3]!;
    }
    this.heap.touched = loaded;
    return next;
  }

  setSavedId(value: number, id: number): void {
    this.heap.words[value + SAVED_ID] = id;
  }

  #enqueue(record: number, column: number, value: number): void {
    const { words } = this.heap;
    const queue = record + QUEUES + column * 2;
    const last = words[queue]!;
    words[value + NEXT_IN_QUEUE] = last === 0 ? value : words[last + NEXT_IN_QUEUE]!;
    if (last !== 0) words[last + NEXT_IN_QUEUE] = value;
    words[queue] = value;
    words[queue + 1]!++;
  }

  #savedBytes(value: number, record: number): number {
    return (
      SAVED_OVERHEAD_BYTES + this.keys.keyLength(record) + this.heap.words[value + CELL_LENGTH]!
    );
  }
}
