import { crc32c } from '@node-rs/crc32';
import { messageOf } from '../../diagnostics/errors.js';
import type { Parcel } from '../event-log.js';
import { faultSegment, RecordCursor, type Segment } from '../record-cursor.js';
import { unpackerFor } from './compression.js';
import { WireWriter } from './wire.js';

// Where the fields of a record batch (format 2) lie.
const LENGTH = 8;
const AFTER_LENGTH = 12;
const MAGIC = 16;
const CRC = 17;
const ATTRIBUTES = 21;
const LAST_OFFSET_DELTA = 23;
const BASE_TIME = 27;
const MAX_TIME = 35;
const PRODUCER_ID = 43;
const RECORD_COUNT = 57;
export const BATCH_HEADER_BYTES = 61;

// The bits of its attributes.
const CODEC = 0x07;
const APPEND_TIME = 0x08;
const TRANSACTIONAL = 0x10;
const CONTROL = 0x20;

const ABORT_MARKER = Buffer.from([0, 0]);
/** Past this, the rest of a response is left to be fetched again. */
const MAX_DECODED_BYTES = 16 * 2 ** 20;

export interface BatchStamp {
  readonly producerId: bigint;
  readonly producerEpoch: number;
  readonly sequence: number;
  readonly timeMs: number;
}

/** What comes before a parcel's records, to make them a batch. */
export function batchHeader(
  { records, count }: Parcel,
  stamp: BatchStamp,
  isTransactional = true,
): Buffer {
  const wire = new WireWriter();
  wire.long(0).int(4, BATCH_HEADER_BYTES - AFTER_LENGTH + records.length);
  wire.int(4, -1).int(1, 2).int(4, 0); // leader epoch, format, room for the CRC
  wire
    .int(2, isTransactional ? TRANSACTIONAL : 0)
    .int(4, count - 1)
    .long(stamp.timeMs)
    .long(stamp.timeMs);
  wire.long(stamp.producerId).int(2, stamp.producerEpoch).int(4, stamp.sequence).int(4, count);
  const header = wire.out.view();
  header.writeUInt32BE(crc32c(records, crc32c(header.subarray(ATTRIBUTES))), CRC);
  return header;
}

export interface AbortedTransaction {
  readonly producerId: bigint;
  readonly firstOffset: number;
}

const longAt = (bytes: Buffer, at: number): number =>
  bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);

/** A marker is known by its batch's control bit, never by its key alone, which data can have too. */
function isAbortMarker(batch: Buffer): boolean {
  const segment = {
    records: batch.subarray(BATCH_HEADER_BYTES),
    baseOffset: 0,
    timeMs: 0,
    appendTime: true,
  };
  const marker = new RecordCursor({
    segments: [segment],
    offset: 0,
    nextOffset: 1,
    caughtUp: true,
  });
  // The key is a version and a type, of two bytes each.
  return marker.next() && marker.key()?.subarray(2, 4).equals(ABORT_MARKER) === true;
}

async function unpacked(segment: Segment, codec: number, lastOffset: number): Promise<Segment> {
  const unpack = await unpackerFor(codec);
  try {
    return { ...segment, records: unpack(segment.records) };
  } catch (error) {
    const fault = `the batch at offsets ${segment.baseOffset} to ${lastOffset} can't be unpacked: ${messageOf(error)}`;
    return faultSegment(segment.baseOffset, fault);
  }
}

/**
 * The committed records in a fetch's bytes, and the offset after its last whole batch.
 * That offset comes from batch headers, so markers and batches emptied by compaction are passed.
 */
export async function readBatches(
  bytes: Buffer,
  offset: number,
  aborted: readonly AbortedTransaction[],
): Promise<{ segments: Segment[]; nextOffset: number }> {
  // The broker does not sort them.
  const notYetBegun = aborted.toSorted((one, other) => other.firstOffset - one.firstOffset);
  const aborting = new Set<bigint>();
  const segments: Segment[] = [];
  let nextOffset = offset;
  let decodedBytes = 0;

  for (let at = 0; at + AFTER_LENGTH <= bytes.length && decodedBytes < MAX_DECODED_BYTES;) {
    const end = at + AFTER_LENGTH + bytes.readUInt32BE(at + LENGTH);
    // The broker cuts the last batch off at the size that was asked for.
    if (end > bytes.length) break;
    const batch = bytes.subarray(at, end);
    at = end;
    const baseOffset = longAt(batch, 0);
    if (batch[MAGIC] === 0 || batch[MAGIC] === 1) {
      segments.push(faultSegment(baseOffset, 'the record is in a format from before Kafka 0.11'));
      nextOffset = Math.max(nextOffset, baseOffset + 1);
      continue;
    }
    if (
      batch.length < BATCH_HEADER_BYTES ||
      crc32c(batch.subarray(ATTRIBUTES)) !== batch.readUInt32BE(CRC)
    ) {
      throw new Error(`the batch at offset ${baseOffset} fails its checksum`);
    }

    const attributes = batch.readInt16BE(ATTRIBUTES);
    const lastOffset = baseOffset + batch.readInt32BE(LAST_OFFSET_DELTA);
    nextOffset = Math.max(nextOffset, lastOffset + 1);
    while ((notYetBegun.at(-1)?.firstOffset ?? Number.POSITIVE_INFINITY) <= lastOffset) {
      aborting.add(notYetBegun.pop()!.producerId);
    }
    if (
      attributes & TRANSACTIONAL &&
      aborting.size > 0 &&
      aborting.has(batch.readBigInt64BE(PRODUCER_ID))
    ) {
      if (attributes & CONTROL && isAbortMarker(batch))
        aborting.delete(batch.readBigInt64BE(PRODUCER_ID));
      continue;
    }
    if (attributes & CONTROL || batch.readInt32BE(RECORD_COUNT) === 0) continue;

    const appendTime = (attributes & APPEND_TIME) !== 0;
    const timeMs = longAt(batch, appendTime ? MAX_TIME : BASE_TIME);
    const stored = { records: batch.subarray(BATCH_HEADER_BYTES), baseOffset, timeMs, appendTime };
    const segment =
      attributes & CODEC ? await unpacked(stored, attributes & CODEC, lastOffset) : stored;
    segments.push(segment);
    decodedBytes += segment.records.length;
  }
  return { segments, nextOffset };
}
