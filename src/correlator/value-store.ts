import { putBytes } from '../bytes/byte-runs.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import type { Row } from '../columns/row.js';
import { Arrivals } from './arrivals.js';
import { CacheWarmer } from './cache-warmer.js';
import { Heap, wordsFor } from './heap.js';
import { KeyIndex } from './key-index.js';
import {
  BLOCK_WORDS,
  CELL_LENGTH,
  CELL_START,
  COLUMN_MASK,
  COLUMN_SHIFT,
  COUNTS,
  DISTANCE_SHIFT,
  ENTRIES,
  ENTRY_WORDS,
  GONE,
  IS_SAVED,
  KEPT,
  LEFT_MASK,
  MADE_SHIFT,
  NEXT_IN_QUEUE,
  OFFSET,
  QUEUE_WORDS,
  QUEUES,
  queueOf,
  RECORD,
  RIDING,
  ROLE_MASK,
  SAVED_ID,
  TAG,
  TIME,
  VALUE_COUNT,
  WAITING,
} from './value-layout.js';

/** About what the journal adds to a value's key and cell. */
const SAVED_OVERHEAD_BYTES = 8;
/** About what a value takes beside its cell, in a block of its own. */
const HELD_OVERHEAD_BYTES = 48;
/** A block stays whole until its last value goes, so large cells don't share one. */
const SHARED_BYTES = 256;
const SHARED_BYTES_PER_VALUE = 32;
const ONLY_PLACE = new Int32Array(1);

/** The values that a monitor holds. Values, blocks and records are addresses in a heap, and 0 is none. */
export class ValueStore {
  readonly heap: Heap;
  readonly keys: KeyIndex;
  readonly warmer: CacheWarmer;
  readonly arrivals: Arrivals;

  /** The journal's ids, as varints, of the values that were since removed or kept. */
  readonly removedIds: ByteWriter = new ByteWriter();
  readonly keptIds: ByteWriter = new ByteWriter();

  readonly #single = new Int32Array(1);
  readonly #width: number;
  #values = 0;
  #cellBytes = 0;
  /** Each value's key. */
  #keyBytes = 0;

  constructor(width: number, spareBytes: number) {
    this.heap = new Heap(spareBytes);
    this.keys = new KeyIndex(this.heap, QUEUES + width * QUEUE_WORDS);
    this.#width = width;
    this.arrivals = new Arrivals(this.heap);
    this.warmer = new CacheWarmer(this.heap, this.keys, this.arrivals);
  }

  /** About how large a snapshot would be. */
  get snapshotBytes(): number {
    return this.#values * SAVED_OVERHEAD_BYTES + this.#keyBytes + this.#cellBytes;
  }

  /** What counts against a memory limit. It leaves out how values share blocks, which a restore changes. */
  get heldBytes(): number {
    return this.#values * HELD_OVERHEAD_BYTES + this.#cellBytes + this.keys.heldBytes;
  }

  get oldest(): number {
    const block = this.arrivals.oldest;
    return block && this.#nearest(block, block + ENTRIES, 1, 0);
  }

  record(value: number): number {
    return this.heap.words[this.#block(value) + RECORD]!;
  }

  column(value: number): number {
    return (this.heap.words[value + TAG]! >> COLUMN_SHIFT) & COLUMN_MASK;
  }

  role(value: number): number {
    return this.heap.words[value + TAG]! & ROLE_MASK;
  }

