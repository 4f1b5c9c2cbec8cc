import type { EventLog, Topic, TopicSpec } from '../log/event-log.js';
import type { TimeZone } from '../time/time-zone.js';
import { DeadLetters, deadLetterEvent } from './dead-letter.js';
import { EventReader, EventWriter } from './event-codec.js';
import type { EventType } from './event-type.js';
import { type DecoderOptions, RowDecoder } from './row-decoder.js';
import { AvroEncoder, JsonEncoder, type RowEncoder } from './row-encoder.js';
import { avroSchemaOf, type Field, type RowShape } from './row-shape.js';
import type { SchemaRegistry } from './schema-registry.js';

export interface TopicsOptions {
  /** The topology's name. */
  readonly prefix: string;
  readonly log: EventLog;
  readonly registry?: SchemaRegistry | undefined;
  readonly zone: TimeZone;
  readonly partitions: number;
  readonly retentionMs: number;
}

const INPUT_TOPICS = /^(writes\..+|land|commands)$/;
/** These have one partition, so that they read in the order of their events. */
const ORDERED_TOPICS = ['audit', 'dead-letters', 'populate', 'clear'];
/** These carry several kinds of event, so each kind has its own subject in the registry. */
const MIXED_TOPICS = ['audit'];

/** A topology's topics, by their names without the prefix, and the codecs for them. */
export class Topics {
  readonly log: EventLog;
  readonly registry: SchemaRegistry | undefined;
  readonly zone: TimeZone;
  readonly #options: TopicsOptions;
  readonly #ensured = new Map<string, Topic>();
  readonly #schemaIds = new Map<string, number>();

  constructor(options: TopicsOptions) {
    this.log = options.log;
    this.registry = options.registry;
    this.zone = options.zone;
    this.#options = options;
  }

  /** The same topics, read with another zone for times that have no offset. */
  inZone(zone: TimeZone): Topics {
    return new Topics({ ...this.#options, zone });
  }

  /** The full name of a topic or a job. */
  qualified(name: string): string {
    return `${this.#options.prefix}.${name}`;
  }

  find(name: string): Promise<Topic | undefined> {
    return this.log.findTopic(this.qualified(name));
  }

  /** What the topic is created with. */
  specOf(name: string, partitions = this.#options.partitions): TopicSpec {
    const { retentionMs } = this.#options;
    return {
      name: this.qualified(name),
      partitions: ORDERED_TOPICS.includes(name) ? 1 : partitions,
      retentionMs: name === 'audit' ? Number.POSITIVE_INFINITY : retentionMs,
      input: INPUT_TOPICS.test(name),
    };
  }

  /** Creates the topic if it is missing. */
  async ensure(name: string, partitions?: number): Promise<Topic> {
    const topic =
      this.#ensured.get(name) ?? (await this.log.ensureTopic(this.specOf(name, partitions)));
    this.#ensured.set(name, topic);
    return topic;
  }

  /** For a source's topic, which has no prefix, on a log where nobody else can create it. */
  ensureForeign(name: string): Promise<Topic> {
    const { partitions, retentionMs } = this.#options;
    return this.log.ensureTopic({ name, partitions, retentionMs, input: true });
  }

  /** Avro, with its schema registered, when there is a registry; else JSON. */
  async encoder(topic: string, shape: RowShape, { omitNulls = false } = {}): Promise<RowEncoder> {
    if (!this.registry?.register) return new JsonEncoder(shape.fields, { omitNulls });
    const suffix = MIXED_TOPICS.includes(topic) ? `lakeweir.${shape.name}` : 'value';
    const subject = `${this.qualified(topic)}-${suffix}`;
    const id =
      this.#schemaIds.get(subject) ?? (await this.registry.register(subject, avroSchemaOf(shape)));
    this.#schemaIds.set(subject, id);
    return new AvroEncoder(shape.fields, id);
  }

  decoder(fields: readonly Field[], options?: DecoderOptions): RowDecoder {
    return new RowDecoder(fields, this.zone, this.registry, options);
  }

  async eventWriter<Value>(type: EventType<Value>): Promise<EventWriter<Value>> {
    return new EventWriter(
      type,
      await this.ensure(type.topic),
      await this.encoder(type.topic, type),
    );
  }

  eventReader<Value>(type: EventType<Value>): EventReader<Value> {
    return new EventReader(type, this.decoder(type.fields));
  }

  async deadLetters(): Promise<DeadLetters> {
    return new DeadLetters(await this.eventWriter(deadLetterEvent));
  }
}
