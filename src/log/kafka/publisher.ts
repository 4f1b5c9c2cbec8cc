import { randomUUID } from 'node:crypto';
import { messageOf, OutageError } from '../../diagnostics/errors.js';
import { Turns } from '../../time/turns.js';
import { within } from '../../time/waiting.js';
import type { Parcel } from '../event-log.js';
import { Producer } from './producer.js';
import { connectionClosed, type SessionOptions } from './session.js';

const SEND_BYTES = 16 * 2 ** 20;
/** A publisher that dies holds up its partitions' readers for this long, so it is kept short. */
const MIN_TIMEOUT_MS = 30_000;
const MAX_TIMEOUT_MS = 15 * 60_000;
const SLOWEST_BYTES_PER_MS = 1000;
const ABORT_PATIENCE_MS = 1000;

function* inSends(parcels: Iterable<Parcel>): Generator<Parcel[]> {
  let send: Parcel[] = [];
  let size = 0;
  for (const parcel of parcels) {
    send.push(parcel);
    size += parcel.records.length;
    if (size < SEND_BYTES) continue;
    yield send;
    send = [];
    size = 0;
  }
  if (send.length > 0) yield send;
}

/** Publishes outside any task, a transaction at a time. */
export class Publisher {
  readonly #options: SessionOptions;
  readonly #turns = new Turns();
  #producer: Producer | undefined;
  #isClosed = false;

  constructor(options: SessionOptions) {
    this.#options = options;
  }

  publish(parcels: Iterable<Parcel>, sizeBytes: number): Promise<void> {
    const slowestMs = Math.ceil(sizeBytes / SLOWEST_BYTES_PER_MS);
    const timeoutMs =
      slowestMs < MIN_TIMEOUT_MS / 2
        ? MIN_TIMEOUT_MS
        : Math.min(MIN_TIMEOUT_MS + slowestMs, MAX_TIMEOUT_MS);
    return this.#turns.take(() => this.#publish(parcels, timeoutMs));
  }

  close(): void {
    this.#isClosed = true;
    this.#dropProducer();
  }

  #dropProducer(): void {
    this.#producer?.close();
    this.#producer = undefined;
  }

  async #publish(parcels: Iterable<Parcel>, timeoutMs: number): Promise<void> {
    if (this.#producer?.isSpent || this.#producer?.spec.timeoutMs !== timeoutMs)
      this.#dropProducer();
    try {
      for (const send of inSends(parcels)) {
        const transactionalId = `${this.#options.clientId}.publish.${randomUUID()}`;
        this.#producer ??= await Producer.open(this.#options, {
          transactionalId,
          timeoutMs,
          someTopic: send[0]!.topic,
        });
        if (this.#isClosed) throw connectionClosed();
        await this.#producer.send(send);
      }
    } catch (error) {
      // The broker would abort too, but only at the timeout.
      const aborted = this.#producer?.end('abort').catch(() => {});
      if (aborted) await within(aborted, ABORT_PATIENCE_MS, this.#options.clock);
      this.#dropProducer();
      throw error;
    }
    try {
      await this.#producer?.end('commit');
    } catch (error) {
      this.#dropProducer();
      throw new OutageError(
        `${messageOf(error)} The records were published whole or not at all; read the topic to see which.`,
      );
    }
  }
}
