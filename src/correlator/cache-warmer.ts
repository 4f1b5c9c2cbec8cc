import type { Heap } from './heap.js';
import type { KeyIndex } from './key-index.js';
import {
  DISTANCE_SHIFT,
  ENTRIES,
  ENTRY_WORDS,
  NEWER,
  OLDER,
  queueOf,
  RECORD,
  TAG,
  VALUE_COUNT,
} from './value-layout.js';

const WARMED_KEYS = 128;
const RECENT = 2 ** 17;

/**
 * Brings what will soon be needed into the processor's cache, and changes nothing. Among a million
 * keys each record and block is a wait for memory, and here the waits overlap.
 */
export class CacheWarmer {
  readonly #heap: Heap;
  readonly #keys: KeyIndex;
  readonly #places = new Int32Array(1024);
  /** A ring of where blocks were last added. Some have gone since, so it is only a hint. */
  readonly #recent = new Int32Array(RECENT);
  #recentStart = 0;
  #recentEnd = 0;

  constructor(heap: Heap, keys: KeyIndex) {
    this.#heap = heap;
    this.#keys = keys;
  }

  added(block: number): void {
    this.#recent[this.#recentEnd++ & (RECENT - 1)] = block;
  }

  /** Records, with the values that their next write would take. */
  warmRecords(records: Int32Array, count: number, watched: Int32Array): void {
    const { words } = this.#heap;
    let loaded = 0;
    for (let index = 0; index < count; index++) {
      loaded |= words[records[index]!]! | words[(this.#keys.keyStart(records[index]!) >> 2) + 2]!;
    }
    const values = this.#places;
    let found = 0;
    for (let index = 0; index < count && found + watched.length < values.length; index++) {
      const record = records[index]!;
      if (words[record + VALUE_COUNT]! < watched.length - 1) continue;
      for (let place = 0; place < watched.length; place++) {
        const head = words[queueOf(record, watched[place]!)]!;
        if (head !== 0) values[found++] = head;
      }
    }
    for (let index = 0; index < found; index++)
      loaded |= words[values[index]! - ENTRIES]! | words[values[index]! + ENTRY_WORDS + 1]!;
    // A block that leaves is unlinked from the two beside it.
    for (let index = 0; index < found; index++) {
      const block = values[index]! - (words[values[index]! + TAG]! >> DISTANCE_SHIFT);
      loaded |= words[words[block + OLDER]! + NEWER]! | words[words[block + NEWER]! + OLDER]!;
    }
    this.#heap.touched = loaded;
  }

  /** Some blocks from one on, with their keys. Returns the block after the last. */
  warmKeysFrom(first: number): number {
    const { words } = this.#heap;
    const blocks = this.#places;
    // Along the list each block is found only once the one before has come. The ring knows them at once.
    let at = Math.max(this.#recentStart, this.#recentEnd - RECENT);
    while (at < this.#recentEnd && this.#recent[at & (RECENT - 1)] !== first) at++;
    this.#recentStart = at;
    let loaded = 0;
    for (const end = Math.min(at + WARMED_KEYS * 1.25, this.#recentEnd); at < end; at++) {
      loaded |= words[this.#recent[at & (RECENT - 1)]! + NEWER]!;
    }
    let count = 0;
    let next = first;
    for (; next !== 0 && count < WARMED_KEYS; next = words[next + NEWER]!) blocks[count++] = next;
    for (let index = 0; index < count; index++) {
      const block = blocks[index]!;
      const key = this.#keys.keyStart(words[block + RECORD]!) >> 2;
      loaded |= words[block + ENTRIES + ENTRY_WORDS + 1]! | words[key - 1]! | words[key + 3]!;
    }
    this.#heap.touched = loaded;
    return next;
  }
}
