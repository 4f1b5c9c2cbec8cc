import type { Arrivals } from './arrivals.js';
import type { Heap } from './heap.js';
import type { KeyIndex } from './key-index.js';
import { ENTRIES, ENTRY_WORDS, queueOf, RECORD, VALUE_COUNT } from './value-layout.js';

const WARMED_PLACES = 256;
/** The processor fetches so many together. */
const LINE_WORDS = 16;

/**
 * Brings what will soon be needed into the processor's cache, and changes nothing. Among a million
 * keys each record and block is a wait for memory, and here the waits overlap.
 */
export class CacheWarmer {
  readonly #heap: Heap;
  readonly #keys: KeyIndex;
  readonly #arrivals: Arrivals;
  readonly #places = new Int32Array(4096);

  constructor(heap: Heap, keys: KeyIndex, arrivals: Arrivals) {
    this.#arrivals = arrivals;
    this.#heap = heap;
    this.#keys = keys;
  }

  /** Records, with the values of those that their next write may complete. */
  warmRecords(records: Int32Array, count: number, watched: Int32Array): void {
    const { words } = this.#heap;
    let loaded = 0;
    for (let index = 0; index < count; index++) {
      const last = (this.#keys.keyStart(records[index]!) >> 2) + 2;
      for (let word = records[index]!; word < last; word += LINE_WORDS) loaded |= words[word]!;
      loaded |= words[last]!;
    }
    const values = this.#places;
    const nearlyAll = (watched.length * 3) >> 2;
    let found = 0;
    for (let index = 0; index < count && found + watched.length < values.length; index++) {
      const record = records[index]!;
      if (words[record + VALUE_COUNT]! < nearlyAll) continue;
      for (let place = 0; place < watched.length; place++) {
        const head = words[queueOf(record, watched[place]!)]!;
        if (head !== 0) values[found++] = head;
      }
    }
    for (let index = 0; index < found; index++)
      loaded |= words[values[index]! - ENTRIES]! | words[values[index]! + ENTRY_WORDS + 1]!;
    this.#heap.touched = loaded;
  }

  /** The blocks from a place among the arrivals on, a few at a time and with their keys. */
  *blocksFrom(first: number): Generator<Int32Array> {
    const { end } = this.#arrivals;
    for (let place = first; place < end; place += WARMED_PLACES) {
      const until = Math.min(place + WARMED_PLACES, end);
      const count = this.#arrivals.copy(place, until, this.#places, 0);
      this.#warmBlocks(this.#places, count);
      yield this.#places.subarray(0, count);
    }
  }

  #warmBlocks(blocks: Int32Array, count: number): void {
    const { words } = this.#heap;
    let loaded = 0;
    for (let index = 0; index < count; index++)
      loaded |= words[blocks[index]!]! | words[blocks[index]! + ENTRIES + ENTRY_WORDS + 1]!;
    for (let index = 0; index < count; index++) {
      const key = this.#keys.keyStart(words[blocks[index]! + RECORD]!) >> 2;
      loaded |= words[key - 1]! | words[key + 2]!;
    }
    this.#heap.touched = loaded;
  }
}
