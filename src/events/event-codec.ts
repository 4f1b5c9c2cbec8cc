import { ByteWriter } from '../bytes/byte-writer.js';
import { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { Topic } from '../log/event-log.js';
import { type Outbox, spanOf } from '../log/outbox.js';
import type { RecordCursor } from '../log/record-cursor.js';
import { UTC } from '../time/time-zone.js';
import type { EventType } from './event-type.js';
import { homeOf } from './key-text.js';
import type { RowDecoder } from './row-decoder.js';
import { JsonEncoder, type RowEncoder } from './row-encoder.js';

/** Puts events of one type into an outbox. */
export class EventWriter<Value> {
  readonly topic: Topic;
  readonly #type: EventType<Value>;
  readonly #encoder: RowEncoder;
  readonly #row: Row;
  readonly #encoded = new ByteWriter();

  constructor(type: EventType<Value>, topic: Topic, encoder: RowEncoder) {
    this.topic = topic;
    this.#type = type;
    this.#encoder = encoder;
    this.#row = new Row(type.fields.length);
  }

  /** Events with one key keep their order. */
  add(outbox: Outbox, event: Value, key?: string): void {
    const row = this.#row;
    row.clear();
    for (const [column, { name, type, list, required }] of this.#type.fields.entries()) {
      const value = (event as Record<string, unknown>)[name];
      if (value === null || value === undefined) {
        if (required) throw new BadDataError(`a ${this.#type.name} event needs ${name}`);
        continue;
      }
      row.parse(column, type, list ? JSON.stringify(value) : String(value).toWellFormed(), UTC);
    }
    this.#encoded.length = 0;
    this.#encoder.encode(row, this.#encoded);
    const keySpan = key === undefined ? null : spanOf(Buffer.from(key));
    const lane = outbox.lane(this.topic, homeOf(keySpan, this.topic.partitions));
    if (!lane.add(keySpan, this.#encoded)) {
      throw new BadDataError(`a ${this.#type.name} event is more than ${this.topic.name} takes`);
    }
  }
}

/** Reads events of one type, JSON or Avro. */
export class EventReader<Value> {
  readonly #decoder: RowDecoder;
  readonly #printer: JsonEncoder;
  readonly #row: Row;

  constructor(type: EventType<Value>, decoder: RowDecoder) {
    this.#decoder = decoder;
    this.#printer = new JsonEncoder(type.fields);
    this.#row = new Row(type.fields.length);
  }

  /** The cursor's current record. Rejects with a BadDataError when that is a dead letter. */
  async read({ bytes, valueStart, valueEnd, fault }: RecordCursor): Promise<Value> {
    if (fault) throw new BadDataError(fault);
    this.#decoder.forgetUnknownSchemas();
    while (!this.#decoder.decode(bytes, valueStart, valueEnd, this.#row)) {
      await this.#decoder.fetchSchema();
    }
    const json = new ByteWriter();
    this.#printer.encode(this.#row, json);
    return JSON.parse(json.view().toString());
  }
}
