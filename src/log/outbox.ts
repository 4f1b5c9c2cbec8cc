import { borrow } from '../bytes/buffer-pool.js';
import { putSized, putVarint, type View } from '../bytes/byte-runs.js';
import { ByteWriter, MAX_VARINT_BYTES, varintSize } from '../bytes/byte-writer.js';
import type { Parcel, Topic } from './event-log.js';

/** Bytes of a buffer, by default its first. A ByteWriter is one. */
export interface Span {
  readonly bytes: Buffer;
  readonly start?: number;
  readonly length: number;
}

export const spanOf = (bytes: Buffer): Span => ({ bytes, length: bytes.length });

export const bytesOf = ({ bytes, start = 0, length }: Span): Buffer =>
  bytes.subarray(start, start + length);

export interface Header {
  readonly name: Buffer;
  readonly value: Span;
}

const PARCEL_BYTES = 1_000_000;

const sizedLength = (length: number): number => varintSize(length) + length;

function putSpan(view: View, at: number, span: Span | null): number {
  if (!span) return putVarint(view, at, -1);
  const { bytes, start = 0, length } = span;
  return putSized(view, at, bytes, start, start + length);
}

/** The records bound for one partition. */
export class Lane {
  readonly #topic: Topic;
  readonly #partition: number;
  readonly #parcelBytes: number;
  readonly #sealed: Parcel[];
  readonly #records = new ByteWriter();
  #count = 0;

  constructor(topic: Topic, partition: number, sealed: Parcel[]) {
    this.#topic = topic;
    this.#partition = partition;
    this.#parcelBytes = Math.min(PARCEL_BYTES, topic.maxRecordBytes);
    this.#sealed = sealed;
  }

  get openBytes(): number {
    return this.#records.length;
  }

  /** Returns false, and adds nothing, when the record is more than the topic takes. */
  add(key: Span | null, value: Span | null, header?: Header): boolean {
    const size =
      (key ? sizedLength(key.length) : 1) +
      (value ? sizedLength(value.length) : 1) +
      (header ? sizedLength(header.name.length) + sizedLength(header.value.length) : 0);
    if (size > this.#topic.maxRecordBytes) return false;
    const out = this.#records;
    if (out.length + size > this.#parcelBytes) this.seal();

    const length = 3 + varintSize(this.#count) + size;
    const view = out.reserve(MAX_VARINT_BYTES + length);
    let at = putVarint(view, out.length, length);
    view.setUint16(at, 0); // attributes, and the time relative to the parcel's
    at = putVarint(view, at + 2, this.#count++);
    at = putSpan(view, putSpan(view, at, key), value);
    at = putVarint(view, at, header ? 1 : 0);
    out.length = header
      ? putSpan(view, putSized(view, at, header.name, 0, header.name.length), header.value)
      : at;
    return true;
  }

  seal(): void {
    if (this.#count === 0) return;
    const records = borrow(this.#records.length);
    records.set(this.#records.view());
    this.#sealed.push({
      topic: this.#topic.name,
      partition: this.#partition,
      count: this.#count,
      records,
    });
    this.#records.length = 0;
    this.#count = 0;
  }
}

/** Gathers records, in order for each partition, until they are committed or published. */
export class Outbox {
  readonly #lanes = new Map<string, Lane[]>();
  readonly #sealed: Parcel[] = [];

  /** The lane stays valid for the outbox's life, so a hot loop can keep it. */
  lane(topic: Topic, partition: number): Lane {
    let lanes = this.#lanes.get(topic.name);
    if (!lanes) {
      lanes = [];
      this.#lanes.set(topic.name, lanes);
    }
    lanes[partition] ??= new Lane(topic, partition, this.#sealed);
    return lanes[partition];
  }

  get sizeBytes(): number {
    return (
      this.#sealed.reduce((sum, parcel) => sum + parcel.records.length, 0) +
      this.#allLanes().reduce((sum, lane) => sum + lane.openBytes, 0)
    );
  }

  /** Empties the outbox. */
  take(): Parcel[] {
    for (const lane of this.#allLanes()) lane.seal();
    return this.takeFull();
  }

  /** Empties another outbox into this one, after the records that this has. */
  takeOver(other: Outbox): void {
    this.#sealed.push(...this.take(), ...other.take());
  }

  /** Takes only the parcels that have filled up. */
  takeFull(): Parcel[] {
    return this.#sealed.splice(0);
  }

  #allLanes(): Lane[] {
    return [...this.#lanes.values()].flat();
  }
}
