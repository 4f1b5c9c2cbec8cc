import { ByteReader } from '../bytes/byte-reader.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import type { Row } from '../columns/row.js';
import type { KeyText } from '../events/key-text.js';
import type { RecordCursor } from '../log/record-cursor.js';

const WRITES_BETWEEN_PROBES = 10_000;
/** A prime, so that the keys of one partition spread over all groups. It is part of the stored format. */
const KEY_GROUPS = 4093;

const NONE = -1;

/** Says which of a partition's writes go round: from their place at home to its end. */
export interface Detours {
  /** A write has another home. */
  sentAway(): void;
  /** Asked of each write that a producer put on its home, in order. */
  takes(record: RecordCursor, write: Row): boolean;
  /** Whether the copy of a write that went round is to be applied. */
  cameBack(firstOffset: number): boolean;
}

/** The offset of the last write that went round, from a saved `Detour` if there is one; -1 if none did. */
export const lastSentRound = (saved: Buffer | undefined): number =>
  saved ? new ByteReader().open(saved).varint() : NONE;

/**
 * Decides which writes that came on their home partition go to its end all the same. In a backlog,
 * forwarded writes land behind all of it. Writes applied as they come would wait that long for
 * their partners, until `maxPending` threw them out.
 *
 * So after many writes have been sent away, one goes round as a probe. If as many are sent away
 * again before it is back, there is a backlog, and all go round.
 */
export class Detour implements Detours {
  readonly #keyText: KeyText;
  readonly #maxValueBytes: number;
  #sentAway = 0;
  #probeOffset = NONE;
  #lastSentOffset = NONE;
  #lastBackOffset = NONE;
  /** By group of keys, the last write sent round. Until it is back, later ones must follow it. */
  readonly #lastSentOffsets = new Float64Array(KEY_GROUPS).fill(NONE);

  constructor(keyText: KeyText, maxRecordBytes: number) {
    this.#keyText = keyText;
    // A copy gains a key and a header, and must still fit.
    this.#maxValueBytes = maxRecordBytes / 4;
  }

  sentAway(): void {
    this.#sentAway++;
  }

  cameBack(firstOffset: number): boolean {
    this.#lastBackOffset = Math.max(this.#lastBackOffset, firstOffset);
    return true;
  }

  takes({ offset, valueStart, valueEnd }: RecordCursor, write: Row): boolean {
    const isDue =
      this.#sentAway >= WRITES_BETWEEN_PROBES && valueEnd - valueStart <= this.#maxValueBytes;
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
    const fields = [this.#lastSentOffset, back, this.#probeOffset, this.#sentAway];
    for (const field of fields) out.varint(field);
    for (let group = 0; this.#lastSentOffset > back && group < KEY_GROUPS; group++) {
      if (this.#lastSentOffsets[group]! <= back) continue;
      out.varint(group);
      out.varint(this.#lastSentOffsets[group]! - back);
    }
    return out.view();
  }

  restore(saved: Buffer): void {
    const reader = new ByteReader().open(saved);
    this.#lastSentOffset = reader.varint();
    this.#lastBackOffset = reader.varint();
    this.#probeOffset = reader.varint();
    this.#sentAway = reader.varint();
    while (reader.at < reader.end) {
      const group = reader.varint();
      this.#lastSentOffsets[group] = this.#lastBackOffset + reader.varint();
    }
  }
}
