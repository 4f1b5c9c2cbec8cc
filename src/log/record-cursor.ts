import { ByteReader, NO_BYTES } from '../bytes/byte-reader.js';
import { equalBytes } from '../bytes/byte-runs.js';
import { BadDataError } from '../diagnostics/errors.js';

/** Records that were appended together, in a parcel's layout. */
export interface Segment {
  readonly records: Buffer;
  readonly baseOffset: number;
  readonly timeMs: number;
  /** Whether `timeMs` is the log's time for all records, or the base of their producer's times. */
  readonly appendTime: boolean;
  /** Why the segment's records can't be had. */
  readonly fault?: string;
}

export interface Batch {
  readonly segments: readonly Segment[];
  /** The offset that was asked for. The first segment may start before it. */
  readonly offset: number;
  readonly nextOffset: number;
  /** No more committed records were waiting. */
  readonly caughtUp: boolean;
}

export const emptyBatch = (offset: number, caughtUp: boolean): Batch => ({
  segments: [],
  offset,
  nextOffset: offset,
  caughtUp,
});

export const faultSegment = (baseOffset: number, fault: string): Segment => ({
  records: NO_BYTES,
  baseOffset,
  timeMs: 0,
  appendTime: true,
  fault,
});

export function lostBatch(offset: number, start: number): Batch {
  const fault = `offsets ${offset} to ${start - 1} were removed by retention before they were read`;
  return { segments: [faultSegment(offset, fault)], offset, nextOffset: start, caughtUp: false };
}

/** Walks a batch's records without copying them. Its fields describe the current one. */
export class RecordCursor {
  bytes: Buffer = NO_BYTES;
  offset = 0;
  timeMs = 0;
  /** Where the value lies in `bytes`; both -1 for a tombstone. */
  valueStart = -1;
  valueEnd = -1;
  /** The same for the key, which has a start of -1 if there is none. */
  keyStart = -1;
  keyEnd = -1;
  fault: string | undefined;

  readonly #batch: Batch;
  readonly #endOffset: number;
  readonly #reader = new ByteReader();
  readonly #headerReader = new ByteReader();
  #segment: Segment | undefined;
  #nextSegment = 0;
  /** No record of the segment has this offset, or a later one. */
  #segmentEnd = 0;
  #headersStart = 0;
  #headerCount = 0;

  constructor(batch: Batch, endOffset = batch.nextOffset) {
    this.#batch = batch;
    this.#endOffset = endOffset;
  }

  /** Another cursor over the same records. */
  fromStart(): RecordCursor {
    return new RecordCursor(this.#batch, this.#endOffset);
  }

  next(): boolean {
    const reader = this.#reader;
    do {
      if (reader.at < reader.end) this.#readRecordOrFault();
      else if (!this.#enterSegment()) return false;
    } while (this.offset < this.#batch.offset);
    return this.offset < this.#endOffset;
  }

  key(): Buffer | null {
    return this.keyStart < 0 ? null : this.bytes.subarray(this.keyStart, this.keyEnd);
  }

  value(): Buffer | null {
    return this.valueStart < 0 ? null : this.bytes.subarray(this.valueStart, this.valueEnd);
  }

  /** A reader on the value of the first header with this name. Valid until the next call. */
  header(name: Buffer): ByteReader | undefined {
    if (this.#headerCount === 0) return undefined;
    const reader = this.#headerReader.open(this.bytes, this.#headersStart, this.#reader.at);
    for (let index = 0; index < this.#headerCount; index++) {
      const nameStart = reader.skip(reader.varint());
      const found = equalBytes(this.bytes, nameStart, reader.at, name, 0, name.length);
      const start = reader.skip(Math.max(reader.varint(), 0));
      if (found) return reader.open(this.bytes, start, reader.at);
    }
    return undefined;
  }

  #enterSegment(): boolean {
    const segment = this.#batch.segments[this.#nextSegment++];
    if (!segment) return false;
    this.#segment = segment;
    this.#segmentEnd =
      this.#batch.segments[this.#nextSegment]?.baseOffset ?? this.#batch.nextOffset;
    this.bytes = segment.records;
    this.fault = segment.fault;
    this.timeMs = segment.timeMs;
    this.#reader.open(segment.records);
    this.keyStart = this.valueStart = this.valueEnd = -1;
    this.#headerCount = 0;
    // A fault stands for a record. Otherwise the offset makes `next` read on.
    this.offset = segment.fault ? Math.max(segment.baseOffset, this.#batch.offset) : -1;
    return true;
  }

  /** What follows a malformed record can't be found, so one fault stands for the rest of the segment. */
  #readRecordOrFault(): void {
    const { baseOffset } = this.#segment!;
    const leastOffset = Math.max(this.offset + 1, baseOffset);
    try {
      this.#readRecord();
      if (this.offset < leastOffset || this.offset >= this.#segmentEnd)
        throw new BadDataError("a record's offset is out of order");
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      this.#reader.at = this.#reader.end;
      this.keyStart = this.valueStart = this.valueEnd = -1;
      this.#headerCount = 0;
      this.offset = Math.min(leastOffset, this.#segmentEnd - 1);
      this.fault = `the batch at offset ${baseOffset} is malformed from here on: ${error.message}`;
    }
  }

  #readRecord(): void {
    const reader = this.#reader;
    const segment = this.#segment!;
    const start = reader.skip(reader.varint());
    const end = reader.at;
    reader.at = start + 1; // attributes
    const timeDeltaMs = reader.long();
    if (!segment.appendTime) this.timeMs = segment.timeMs + Number(timeDeltaMs);
    this.offset = segment.baseOffset + reader.varint();
    const keyLength = reader.varint();
    this.keyStart = keyLength < 0 ? -1 : reader.skip(keyLength);
    this.keyEnd = reader.at;
    const valueLength = reader.varint();
    this.valueStart = valueLength < 0 ? -1 : reader.skip(valueLength);
    this.valueEnd = valueLength < 0 ? -1 : reader.at;
    this.#headerCount = reader.varint();
    this.#headersStart = reader.at;
    if (reader.at > end) throw new BadDataError('a record is longer than it says');
    reader.at = end;
  }
}
