import { borrow } from '../bytes/buffer-pool.js';
import { putSized, putVarint } from '../bytes/byte-runs.js';
import { ByteWriter } from '../bytes/byte-writer.js';
import type { StateChange } from '../log/event-log.js';
import type { Correlator } from './correlator.js';
import type { Records } from './records.js';
import {
  checksumOf,
  IS_KEPT,
  STARTS_WRITE,
  STATE_VERSION,
  shapeOf,
  tagOf,
} from './state-format.js';
import {
  BLOCK_WORDS,
  COUNTS,
  ENTRIES,
  ENTRY_WORDS,
  GONE,
  KEPT,
  MADE_SHIFT,
  OFFSET,
  RECORD,
  TIME,
} from './value-layout.js';

/** Where a journal stands, so that a restored one can be appended to. */
export interface JournalPosition {
  readonly sizeBytes: number;
  /** For each monitor, how many values the journal has added. */
  readonly addedValues: readonly number[];
}

/** A snapshot replaces a journal this many times its size, which bounds both restore time and rewriting. */
const MAX_JOURNAL_RATIO = 5;
const MIN_JOURNAL_BYTES = 2 ** 20;
/** Each change is a record in the log, so even an empty one makes a restore longer. */
const MIN_CHANGE_BYTES = 1024;

/** More than a write's offset, time and two key lengths take. */
const WRITE_HEAD_BYTES = 40;

/** Saves monitors' state: at each commit, only the values that came, went or were kept. */
export class StateJournal {
  readonly #correlators: readonly Correlator[];
  #sizeBytes: number;
  #addedValues: number[];
  #lastChangeBytes = 0;

  /** Without a position, the first change is a snapshot. */
  constructor(correlators: readonly Correlator[], position?: JournalPosition) {
    this.#correlators = correlators;
    this.#sizeBytes = position?.sizeBytes ?? Number.POSITIVE_INFINITY;
    this.#addedValues = [...(position?.addedValues ?? [])];
  }

  takeChange(notes: Buffer): StateChange {
    const snapshotBytes = snapshotBytesOf(this.#correlators);
    const replaces = this.#sizeBytes > MAX_JOURNAL_RATIO * snapshotBytes + MIN_JOURNAL_BYTES;
    const out = new ByteWriter(0);
    out.adopt(borrow(MIN_CHANGE_BYTES + (replaces ? snapshotBytes : 2 * this.#lastChangeBytes)), 0);
    if (replaces) {
      writeShapes(this.#correlators, out);
      this.#sizeBytes = 0;
      this.#addedValues = this.#correlators.map(() => 0);
    }
    out.sized(notes, 0, notes.length);
    for (const [index, correlator] of this.#correlators.entries()) {
      const { store } = correlator.records;
      this.#addedValues[index] = writeSection(correlator, replaces, out, this.#addedValues[index]);
      store.removedIds.length = store.keptIds.length = 0;
      store.arrivals.markSaved();
    }
    out.append(checksumOf(out.view()));
    if (!replaces) this.#lastChangeBytes = out.length;
    this.#sizeBytes += Math.max(out.length, MIN_CHANGE_BYTES);
    return { bytes: out.view(), replaces };
  }
}

/** About how large `snapshotOf` would be. */
export const snapshotBytesOf = (correlators: readonly Correlator[]): number =>
  correlators.reduce((sum, each) => sum + each.records.store.snapshotBytes, 0);

/** The whole state as `restore` reads it, with empty notes. It leaves the journal as it is. */
export function snapshotOf(correlators: readonly Correlator[]): Buffer {
  const out = new ByteWriter(MIN_CHANGE_BYTES + snapshotBytesOf(correlators));
  writeShapes(correlators, out);
  out.varint(0);
  for (const correlator of correlators) writeSection(correlator, true, out);
  out.append(checksumOf(out.view()));
  return out.view();
}

function writeShapes(correlators: readonly Correlator[], out: ByteWriter): void {
  const shapes = Buffer.from(JSON.stringify(correlators.map(({ rules }) => shapeOf(rules))));
  out.varint(STATE_VERSION);
  out.sized(shapes, 0, shapes.length);
}

/** With `lastId`, the values get the ids after it, and the last of those is returned. */
function writeSection(
  { counts, records }: Correlator,
  whole: boolean,
  out: ByteWriter,
  lastId?: number,
): number {
  const { store } = records;
  for (const count of [counts.tuples, counts.expired, counts.replaced]) out.varint(count);
  for (const ids of [store.removedIds, store.keptIds]) {
    if (!whole) out.append(ids.view());
    out.varint(0);
  }
  const last: LastValue = { id: lastId ?? 0, offset: -1, timeMs: 0 };
  for (const blocks of store.warmer.blocksFrom(whole ? 0 : store.arrivals.firstUnsaved))
    writeValues(records, blocks, out, last, lastId !== undefined);
  out.varint(0);
  return last.id;
}

interface LastValue {
  id: number;
  offset: number;
  timeMs: number;
}

function writeValues(
  { store, key }: Records,
  blocks: Int32Array,
  out: ByteWriter,
  last: LastValue,
  givesIds: boolean,
): void {
  const { bytes, words, doubles } = store.heap;
  for (let place = 0; place < blocks.length; place++) {
    const block = blocks[place]!;
    const count = words[block + COUNTS]! >> MADE_SHIFT;
    const record = words[block + RECORD]!;
    const keyStart = store.keys.keyStart(record);
    const keyLength = store.keys.keyLength(record);
    const offset = doubles[(block + OFFSET) >> 1]!;
    // A value's tag and length take less room than its entry.
    const view = out.reserve(words[block + BLOCK_WORDS]! * 4 + keyLength + WRITE_HEAD_BYTES);
    let at = out.length;
    for (let index = 0, value = block + ENTRIES; index < count; index++, value += ENTRY_WORDS) {
      const role = store.role(value);
      if (role === GONE) continue;
      const startsWrite = offset !== last.offset;
      const flags = (startsWrite ? STARTS_WRITE : 0) | (role === KEPT ? IS_KEPT : 0);
      at = putVarint(view, at, tagOf(store.column(value), flags));
      if (startsWrite) {
        const timeMs = doubles[(block + TIME) >> 1]!;
        out.length = at;
        out.varint(offset - last.offset);
        out.varint(timeMs - last.timeMs);
        last.offset = offset;
        last.timeMs = timeMs;
        key.save(bytes, keyStart, keyStart + keyLength, out);
        at = out.length;
      }
      at = putSized(view, at, bytes, store.cellStart(value), store.cellEnd(value));
      if (givesIds) store.setSavedId(value, ++last.id);
    }
    out.length = at;
  }
}
