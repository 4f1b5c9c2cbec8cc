import { ByteReader } from '../bytes/byte-reader.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import type { Row } from '../columns/row.js';
import type { KeyText } from '../events/key-text.js';

// Replays repeat what the live run decided, so these two belong to the stored format.
const WRITES_BETWEEN_PROBES = 10_000;
/** A prime, so that the keys of one partition spread over all groups. */
const KEY_GROUPS = 4093;

const NONE = -1;

/**
 * Decides which writes that came on their home partition go to its end all the same. In a backlog,
 * forwarded writes land behind all of it. Writes applied as they come would wait that long for
 * their partners, until `maxPending` threw them out.
 *
 * So after many writes have been sent away, one goes round as a probe. If as many are sent away
 * again before it is back, there is a backlog, and all go round. Only the partition's own records
 * decide, so a replay agrees whatever its rules.
 */
export class Detour {
  /** No write before this offset goes round. The first release sent none. */
  from = 0;

  readonly #keyText: KeyText;
  #sentAway = 0;
  #probeOffset = NONE;
  #lastSentOffset = NONE;
  #lastBackOffset = NONE;
  /** By group of keys, the last write sent round. Until it is back, later ones must follow it. */
  readonly #lastSentOffsets = new Float64Array(KEY_GROUPS).fill(NONE);

  constructor(keyText: KeyText) {
    this.#keyText = keyText;
  }

  sentAway(offset: number): void {
    if (offset >= this.from) this.#sentAway++;
  }

  /** Takes the offset that the write first had. */
  cameBack(offset: number): void {
    this.#lastBackOffset = Math.max(this.#lastBackOffset, offset);
  }

  /** Whether a write that is at home, and was not forwarded there, goes round. */
  takes(write: Row, offset: number): boolean {
    const isDue = this.#sentAway >= WRITES_BETWEEN_PROBES;
    if (!isDue && this.#lastSentOffset <= this.#lastBackOffset) return false;
    const group = this.#keyText.homeOf(write, KEY_GROUPS);
    if (!isDue && this.#lastSentOffsets[group]! <= this.#lastBackOffset) return false;
    if (isDue && this.#probeOffset <= this.#lastBackOffset) {
      this.#probeOffset = offset;
      this.#sentAway = 0;
    }
    this.#lastSentOffsets[group] = this.#lastSentOffset = offset;
    return true;
  }

  /** Varints: four fields, then each group that has a write on its way, with how far that is ahead. */
  save(): Buffer {
    const out = new ByteWriter();
    const back = this.#lastBackOffset;
    for (const field of [this.from, this.#sentAway, this.#probeOffset, back]) out.varint(field);
    for (let group = 0; this.#lastSentOffset > back && group < KEY_GROUPS; group++) {
      if (this.#lastSentOffsets[group]! <= back) continue;
      out.varint(group);
      out.varint(this.#lastSentOffsets[group]! - back);
    }
    return out.view();
  }

  restore(saved: Buffer): void {
    const reader = new ByteReader().open(saved);
    this.from = reader.varint();
    this.#sentAway = reader.varint();
    this.#probeOffset = reader.varint();
    this.#lastBackOffset = reader.varint();
    while (reader.at < reader.end) {
      const group = reader.varint();
      const offset = this.#lastBackOffset + reader.varint();
      this.#lastSentOffsets[group] = offset;
      this.#lastSentOffset = Math.max(this.#lastSentOffset, offset);
    }
  }
}
