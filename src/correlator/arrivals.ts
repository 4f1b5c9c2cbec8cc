import type { Heap } from './heap.js';
import { PLACE } from './value-layout.js';

const LEAST_PLACES = 1024;
/** Packing visits each block that is left, so it makes room for several times as many. */
const PLACES_PER_BLOCK = 3;

/**
 * A monitor's blocks in order of arrival. One that leaves only makes a hole. In a linked list it
 * would have to wait for the two beside it to come from memory.
 */
export class Arrivals {
  end = 0;
  /** The journal lacks the blocks from this place on. */
  firstUnsaved = 0;

  readonly #heap: Heap;
  /** By place, with 0 for a hole. Adding a block may change all places. */
  #blocks = new Int32Array(LEAST_PLACES);
  /** All before it are holes. */
  #start = 0;

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  /** 0 if there is none. */
  get oldest(): number {
    while (this.#start < this.end && this.#blocks[this.#start] === 0) this.#start++;
    return this.#start < this.end ? this.#blocks[this.#start]! : 0;
  }

  add(block: number): void {
    if (this.end === this.#blocks.length) this.#pack();
    this.#heap.words[block + PLACE] = this.end;
    this.#blocks[this.end++] = block;
  }

  remove(block: number): void {
    this.#blocks[this.#heap.words[block + PLACE]!] = 0;
  }

  markSaved(): void {
    this.firstUnsaved = this.end;
  }

  /** The next block towards the newer (1) or the older (-1), or 0 if none is within so many places. */
  beside(block: number, direction: 1 | -1, reach: number): number {
    let place = this.#heap.words[block + PLACE]! + direction;
    for (let left = reach; left > 0 && place >= 0 && place < this.end; left--, place += direction)
      if (this.#blocks[place] !== 0) return this.#blocks[place]!;
    return 0;
  }

  /** Copies the blocks of some places into a list, from `at` on. Returns where they end. */
  copy(start: number, end: number, list: Int32Array, at: number): number {
    const blocks = this.#blocks;
    let next = at;
    for (let place = start; place < end; place++) {
      const block = blocks[place]!;
      list[next] = block;
      // Holes are too random for a branch.
      next += -block >>> 31;
    }
    return next;
  }

  #pack(): void {
    const blocks = this.#blocks;
    const { firstUnsaved } = this;
    const saved = this.copy(0, firstUnsaved, blocks, 0);
    this.end = this.copy(firstUnsaved, this.end, blocks, saved);
    this.firstUnsaved = saved;
    this.#start = 0;
    const { words } = this.#heap;
    for (let place = 0; place < this.end; place++) words[blocks[place]! + PLACE] = place;
    const wanted = Math.max(LEAST_PLACES, this.end * PLACES_PER_BLOCK);
    if (wanted <= blocks.length && wanted * PLACES_PER_BLOCK > blocks.length) return;
    this.#blocks = new Int32Array(wanted);
    this.#blocks.set(blocks.subarray(0, this.end));
  }
}
