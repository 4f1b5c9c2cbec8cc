/**
 * A task's state is a partition of a compacted topic: pages keyed `0`, `1`, … whose bytes in order
 * are the state, and a record keyed `head` with their count and the input offset. Group offsets
 * expire, so they are kept only for others to watch.
 */
import { z } from 'zod';
import { LakeweirError } from '../../diagnostics/errors.js';
import { parseStored } from '../../diagnostics/stored-json.js';
import type { Parcel, Reader, Saved, Step, Topic } from '../event-log.js';
import { Outbox, spanOf } from '../outbox.js';
import { RecordCursor } from '../record-cursor.js';

const FORMAT_VERSION = 1;
const HEAD = 'head';
const PAGE_BYTES = 900_000;
const KEY_ROOM_BYTES = 32;
const POLL_MS = 1000;

const headSchema = z.object({
  version: z.literal(FORMAT_VERSION),
  offset: z.int().min(0),
  pages: z.int32().min(0),
});

type Head = z.output<typeof headSchema>;

/** Compaction leaves the newest segment and recent markers alone, and a restore reads them all. */
export const STATE_TOPIC_CONFIGS = {
  'cleanup.policy': 'compact',
  'segment.bytes': 32 * 2 ** 20,
  'min.cleanable.dirty.ratio': 0.2,
  'delete.retention.ms': 30 * 60_000,
};

/** `plant.table.press` keeps its state in `plant.state.table.press`. */
export const stateTopicOf = (job: string): string => job.replace(/\.|$/, '.state$&');

export interface ReadState extends Saved {
  readonly pages: number;
}

/**
 * Reads until it has caught up, and at least to `end`. Stopping at a fixed offset would not do:
 * compaction may meanwhile remove a page whose newer version lies beyond it.
 */
export async function readState(reader: Reader, topic: string, end: number): Promise<ReadState> {
  const values = new Map<string, Buffer | null>();
  for (let isDone = false; !isDone;) {
    const batch = await reader.poll(POLL_MS);
    for (const record = new RecordCursor(batch); record.next();) {
      if (!record.fault) values.set(String(record.key()), record.value());
    }
    isDone = batch.caughtUp && batch.nextOffset >= end;
  }
  const headBytes = values.get(HEAD);
  if (!headBytes) return { offset: undefined, state: Buffer.alloc(0), pages: 0 };
  const { offset, pages } = parseStored(headBytes, topic, headSchema, FORMAT_VERSION);
  const parts: Buffer[] = [];
  for (let page = 0; page < pages; page++) {
    const bytes = values.get(String(page));
    if (!bytes)
      throw new LakeweirError(
        `${topic} has lost page ${page} of its state. Records were deleted from it.`,
      );
    parts.push(bytes);
  }
  return { offset, state: Buffer.concat(parts), pages };
}

/** Turns a task's steps into records for its state partition. */
export class StateWriter {
  readonly #topic: Topic;
  readonly #partition: number;
  readonly #outbox = new Outbox();
  #pages: number;

  constructor(topic: Topic, partition: number, pages: number) {
    this.#topic = topic;
    this.#partition = partition;
    this.#pages = pages;
  }

  parcelsOf({ state, offset }: Step): Parcel[] {
    const outbox = this.#outbox;
    const put = (key: string | number, value: Buffer | null): void => {
      outbox
        .lane(this.#topic, this.#partition)
        .add(spanOf(Buffer.from(String(key))), value && spanOf(value));
    };
    const pageBytes = Math.min(PAGE_BYTES, this.#topic.maxRecordBytes - KEY_ROOM_BYTES);
    const pagesBefore = this.#pages;
    if (state?.replaces) this.#pages = 0;
    for (let at = 0; state && at < state.bytes.length; at += pageBytes) {
      put(this.#pages++, state.bytes.subarray(at, at + pageBytes));
    }
    for (let page = this.#pages; page < pagesBefore; page++) put(page, null);
    const head: Head = { version: FORMAT_VERSION, offset, pages: this.#pages };
    put(HEAD, Buffer.from(JSON.stringify(head)));
    return outbox.take();
  }
}
