import { randomInt } from 'node:crypto';
import { equalBytes, hashBytes, putBytes } from '../bytes/byte-runs.js';
import { type Heap, wordsFor } from './heap.js';
import type { RecordKey } from './record-key.js';

// The words of an entry, after its body.
const HASH = 0;
const KEY_LENGTH = 1;
const KEY = 2;

/** Finds a key's entry in the heap: an open-addressed hash table over bytes. */
export class KeyIndex {
  size = 0;
  heldBytes = 0;

  readonly #heap: Heap;
  readonly #bodyWords: number;
  /** Random, so that no producer's keys always collide. No result depends on the slots' order. */
  readonly #seed = randomInt(2 ** 31);
  /** Pairs of hash and entry, so that a probe does not touch the heap. */
  #slots = new Int32Array(32);

  /** Each entry starts with a body of this many words, which is the caller's. */
  constructor(heap: Heap, bodyWords: number) {
    this.#heap = heap;
    this.#bodyWords = bodyWords;
  }

  /** The key's entry, or 0. */
  find({ bytes, start, end }: RecordKey, hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 2;
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      const entry = slots[slot + 1]!;
      if (entry === 0 || (slots[slot] === hash && this.#holds(entry, bytes, start, end)))
        return entry;
    }
  }

  /** Makes an entry, with a body of zeros, for a key that has none. */
  add({ bytes: key, start, end }: RecordKey, hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 2;
    let slot = hash & mask;
    while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
    const body = this.#bodyWords;
    const size = body + KEY + wordsFor(end - start);
    const entry = this.#heap.allocate(size);
    this.heldBytes += size * 4;
    const { words, view } = this.#heap;
    for (let word = 0; word < body; word++) words[entry + word] = 0;
    words[entry + body + HASH] = hash;
    words[entry + body + KEY_LENGTH] = end - start;
    putBytes(view, this.keyStart(entry), key, start, end);
    slots[slot] = hash;
    slots[slot + 1] = entry;
    if (++this.size * 4 > slots.length) this.#grow();
    return entry;
  }

  remove(entry: number): void {
    const slots = this.#slots;
    const mask = slots.length - 2;
    let hole = this.#heap.words[entry + this.#bodyWords + HASH]! & mask;
    while (slots[hole + 1] !== entry) hole = (hole + 2) & mask;
    // Entries that were pushed past the hole move back, so that no probe stops short of them.
    for (let slot = (hole + 2) & mask; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (((slot - (slots[slot]! & mask)) & mask) < ((slot - hole) & mask)) continue;
      slots[hole] = slots[slot]!;
      slots[hole + 1] = slots[slot + 1]!;
      hole = slot;
    }
    slots[hole + 1] = 0;
    this.size--;
    const size = this.#bodyWords + KEY + wordsFor(this.keyLength(entry));
    this.heldBytes -= size * 4;
    this.#heap.free(entry, size);
  }

  /** Where the key lies in the heap's bytes. */
  keyStart(entry: number): number {
    return (entry + this.#bodyWords + KEY) * 4;
  }

  keyLength(entry: number): number {
    return this.#heap.words[entry + this.#bodyWords + KEY_LENGTH]!;
  }

  hash({ bytes, start, end }: RecordKey): number {
    return hashBytes(bytes, start, end, this.#seed);
  }

  /** Replaces each hash with the entry that probably has it, or 0. It is quicker than a look-up each. */
  guessEntries(hashes: Int32Array, count: number): void {
    const slots = this.#slots;
    const mask = slots.length - 2;
    // No branch depends on what this loop loads, so its loads wait for memory side by side.
    let loaded = 0;
    for (let index = 0; index < count; index++) loaded |= slots[(hashes[index]! & mask) + 1]!;
    this.#heap.touched = loaded;
    for (let index = 0; index < count; index++) {
      let slot = hashes[index]! & mask;
      while (slots[slot + 1] !== 0 && slots[slot] !== hashes[index]) slot = (slot + 2) & mask;
      hashes[index] = slots[slot + 1]!;
    }
  }

  #holds(entry: number, key: Buffer, start: number, end: number): boolean {
    const own = this.keyStart(entry);
    return equalBytes(key, start, end, this.#heap.bytes, own, own + this.keyLength(entry));
  }

  #grow(): void {
    const old = this.#slots;
    const slots = new Int32Array(old.length * 2);
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = old[from]! & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from]!;
      slots[slot + 1] = old[from + 1]!;
    }
    this.#slots = slots;
  }
}
