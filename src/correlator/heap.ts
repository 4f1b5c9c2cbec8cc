import { type View, viewOf } from '../bytes/byte-runs.js';
import { steppedSize } from '../bytes/size-steps.js';
import { OutageError } from '../diagnostics/errors.js';

const MAX_WORDS = 2 ** 29 - 2;
const EXACT_WORDS = 128;
const SIZE_CLASSES = 256;
const MOST_WARMED = 256;

/** Even, so that doubles stay aligned. */
function blockWords(words: number): number {
  return words <= EXACT_WORDS ? (words + 1) & -2 : steppedSize(words);
}

function sizeClass(block: number): number {
  if (block <= EXACT_WORDS) return block >> 1;
  const power = 31 - Math.clz32(block);
  return EXACT_WORDS / 2 + power * 4 + ((block >> (power - 2)) & 3);
}

/**
 * Memory outside the JavaScript heap, addressed in 32-bit words. A million pending keys as objects
 * would spend most of their time in the garbage collector. Address 0 means none.
 */
export class Heap {
  words = new Int32Array(0);
  doubles = new Float64Array(0);
  bytes: Buffer = Buffer.alloc(0);
  view: View = viewOf(this.bytes);
  usedBytes = 0;
  /** Takes what was loaded only to bring it into the cache, so that the compiler keeps the loads. */
  touched = 0;

  /** By size. A list through the blocks themselves would wait for memory at each step. */
  readonly #freeBlocks = new Array<Int32Array>(SIZE_CLASSES).fill(new Int32Array(0));
  readonly #freeCounts = new Int32Array(SIZE_CLASSES);
  /** For the small sizes, how many blocks were free at the last `warmFree`. */
  readonly #lastFree = new Int32Array(EXACT_WORDS / 2);
  readonly #spareWords: number;
  #top = 2;

  /** That many bytes after `usedEnd` are always free for the caller, until it next allocates. */
  constructor(spareBytes: number) {
    this.#spareWords = wordsFor(spareBytes);
    this.#grow();
  }

  /** No block lies past this byte. */
  get usedEnd(): number {
    return this.#top * 4;
  }

  /** The block holds old data. The views may be new afterwards. */
  allocate(words: number): number {
    const block = blockWords(words);
    this.usedBytes += block * 4;
    const size = sizeClass(block);
    if (this.#freeCounts[size]! > 0) return this.#freeBlocks[size]![--this.#freeCounts[size]!]!;
    const address = this.#top;
    this.#top += block;
    if (this.#top + this.#spareWords > this.words.length) this.#grow();
    return address;
  }

  free(address: number, words: number): void {
    const block = blockWords(words);
    this.usedBytes -= block * 4;
    const size = sizeClass(block);
    const count = this.#freeCounts[size]!++;
    if (count === this.#freeBlocks[size]!.length) this.#growFreeList(size);
    this.#freeBlocks[size]![count] = address;
  }

  /** Where free blocks are being used up, brings the next into the cache. They were freed long ago. */
  warmFree(): void {
    const { words } = this;
    let loaded = 0;
    for (let size = 1; size < this.#lastFree.length; size++) {
      const count = this.#freeCounts[size]!;
      const expected = Math.min(this.#lastFree[size]! - count, MOST_WARMED);
      this.#lastFree[size] = count;
      if (expected <= 0) continue;
      const free = this.#freeBlocks[size]!;
      for (let at = Math.max(count - expected * 2, 0); at < count; at++)
        loaded |= words[free[at]!]! | words[free[at]! + size * 2 - 1]!;
    }
    this.touched = loaded;
  }

  #growFreeList(size: number): void {
    const grown = new Int32Array(this.#freeBlocks[size]!.length * 2 + 64);
    grown.set(this.#freeBlocks[size]!);
    this.#freeBlocks[size] = grown;
  }

  #grow(): void {
    // The monitor's limit is half of this, so the rest is free blocks, which a restore leaves behind.
    const needed = this.#top + this.#spareWords;
    if (needed > MAX_WORDS) throw new OutageError("A monitor's memory is fragmented.");
    const grown = new Int32Array(Math.min(needed * 2, MAX_WORDS));
    grown.set(this.words);
    this.words = grown;
    this.doubles = new Float64Array(grown.buffer);
    this.bytes = Buffer.from(grown.buffer);
    this.view = viewOf(this.bytes);
  }
}

export const wordsFor = (bytes: number): number => (bytes + 3) >> 2;
