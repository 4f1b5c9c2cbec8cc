import { crc32c } from '@node-rs/crc32';
import type { AbortedTransaction } from '../../../src/log/kafka/record-batch.js';
import { Refusal } from './refusal.js';

const HEADER_BYTES = 61;
const APPEND_TIME = 0x08;
const TRANSACTIONAL = 0x10;
const CONTROL = 0x20;
/** A broker knows a repeat among this many of a producer's latest batches. */
const REMEMBERED_BATCHES = 5;

export interface StoredBatch {
  readonly bytes: Buffer;
  readonly start: number;
  readonly end: number;
  readonly timeMs: number;
  fate: 'open' | 'committed' | 'aborted' | 'marker';
}

interface ProducerState {
  epoch: number;
  nextSequence: number;
  sequences: number[];
  readonly open: StoredBatch[];
}

function markerOf(producerId: bigint, epoch: number, commits: boolean): Buffer {
  const record = [32, 0, 0, 0, 8, 0, 0, 0, Number(commits), 12, 0, 0, 0, 0, 0, 0, 0];
  const bytes = Buffer.concat([Buffer.alloc(HEADER_BYTES), Buffer.from(record)]);
  bytes.writeInt32BE(bytes.length - 12, 8);
  bytes.writeInt8(2, 16);
  bytes.writeInt16BE(TRANSACTIONAL | CONTROL, 21);
  bytes.writeBigInt64BE(producerId, 43);
  bytes.writeInt16BE(epoch, 51);
  bytes.writeInt32BE(1, 57);
  return bytes;
}

/** One partition's log, with Kafka's rules for epochs, sequence numbers and markers. */
export class Partition {
  readonly batches: StoredBatch[] = [];
  leader: number;
  end = 0;
  readonly #hasAppendTimes: boolean;
  readonly #producers = new Map<bigint, ProducerState>();
  readonly #aborted: (AbortedTransaction & { lastOffset: number })[] = [];
  readonly #waiting: (() => void)[] = [];

  constructor(leader: number, hasAppendTimes: boolean) {
    this.leader = leader;
    this.#hasAppendTimes = hasAppendTimes;
  }

  get stable(): number {
    const firsts = [...this.#producers.values()].map(({ open }) => open[0]?.start ?? this.end);
    return Math.min(this.end, ...firsts);
  }

  /** `verify` throws unless the producer's transaction holds this partition. */
  append(bytes: Buffer, nowMs: number, verify: (epoch: number) => void): void {
    if (crc32c(bytes.subarray(21)) !== bytes.readUInt32BE(17)) throw new Refusal('CORRUPT_MESSAGE');
    const [epoch, sequence] = [bytes.readInt16BE(51), bytes.readInt32BE(53)];
    const isTransactional = (bytes.readInt16BE(21) & TRANSACTIONAL) !== 0;
    const producerId = bytes.readBigInt64BE(43);
    if (isTransactional && !this.#producers.get(producerId)?.open.length) verify(epoch);
    const producer = this.#producerAt(producerId, epoch);
    if (epoch < producer.epoch) throw new Refusal('INVALID_PRODUCER_EPOCH');
    if (producer.sequences.includes(sequence)) return;
    if (sequence !== producer.nextSequence) throw new Refusal('OUT_OF_ORDER_SEQUENCE_NUMBER');
    producer.sequences = [...producer.sequences, sequence].slice(-REMEMBERED_BATCHES);
    producer.nextSequence += bytes.readInt32BE(57);
    const batch = this.#store(Buffer.from(bytes), nowMs, isTransactional ? 'open' : 'committed');
    if (isTransactional) producer.open.push(batch);
    else this.wakeReaders();
  }

  mark(producerId: bigint, epoch: number, commits: boolean, nowMs: number): void {
    const open = this.#producerAt(producerId, epoch).open.splice(0);
    for (const batch of open) batch.fate = commits ? 'committed' : 'aborted';
    if (open[0] && !commits)
      this.#aborted.unshift({ producerId, firstOffset: open[0].start, lastOffset: this.end });
    this.#store(markerOf(producerId, epoch, commits), nowMs, 'marker');
    this.wakeReaders();
  }

  /** What a `read_committed` fetch gets, aborted records included. */
  read(offset: number, maxBatches: number): { bytes: Buffer; aborted: AbortedTransaction[] } {
    const { stable } = this;
    const batches = this.batches
      .filter(({ end }) => end > offset && end <= stable)
      .slice(0, maxBatches);
    const end = batches.at(-1)?.end ?? 0;
    return {
      bytes: Buffer.concat(batches.map(({ bytes }) => bytes)),
      aborted: this.#aborted.filter((each) => each.lastOffset >= offset && each.firstOffset < end),
    };
  }

  onChange(wake: () => void): void {
    this.#waiting.push(wake);
  }

  wakeReaders(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }

  #producerAt(producerId: bigint, epoch: number): ProducerState {
    const fresh = { epoch, nextSequence: 0, sequences: [] };
    const producer = this.#producers.get(producerId) ?? { ...fresh, open: [] };
    this.#producers.set(producerId, producer);
    return epoch > producer.epoch ? Object.assign(producer, fresh) : producer;
  }

  #store(bytes: Buffer, timeMs: number, fate: StoredBatch['fate']): StoredBatch {
    const batch = { bytes, timeMs, fate, start: this.end, end: this.end + bytes.readInt32BE(57) };
    bytes.writeBigInt64BE(BigInt(batch.start), 0);
    if (this.#hasAppendTimes) {
      bytes.writeInt16BE(bytes.readInt16BE(21) | APPEND_TIME, 21);
      bytes.writeBigInt64BE(BigInt(timeMs), 35);
    }
    bytes.writeUInt32BE(crc32c(bytes.subarray(21)), 17);
    this.batches.push(batch);
    this.end = batch.end;
    return batch;
  }
}
