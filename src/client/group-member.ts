import { setMaxListeners } from 'node:events';
import { LakeweirError, messageOf, OutageError } from '../diagnostics/errors.js';
import type { Job, Lease, Topic } from '../log/event-log.js';
import type { Batch } from '../log/record-cursor.js';
import { throughOutages, untilAborted, within } from '../time/waiting.js';
import type { ConsumeOptions } from './api.js';
import type { Connection } from './connection.js';
import type { Feed } from './feed.js';

const POLL_MS = 250;
const SAVE_INTERVAL_MS = 250;
const LAST_SAVE_PATIENCE_MS = 5000;

/** One partition, for as long as this member has it. */
export class Share {
  readonly topic: Topic;
  readonly lease: Lease;
  /** No more of its records may be delivered. */
  readonly ended: AbortSignal;
  /** All records before this offset have been handled. */
  handled: number | undefined;
  saved: number | undefined;

  constructor(topic: Topic, lease: Lease, stop: AbortSignal) {
    this.topic = topic;
    this.lease = lease;
    this.ended = AbortSignal.any([stop, lease.revoked]);
  }

  async save(): Promise<void> {
    const { handled, lease } = this;
    if (handled === undefined || handled === this.saved || lease.revoked.aborted) return;
    await lease.saveOffset(handled);
    this.saved = handled;
  }
}

export interface Arrival {
  readonly share: Share;
  readonly batch: Batch;
}

/** A place in a consumer group. Each partition is read one batch ahead of `next`, and no further. */
export class GroupMember {
  /** Aborts when no more records may be delivered. */
  readonly stop: AbortSignal;
  readonly #connection: Connection;
  readonly #options: ConsumeOptions;
  readonly #closing = new AbortController();
  readonly #leave = new AbortController();
  readonly #arrivals: (Arrival & { taken(): void })[] = [];
  readonly #saving = new Set<Promise<void>>();
  readonly #left: Promise<void>;
  #closed: Promise<void> | undefined;
  /** How many partitions may yet give a batch; undefined until the group has shared them out. */
  #reading: number | undefined;
  #failure: { error: unknown } | undefined;
  #wake = (): void => {};

  /** It joins only once `after` has resolved. */
  constructor(
    connection: Connection,
    feed: Feed,
    options: ConsumeOptions,
    after: Promise<unknown>,
  ) {
    this.#connection = connection;
    this.#options = options;
    this.stop = AbortSignal.any([
      this.#closing.signal,
      ...(options.signal ? [options.signal] : []),
    ]);
    setMaxListeners(0, this.stop, this.#closing.signal);
    this.stop.addEventListener('abort', () => this.#wake());
    this.#left = after.then(() => this.#join(feed)).catch((error) => this.#fail(error));
  }

  /** Aborts when `close` is called. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Undefined until `close` is called. */
  get closed(): Promise<void> | undefined {
    return this.#closed;
  }

  /** Undefined once it has stopped, or drained. Calls must not overlap. */
  async next(): Promise<Arrival | undefined> {
    while (!this.stop.aborted) {
      if (this.#failure) throw this.#failure.error;
      const arrival = this.#arrivals.shift();
      arrival?.taken();
      if (arrival) return arrival;
      if (this.#options.drain && this.#reading === 0) break;
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
    return undefined;
  }

  /** Saves what has been handled, and leaves the group. It never rejects. */
  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#saving);
    this.#leave.abort();
    await this.#left;
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.#wake();
  }

  async #join(feed: Feed): Promise<void> {
    const { topics } = this.#connection;
    const topic = await throughOutages(this.#connection, this.stop, () =>
      topics.ensure(feed.topic),
    );
    if (!topic) return;
    const name = topics.qualified(`consumer.${this.#options.group}.${feed.name}`);
    const job = { name, partitions: topic.partitions, input: topic.name };
    await topics.log.join(job, this.#leave.signal).forEach((leases) => {
      this.#reading = (this.#reading ?? 0) + leases.length;
      for (const lease of leases) this.#serve(job, new Share(topic, lease, this.stop));
      this.#wake();
    });
  }

  #serve(job: Job, share: Share): void {
    void this.#read(job, share)
      .catch((error) => this.#fail(error))
      .finally(() => {
        this.#reading!--;
        this.#wake();
      });
    const saving: Promise<void> = this.#keepSaving(job, share).then(() => {
      this.#saving.delete(saving);
    });
    this.#saving.add(saving);
  }

  async #read(job: Job, share: Share): Promise<void> {
    const connection = this.#connection;
    const range = await throughOutages(connection, share.ended, () => this.#rangeOf(job, share));
    if (!range) return;
    let offset = range.start;
    share.handled = offset;
    await throughOutages(connection, share.ended, async () => {
      const reader = connection.topics.log.openReader(job.input!, share.lease.partition, offset);
      try {
        while (offset < range.end && !share.ended.aborted) {
          const batch = await reader.poll(POLL_MS);
          if (batch.nextOffset > offset) await this.#handOver({ share, batch });
          // What is left lies in an open transaction.
          else if (batch.caughtUp && offset >= range.stable) return;
          offset = batch.nextOffset;
        }
      } finally {
        reader.close();
      }
    });
  }

  async #rangeOf(job: Job, share: Share): Promise<{ start: number; stable: number; end: number }> {
    const { log } = this.#connection.topics;
    const { from, drain } = this.#options;
    const { partition } = share.lease;
    share.saved = (await log.progress(job))[partition];
    const bounds = (await log.bounds(share.topic))[partition]!;
    const start = share.saved ?? (from === 'end' ? bounds.stable : bounds.start);
    if (start > bounds.end) {
      throw new LakeweirError(
        `${job.input} partition ${partition} ends at offset ${bounds.end}, but ${job.name} has read up to ${start}. ` +
          'The topic was deleted or cut short. Use a new group name.',
      );
    }
    return drain ? { ...bounds, start } : { start, stable: Infinity, end: Infinity };
  }

  async #handOver(arrival: Arrival): Promise<void> {
    const taken = new Promise<void>((resolve) =>
      this.#arrivals.push({ ...arrival, taken: resolve }),
    );
    this.#wake();
    await untilAborted(taken, arrival.share.ended);
  }

  async #keepSaving(job: Job, share: Share): Promise<void> {
    const { clock, logger } = this.#connection;
    // The user's signal is not among these: the record in hand may still be handled after it.
    const over = AbortSignal.any([this.#closing.signal, share.lease.revoked]);
    let saved: Promise<void> = Promise.resolve();
    while (!over.aborted) {
      await clock.sleep(SAVE_INTERVAL_MS, over);
      if (over.aborted) break;
      // The reading reports an outage, and the next round tries again.
      saved = share
        .save()
        .catch((error) => void (error instanceof OutageError || this.#fail(error)));
      await untilAborted(saved, over);
    }
    const last = saved.then(() => share.save()).then(() => '', messageOf);
    const fault = (await within(last, LAST_SAVE_PATIENCE_MS, clock)) ?? 'The log did not answer.';
    if (fault === '') return;
    logger.warn(
      { group: job.name, partition: share.lease.partition },
      `${fault} The last offset was not saved, so some records will be delivered again.`,
    );
  }
}
