import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import { LakeweirError } from '../../diagnostics/errors.js';
import { within } from '../../time/waiting.js';
import type { Reader, ReadPace } from '../event-log.js';
import { type Batch, emptyBatch, lostBatch } from '../record-cursor.js';
import { fetchPartition } from './fetch-request.js';
import { FetchSize } from './fetch-size.js';
import { errorType } from './kafka-errors.js';
import type { Link } from './link.js';
import { EARLIEST, listOffsets } from './offsets.js';
import { readBatches } from './record-batch.js';
import { Session, type SessionOptions } from './session.js';

/** Well within a request's timeout. Each fetch in vain costs an idle worker a wake-up. */
const LONG_POLL_MS = 12_000;

/** Reads one partition on a connection of its own, since a waiting fetch holds up all behind it. */
export class PartitionReader implements Reader {
  readonly #options: SessionOptions;
  readonly #session: Session;
  readonly #topic: string;
  readonly #partition: number;
  readonly #gatherMs: number;
  readonly #size: FetchSize;
  #offset: number;
  #caughtUp = false;
  /** One fetch runs ahead, while the caller works on the batch before it. */
  #ahead: Promise<Batch>;

  constructor(
    options: SessionOptions,
    topic: string,
    partition: number,
    offset: number,
    { gatherMs = 0, backlogRecords = 0 }: ReadPace,
  ) {
    this.#options = options;
    this.#session = new Session(options);
    this.#topic = topic;
    this.#partition = partition;
    this.#gatherMs = gatherMs;
    this.#size = new FetchSize(backlogRecords);
    this.#offset = offset;
    this.#ahead = this.#fetchAhead(offset, 0);
  }

  async poll(waitMs: number, wake?: AbortSignal): Promise<Batch> {
    const batch = await within(this.#ahead, waitMs, this.#options.clock, wake);
    if (!batch) return emptyBatch(this.#offset, this.#caughtUp);
    this.#offset = batch.nextOffset;
    this.#caughtUp = batch.caughtUp;
    const afterMs = batch.caughtUp && batch.segments.length > 0 ? this.#gatherMs : 0;
    this.#ahead = this.#fetchAhead(batch.nextOffset, LONG_POLL_MS, afterMs);
    // The request is written a few promises from now, and should leave before the caller gets busy.
    await nextTurn();
    return batch;
  }

  close(): void {
    this.#size.close();
    this.#session.close();
  }

  #fetchAhead(offset: number, maxWaitMs: number, afterMs = 0): Promise<Batch> {
    const fetch = (): Promise<Batch> => this.#fetch(offset, maxWaitMs);
    const fetched = afterMs > 0 ? delay(afterMs).then(fetch) : fetch();
    // The next poll reports a failure, and after `close` nobody needs to.
    fetched.catch(() => {});
    return fetched;
  }

  async #fetch(offset: number, maxWaitMs: number): Promise<Batch> {
    const batch = await this.#session.ask((link) => this.#fetchOnce(link, offset, maxWaitMs));
    if (batch) return batch;
    const [start] = await listOffsets(this.#session, this.#topic, [this.#partition], EARLIEST);
    if (offset < start!) return lostBatch(offset, start!);
    throw new LakeweirError(
      `${this.#topic} partition ${this.#partition} now ends before offset ${offset}, which was already read. ` +
        'The topic was deleted or cut short.',
    );
  }

  /** Undefined when the offset is not in the partition. */
  async #fetchOnce(link: Link, offset: number, maxWaitMs: number): Promise<Batch | undefined> {
    const target = {
      topic: this.#topic,
      partition: this.#partition,
      offset,
      maxWaitMs,
      maxBytes: this.#size.bytes,
    };
    try {
      const { bytes, aborted, stableOffset } = await fetchPartition(
        await link.leader(target.topic, target.partition),
        target,
      );
      const { segments, nextOffset } = await readBatches(bytes, offset, aborted);
      const batch = { segments, offset, nextOffset, caughtUp: nextOffset >= stableOffset };
      this.#size.follow(batch, bytes.length);
      return batch;
    } catch (error) {
      if (errorType(error) === 'OFFSET_OUT_OF_RANGE') return undefined;
      throw error;
    }
  }
}
