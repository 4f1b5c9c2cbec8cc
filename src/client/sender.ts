import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, UsageError } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import { counted } from '../diagnostics/wording.js';
import { type Appender, InDoubtError } from '../log/event-log.js';
import { Outbox } from '../log/outbox.js';
import { BufferFullError, WriteError } from './client-errors.js';

/** Each record counts for this much more than its value: its framing, and its caller's promise. */
const RECORD_OVERHEAD_BYTES = 100;
/** Callers that wait for room fill a batch this far. */
const BATCH_BYTES = 2 * 2 ** 20;
const MAX_BATCH_BYTES = 32 * 2 ** 20;

export const closedError = (): UsageError =>
  new UsageError('The connection was closed. Call connect again.');

class SendBatch {
  count = 0;
  sizeBytes = 0;
  readonly outcome = Promise.withResolvers<void>();
}

/** Those with records that are not yet acknowledged. */
const busySenders = new Set<Sender>();

function reportAbandoned(code: number): void {
  for (const sender of busySenders) sender.reportAbandoned();
  if (code === 0) process.exitCode = 1;
}

export interface SenderOptions {
  /** For messages. */
  readonly topic: string;
  readonly appender: Appender;
  readonly timeoutMs: number;
  readonly logger: Logger;
}

/** Sends one batch while the next fills, so batches grow with the load and no timer delays them. */
export class Sender {
  readonly outbox: Outbox = new Outbox();
  readonly #options: SenderOptions;
  #filling: SendBatch | undefined;
  #sending: SendBatch | undefined;
  #awaitingRoom: (() => void)[] = [];
  #isClosed = false;

  constructor(options: SenderOptions) {
    this.#options = options;
  }

  get hasRoom(): boolean {
    return (this.#filling?.sizeBytes ?? 0) < BATCH_BYTES;
  }

  async room(): Promise<void> {
    if (!this.hasRoom) await new Promise<void>((wake) => this.#awaitingRoom.push(wake));
  }

  /** Call before adding a record to the outbox. */
  admit(): void {
    if (this.#isClosed) throw closedError();
    if (this.#filling && this.#filling.sizeBytes >= MAX_BATCH_BYTES) {
      throw new BufferFullError(
        `${counted(this.#filling.count, 'write')} to ${this.#options.topic} are waiting, so this one was not taken. ` +
          'Await room() between writes, or use writeAll.',
      );
    }
  }

  /** Call after adding one. The promise is its whole batch's, and the caller must handle it. */
  added(sizeBytes: number): Promise<void> {
    if (!this.#filling) {
      this.#filling = new SendBatch();
      if (!busySenders.has(this)) void this.#sendAll();
    }
    this.#filling.count++;
    this.#filling.sizeBytes += sizeBytes + RECORD_OVERHEAD_BYTES;
    return this.#filling.outcome.promise;
  }

  async flush(): Promise<void> {
    await Promise.all([this.#sending?.outcome.promise, this.#filling?.outcome.promise]);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.flush().finally(() => this.#options.appender.close());
  }

  reportAbandoned(): void {
    const count = (this.#sending?.count ?? 0) + (this.#filling?.count ?? 0);
    const { topic, logger } = this.#options;
    logger.error(
      `The process exited before ${topic} acknowledged ${counted(count, 'write')}. Await close() first.`,
    );
  }

  async #sendAll(): Promise<void> {
    if (busySenders.size === 0) process.on('exit', reportAbandoned);
    busySenders.add(this);
    // The rest of this turn's writes join the first batch.
    await nextTurn();
    while (this.#filling) await this.#send(this.#filling);
    busySenders.delete(this);
    if (busySenders.size === 0) process.off('exit', reportAbandoned);
  }

  async #send(batch: SendBatch): Promise<void> {
    const { appender, timeoutMs } = this.#options;
    this.#sending = batch;
    this.#filling = undefined;
    // A turn later, so that the request leaves before the callers get busy.
    if (this.#awaitingRoom.length > 0) setImmediate(() => this.#offerRoom());
    try {
      await appender.append(this.outbox.take(), timeoutMs);
      batch.outcome.resolve();
    } catch (error) {
      this.#fail(batch, error);
    }
    this.#sending = undefined;
  }

  /** The records behind a failed batch fail too, since a monitor pairs values by their order. */
  #fail(batch: SendBatch, cause: unknown): void {
    const { topic } = this.#options;
    const notStored = new WriteError(
      `${messageOf(cause)} The write to ${topic} was not stored, so it is safe to make again.`,
      'not-stored',
      cause,
    );
    const inDoubt = `${messageOf(cause)} The write to ${topic} may or may not be stored, so making it again may make a duplicate.`;
    batch.outcome.reject(
      cause instanceof InDoubtError ? new WriteError(inDoubt, 'unknown', cause) : notStored,
    );
    this.outbox.take();
    this.#filling?.outcome.reject(notStored);
    this.#filling = undefined;
    this.#offerRoom();
  }

  #offerRoom(): void {
    for (const wake of this.#awaitingRoom.splice(0)) wake();
  }
}
