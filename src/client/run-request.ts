import { BadDataError, LakeweirError } from '../diagnostics/errors.js';
import {
  type Command,
  type Operation,
  type RunEvent,
  runEvents,
} from '../events/populate-events.js';
import type { Topic } from '../log/event-log.js';
import { type PartitionRange, readRange, wholeTopic } from '../log/read-topic.js';
import type { RecordCursor } from '../log/record-cursor.js';
import { throughOutages } from '../time/waiting.js';
import type { RequestOptions } from './api.js';
import { RunFailedError } from './client-errors.js';
import type { Connection } from './connection.js';
import { FeedDecoder, NEEDS_SCHEMA } from './feed.js';

const QUIET_WARNING_MS = 15_000;

/** A request for a populate or a clear, from its sending to its last event. */
export class RunRequest {
  readonly #connection: Connection;
  readonly #command: Command & { readonly operation: Operation };
  readonly #options: RequestOptions;
  readonly #decoder: FeedDecoder<RunEvent>;
  readonly #heard = new AbortController();

  constructor(
    connection: Connection,
    command: Command & { readonly operation: Operation },
    options: RequestOptions,
  ) {
    this.#connection = connection;
    this.#command = command;
    this.#options = options;
    const { topic, fields } = runEvents[command.operation];
    this.#decoder = new FeedDecoder(connection.topics, {
      name: topic,
      topic,
      fields,
      long: Number,
    });
  }

  async result(send: () => Promise<void>, closing: AbortSignal): Promise<RunEvent> {
    const { topics } = this.#connection;
    const { _id, operation, localTable } = this.#command;
    const { signal, requestId } = this.#options;
    const topic = await topics.ensure(runEvents[operation].topic);
    const ranges = await wholeTopic(topics.log, topic);
    const done = new AbortController();
    const stop = AbortSignal.any([done.signal, closing, ...(signal ? [signal] : [])]);
    let event: RunEvent | undefined;
    try {
      // A caller's own id may have had its answer before.
      for (const range of requestId === undefined ? [] : ranges) {
        event ??= await this.#lastEvent(topic, range, stop);
      }
      if (!event) {
        signal?.throwIfAborted();
        await send();
        void this.#warnIfQuiet(stop);
        const onward = ranges.map(({ partition, stable }) => ({
          partition,
          start: stable!,
          end: Infinity,
        }));
        event = await Promise.race(onward.map((range) => this.#lastEvent(topic, range, stop)));
      }
    } finally {
      done.abort();
    }
    if (event?.status === 'failed') throw new RunFailedError(event);
    if (event) return event;
    throw new LakeweirError(
      `Stopped waiting for the ${operation} of ${localTable}. The request stands; for its result, ask again with requestId "${_id}".`,
      { cause: signal?.reason },
    );
  }

  async #warnIfQuiet(stop: AbortSignal): Promise<void> {
    const { clock, logger } = this.#connection;
    const { operation, localTable } = this.#command;
    const quiet = AbortSignal.any([stop, this.#heard.signal]);
    await clock.sleep(QUIET_WARNING_MS, quiet);
    if (quiet.aborted) return;
    logger.warn(`The ${operation} of ${localTable} has not started. Is a worker running?`);
  }

  #lastEvent(
    topic: Topic,
    given: PartitionRange,
    stop: AbortSignal,
  ): Promise<RunEvent | undefined> {
    const { _id, localTable } = this.#command;
    const range = { ...given };
    return throughOutages(this.#connection, stop, async () => {
      for await (const record of readRange(this.#connection.topics.log, topic, range, stop)) {
        while (record.next()) {
          const event = await this.#read(record);
          range.start = record.offset + 1;
          if (event?.requestId !== _id || event.localTable !== localTable) continue;
          this.#heard.abort();
          if (event.status === 'completed' || event.status === 'failed') return event;
          this.#options.onProgress?.(event);
        }
      }
      return undefined;
    });
  }

  async #read(record: RecordCursor): Promise<RunEvent | undefined> {
    try {
      for (;;) {
        const event = this.#decoder.decode(record);
        if (event !== NEEDS_SCHEMA) return event;
        await this.#decoder.fetchSchema();
      }
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      this.#connection.logger.warn(
        `Passed over offset ${record.offset} of ${this.#command.operation}: ${error.message}`,
      );
      return undefined;
    }
  }
}
