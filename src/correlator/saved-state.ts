import { z } from 'zod';
import { ByteReader } from '../bytes/byte-reader.js';
import { BadDataError, newerFormat } from '../diagnostics/errors.js';
import { damaged, parseStored } from '../diagnostics/stored-json.js';
import type { Counts } from './correlator.js';
import {
  CHECKSUM_BYTES,
  checksumOf,
  columnOfTag,
  IS_KEPT,
  type SavedShape,
  STARTS_WRITE,
  STATE_VERSION,
} from './state-format.js';

/** A value that is still held. Key and cell are places in the state's bytes. */
export interface SavedValue {
  id: number;
  column: number;
  isKept: boolean;
  offset: number;
  timeMs: number;
  keyStart: number;
  keyEnd: number;
  cellStart: number;
  cellEnd: number;
}

const WHAT = "The monitors' state";

const names = z.array(z.string());
const shapesSchema: z.ZodType<SavedShape[]> = z.array(
  z.object({
    name: z.string(),
    columns: z.array(z.tuple([z.string(), z.string()])),
    key: names,
    watch: names,
    deleteOnGet: z.boolean(),
    onRepeat: z.string(),
  }),
);

const REMOVED = 1;
const KEPT_LATER = 2;

/** One monitor's part of a saved state. */
export class SavedMonitor {
  readonly shape: SavedShape;
  readonly bytes: Buffer;
  counts: Counts = { tuples: 0, expired: 0, replaced: 0 };
  addedValues = 0;
  heldValues = 0;

  /** By id, what later sections did to a value. */
  #fates = new Uint8Array(1024);
  readonly #valueStarts: number[] = [];

  constructor(shape: SavedShape, bytes: Buffer) {
    this.shape = shape;
    this.bytes = bytes;
  }

  readSection(reader: ByteReader): void {
    this.counts = { tuples: reader.varint(), expired: reader.varint(), replaced: reader.varint() };
    for (let id = reader.varint(); id !== 0; id = reader.varint()) {
      this.#fates[id]! |= REMOVED;
      this.heldValues--;
    }
    for (let id = reader.varint(); id !== 0; id = reader.varint()) this.#fates[id]! |= KEPT_LATER;
    this.#valueStarts.push(reader.at);
    const lastId = this.#readValues(reader, this.addedValues);
    this.heldValues += lastId - this.addedValues;
    this.addedValues = lastId;
    if (lastId >= this.#fates.length) {
      const grown = new Uint8Array(lastId * 2);
      grown.set(this.#fates);
      this.#fates = grown;
    }
  }

  /** In order of arrival. The visitor gets one object again and again. */
  forEachValue(visit: (value: SavedValue) => void): void {
    const reader = new ByteReader();
    let lastId = 0;
    for (const start of this.#valueStarts) {
      lastId = this.#readValues(reader.open(this.bytes, start), lastId, visit);
    }
  }

  #readValues(reader: ByteReader, lastId: number, visit?: (value: SavedValue) => void): number {
    const value: SavedValue = {
      id: lastId,
      column: 0,
      isKept: false,
      offset: -1,
      timeMs: 0,
      keyStart: 0,
      keyEnd: 0,
      cellStart: 0,
      cellEnd: 0,
    };
    for (let tag = reader.varint(); tag !== 0; tag = reader.varint()) {
      if (tag & STARTS_WRITE) {
        value.offset += reader.varint();
        value.timeMs += reader.varint();
        value.keyStart = reader.skip(reader.varint());
        value.keyEnd = reader.at;
      }
      value.cellStart = reader.skip(reader.varint());
      value.cellEnd = reader.at;
      value.id++;
      if (!visit || this.#fates[value.id]! & REMOVED) continue;
      value.column = columnOfTag(tag);
      value.isKept = (tag & IS_KEPT) !== 0 || this.#fates[value.id] === KEPT_LATER;
      visit(value);
    }
    return value.id;
  }
}

export interface SavedState {
  readonly monitors: readonly SavedMonitor[];
  /** Undefined for a state that is empty, or of version 1. */
  readonly notes: Buffer | undefined;
}

export function readSavedState(state: Buffer): SavedState {
  let notes: Buffer | undefined;
  if (state.length === 0) return { monitors: [], notes };
  const reader = new ByteReader().open(state);
  try {
    const version = reader.varint();
    if (version < 1 || version > STATE_VERSION) throw newerFormat(WHAT);
    const shapes = parseStored(reader.sized(), WHAT, shapesSchema);
    const monitors = shapes.map((shape) => new SavedMonitor(shape, state));
    for (let start = 0; start < state.length; start = reader.at) {
      if (version > 1) notes = reader.sized();
      for (const monitor of monitors) monitor.readSection(reader);
      const end = reader.skip(CHECKSUM_BYTES);
      if (!checksumOf(state.subarray(start, end)).equals(state.subarray(end, reader.at)))
        throw damaged(WHAT);
    }
    return { monitors, notes };
  } catch (error) {
    throw error instanceof BadDataError ? damaged(WHAT) : error;
  }
}