  /** The position of the value's write. */
  offset(value: number): number {
    return this.heap.doubles[(this.#block(value) + OFFSET) >> 1]!;
  }

  timeMs(value: number): number {
    return this.heap.doubles[(this.#block(value) + TIME) >> 1]!;
  }

  newer(value: number): number {
    return this.#nearest(this.#block(value), value + ENTRY_WORDS, 1, this.arrivals.end);
  }

  /** The value of the same write that comes after (1) or before (-1), or 0. Watched values come first. */
  besideInWrite(value: number, direction: 1 | -1): number {
    const entry = value + direction * ENTRY_WORDS;
    // A write has no more blocks than the table has columns.
    const next = this.#nearest(this.#block(value), entry, direction, this.#width);
    return next !== 0 && this.offset(next) === this.offset(value) ? next : 0;
  }

  /** Where the cell lies in the heap's bytes. */
  cellStart(value: number): number {
    return this.heap.words[value + CELL_START]!;
  }

  cellEnd(value: number): number {
    return this.cellStart(value) + this.heap.words[value + CELL_LENGTH]!;
  }

  head(record: number, column: number): number {
    return this.heap.words[queueOf(record, column)]!;
  }

  queueLength(record: number, column: number): number {
    const behind = this.heap.words[queueOf(record, column) + 1]!;
    return this.head(record, column) === 0 ? 0 : behind + 1;
  }

  valueCount(record: number): number {
    return this.heap.words[record + VALUE_COUNT]!;
  }

  isEmpty(record: number): boolean {
    return this.valueCount(record) === 0;
  }

  /**
   * Adds the first `count` of `columns` from a write. Each column's place then has its value.
   * The first `waitingCount` are yet to be enqueued, and the others ride.
   */
  add(
    record: number,
    write: Row,
    columns: Int32Array,
    count: number,
    waitingCount: number,
    offset: number,
    timeMs: number,
  ): void {
    const { starts, ends } = write;
    let start = starts[columns[0]!]!;
    let end = 0;
    for (let index = 0; index < count; index++) {
      const column = columns[index]!;
      start = Math.min(start, starts[column]!);
      end = Math.max(end, ends[column]!);
    }
    if (count > 1 && end - start > SHARED_BYTES + count * SHARED_BYTES_PER_VALUE) {
      for (let index = 0; index < count; index++)
        this.add(record, write, columns.subarray(index), 1, waitingCount - index, offset, timeMs);
      return;
    }
    const cells = ENTRIES + count * ENTRY_WORDS;
    const block = this.#addBlock(record, count, cells + wordsFor(end - start));
    const { words, doubles, view } = this.heap;
    doubles[(block + OFFSET) >> 1] = offset;
    doubles[(block + TIME) >> 1] = timeMs;
    putBytes(view, (block + cells) * 4, write.cells.bytes, start, end);
    const shift = (block + cells) * 4 - start;
    let cellBytes = 0;
    for (let index = 0, distance = ENTRIES; index < count; index++, distance += ENTRY_WORDS) {
      const column = columns[index]!;
      const cellStart = starts[column]!;
      const length = ends[column]! - cellStart;
      const role = index < waitingCount ? WAITING : RIDING;
      const value = block + distance;
      words[value + TAG] = (distance << DISTANCE_SHIFT) | (column << COLUMN_SHIFT) | role;
      words[value + CELL_START] = cellStart + shift;
      words[value + CELL_LENGTH] = length;
      cellBytes += length;
      columns[index] = value;
    }
    this.#cellBytes += cellBytes;
  }

  /** Puts a value at the end of its column's queue. */
  enqueue(record: number, value: number): void {
    const { words } = this.heap;
    const queue = queueOf(record, this.column(value));
    const head = words[queue]!;
    if (head === 0) {
      words[queue] = value;
      return;
    }
    const last = words[queue + 1]!++ === 0 ? value : words[head + NEXT_IN_QUEUE]!;
    words[value + NEXT_IN_QUEUE] = words[last + NEXT_IN_QUEUE]!;
    words[last + NEXT_IN_QUEUE] = value;
    words[head + NEXT_IN_QUEUE] = value;
  }

  /** The same for the first `count` of some values, until one's queue is not empty. Returns how many that were. */
  startQueues(record: number, values: Int32Array, count: number): number {
    const { words } = this.heap;
    let index = 0;
    for (; index < count; index++) {
      const value = values[index]!;
      const queue = queueOf(record, this.column(value));
      if (words[queue] !== 0) break;
      words[queue] = value;
    }
    return index;
  }

  /** The value must be riding, or at the head of its queue. Its record stays, even if empty. */
  remove(value: number): void {
    this.#single[0] = value;
    this.removeEach(this.record(value), this.#single, ONLY_PLACE);
  }

  /** The same for a record's values at some places of a list, which may hold 0. */
  removeEach(record: number, values: Int32Array, places: Int32Array): void {
    const { words } = this.heap;
    let count = 0;
    let cellBytes = 0;
    for (let index = 0; index < places.length; index++) {
      const value = values[places[index]!]!;
      if (value === 0) continue;
      const tag = words[value + TAG]!;
      if ((tag & ROLE_MASK) !== RIDING) {
        const queue = queueOf(record, (tag >> COLUMN_SHIFT) & COLUMN_MASK);
        words[queue] = words[queue + 1] === 0 ? 0 : this.#nextHead(queue);
      }
      words[value + TAG] = tag | GONE;
      count++;
      cellBytes += words[value + CELL_LENGTH]!;
      const block = value - (tag >> DISTANCE_SHIFT);
      const counts = --words[block + COUNTS]!;
      if (counts & IS_SAVED) this.removedIds.varint(words[value + SAVED_ID]!);
      if ((counts & LEFT_MASK) === 0) this.#removeBlock(block);
    }
    words[record + VALUE_COUNT]! -= count;
    this.#values -= count;
    this.#cellBytes -= cellBytes;
  }

  /** Removes the values of a record that has none but the heads of these columns, a block at a time. Close it next. */
  removeAll(record: number, columns: Int32Array): void {
    const { words } = this.heap;
    this.#values -= this.valueCount(record);
    for (let index = 0, left = this.valueCount(record); left > 0; index++) {
      const block = this.#block(this.head(record, columns[index]!));
      const counts = words[block + COUNTS]!;
      if (counts === 0) continue;
      const end = block + ENTRIES + (counts >> MADE_SHIFT) * ENTRY_WORDS;
      let cellBytes = 0;
      for (let value = block + ENTRIES; value < end; value += ENTRY_WORDS) {
        if ((words[value + TAG]! & ROLE_MASK) === GONE) continue;
        cellBytes += words[value + CELL_LENGTH]!;
        if (counts & IS_SAVED) this.removedIds.varint(words[value + SAVED_ID]!);
      }
      this.#cellBytes -= cellBytes;
      left -= counts & LEFT_MASK;
      this.#removeBlock(block);
      words[block + COUNTS] = 0;
    }
    words[record + VALUE_COUNT] = 0;
  }

  keep(value: number): void {
    const role = this.role(value);
    if (role === KEPT) return;
    if (role === RIDING) this.enqueue(this.record(value), value);
    const { words } = this.heap;
    words[value + TAG] = (words[value + TAG]! & ~ROLE_MASK) | KEPT;
    if (words[this.#block(value) + COUNTS]! & IS_SAVED)
      this.keptIds.varint(words[value + SAVED_ID]!);
  }

  /** All values of a block get theirs together. */
  setSavedId(value: number, id: number): void {
    const { words } = this.heap;
    words[value + SAVED_ID] = id;
    words[this.#block(value) + COUNTS]! |= IS_SAVED;
  }

  /** Takes the first value out of the ring behind a queue's head. */
  #nextHead(queue: number): number {
    const { words } = this.heap;
    const last = words[words[queue]! + NEXT_IN_QUEUE]!;
    const first = words[last + NEXT_IN_QUEUE]!;
    words[last + NEXT_IN_QUEUE] = words[first + NEXT_IN_QUEUE]!;
    words[first + NEXT_IN_QUEUE] = last;
    words[queue + 1]!--;
    return first;
  }

  #block(value: number): number {
    return value - (this.heap.words[value + TAG]! >> DISTANCE_SHIFT);
  }

  /** The first value that is not gone, from an entry on, towards the newer (1) or the older (-1). */
  #nearest(block: number, entry: number, direction: 1 | -1, reach: number): number {
    const { words } = this.heap;
    const first = block + ENTRIES;
    const end = first + (words[block + COUNTS]! >> MADE_SHIFT) * ENTRY_WORDS;
    for (let value = entry; value >= first && value < end; value += direction * ENTRY_WORDS)
      if ((words[value + TAG]! & ROLE_MASK) !== GONE) return value;
    const next = this.arrivals.beside(block, direction, reach);
    if (next === 0) return 0;
    const place = direction > 0 ? 0 : (words[next + COUNTS]! >> MADE_SHIFT) - 1;
    return this.#nearest(next, next + ENTRIES + place * ENTRY_WORDS, direction, 0);
  }

  #addBlock(record: number, count: number, size: number): number {
    const block = this.heap.allocate(size);
    const { words } = this.heap;
    words[block + RECORD] = record;
    words[block + COUNTS] = (count << MADE_SHIFT) | count;
    words[block + BLOCK_WORDS] = size;
    this.arrivals.add(block);
    words[record + VALUE_COUNT]! += count;
    this.#values += count;
    this.#keyBytes += count * this.keys.keyLength(record);
    return block;
  }

  #removeBlock(block: number): void {
    const { words } = this.heap;
    this.arrivals.remove(block);
    const count = words[block + COUNTS]! >> MADE_SHIFT;
    this.#keyBytes -= count * this.keys.keyLength(words[block + RECORD]!);
    this.heap.free(block, words[block + BLOCK_WORDS]!);
  }
}
