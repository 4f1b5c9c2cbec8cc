import { ByteWriter, varintSize } from '../bytes/byte-writer.js';
import type { Parcel, Topic } from './event-log.js';

/** The first `length` bytes of a buffer. A ByteWriter is one. */
export interface Span {
  readonly bytes: Buffer;
  readonly length: number;
}

export const spanOf = (bytes: Buffer): Span => ({ bytes, length: bytes.length });

export interface Header {
  readonly name: Buffer;
  readonly value: Span;
}

const PARCEL_BYTES = 1_000_000;

const sizedLength = (length: number): number => varintSize(length) + length;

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

    out.varint(3 + varintSize(this.#count) + size);
    out.byte(0); // attributes
    out.byte(0); // time, relative to the parcel's
    out.varint(this.#count++);
    this.#addSized(key);
    this.#addSized(value);
    out.varint(header ? 1 : 0);
    if (header) {
      out.sized(header.name, 0, header.name.length);
      this.#addSized(header.value);
    }
    return true;
  }

  seal(): void {
    if (this.#count === 0) return;
    this.#sealed.push({
      topic: this.#topic.name,
      partition: this.#partition,
      count: this.#count,
      records: Buffer.from(this.#records.view()),
    });
    this.#records.length = 0;
    this.#count = 0;
  }

  #addSized(span: Span | null): void {
    if (span) this.#records.sized(span.bytes, 0, span.length);
    else this.#records.varint(-1);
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
