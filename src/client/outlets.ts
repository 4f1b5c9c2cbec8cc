import type { EventWriter } from '../events/event-codec.js';
import type { EventType } from '../events/event-type.js';
import { type TableShape, writeShape } from '../events/table-shapes.js';
import { allEnded } from '../time/waiting.js';
import type { Connection } from './connection.js';
import { ObjectReader } from './object-rows.js';
import { Sender } from './sender.js';
import { TableWriter } from './table-writer.js';
import { WriteEncoder } from './write-encoder.js';

/** Announcements and requests hold a few short texts. */
const EVENT_BYTES = 400;

/** Everything that one connection sends: a sender for each topic, opened on first use. */
export class Outlets {
  readonly #connection: Connection;
  readonly #timeoutMs: number;
  readonly #opened = new Map<string, Promise<unknown>>();
  readonly #senders: Sender[] = [];

  constructor(connection: Connection, timeoutMs: number) {
    this.#connection = connection;
    this.#timeoutMs = timeoutMs;
  }

  writer(table: TableShape): Promise<TableWriter> {
    const { topics } = this.#connection;
    const topic = `writes.${table.name}`;
    return this.#once(topic, async () => {
      const encoder = await WriteEncoder.create(topics, table);
      const reader = new ObjectReader(writeShape(table).fields, topics.zone);
      return new TableWriter(table.name, reader, encoder, this.#sender(topic));
    });
  }

  async send<Value>(type: EventType<Value>, event: Value, key: string): Promise<void> {
    const [writer, sender] = await this.#once<[EventWriter<Value>, Sender]>(
      type.topic,
      async () => [await this.#connection.topics.eventWriter(type), this.#sender(type.topic)],
    );
    sender.admit();
    writer.add(sender.outbox, event, key);
    await sender.added(EVENT_BYTES);
  }

  /** Rejects if a record that was waiting could not be stored. */
  async close(): Promise<void> {
    // Events that wait for their sender get in first, since they asked first.
    await Promise.allSettled(this.#opened.values());
    await allEnded(this.#senders.map((sender) => sender.close()));
  }

  #sender(topic: string): Sender {
    const { topics, logger } = this.#connection;
    const appender = topics.log.openAppender();
    const timeoutMs = this.#timeoutMs;
    const sender = new Sender({ topic: topics.qualified(topic), appender, timeoutMs, logger });
    this.#senders.push(sender);
    return sender;
  }

  #once<Outlet>(topic: string, open: () => Promise<Outlet>): Promise<Outlet> {
    let outlet = this.#opened.get(topic);
    if (!outlet) {
      outlet = open();
      this.#opened.set(topic, outlet);
      outlet.catch(() => this.#opened.delete(topic));
    }
    return outlet as Promise<Outlet>;
  }
}
