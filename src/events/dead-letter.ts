import { isUtf8 } from 'node:buffer';
import type { Topic } from '../log/event-log.js';
import type { Outbox } from '../log/outbox.js';
import type { RecordCursor } from '../log/record-cursor.js';
import type { EventWriter } from './event-codec.js';
import { defineEvent } from './event-type.js';

export const deadLetterEvent = defineEvent(
  { name: 'DeadLetter', topic: 'dead-letters', doc: 'Input that could not be used.' },
  {
    reason: ['string', 'What was wrong.'],
    topic: ['string?', 'Where the record lies.'],
    partition: ['int?', "The record's partition."],
    offset: ['long?', "The record's offset."],
    entity: ['string?', "For a file's row: the entity."],
    file: ['string?', "For a file's row: the file's name."],
    line: ['long?', "For a file's row: its line."],
    key: ['string?', "The record's key."],
    value: ['string?', "The record's value, or the file's row."],
    encoding: ['string', 'Of key and value: utf8, or base64 when they are not plain text.'],
    truncated: ['boolean', 'Key or value was cut to fit. The whole is still where it lies.'],
  },
);

export type DeadLetter = typeof deadLetterEvent.value;

type Place = Partial<
  Pick<DeadLetter, 'topic' | 'partition' | 'offset' | 'entity' | 'file' | 'line'>
>;

export interface BadInput extends Place {
  readonly _id: string;
  readonly reason: string;
  readonly key?: Buffer | null;
  readonly value?: Buffer | null;
}

const MAX_REASON_LENGTH = 2000;
const NO_PLACE = {
  topic: null,
  partition: null,
  offset: null,
  entity: null,
  file: null,
  line: null,
};

const isPlainText = (bytes: Buffer): boolean =>
  isUtf8(bytes) && bytes.every((byte) => byte >= 0x20 || byte === 9 || byte === 10 || byte === 13);

/** Makes dead letters that always fit their topic, so that none can block a partition. */
export class DeadLetters {
  readonly #writer: EventWriter<DeadLetter>;

  constructor(writer: EventWriter<DeadLetter>) {
    this.#writer = writer;
  }

  add(outbox: Outbox, { key, value, reason, ...place }: BadInput): void {
    // Escaping at most doubles text, so key and value fill at most seven eighths of a record.
    const { maxRecordBytes } = this.#writer.topic;
    const keptKey = key?.subarray(0, maxRecordBytes / 16);
    const keptValue = value?.subarray(0, (maxRecordBytes * 3) / 8);
    const encoding = [keptKey, keptValue].every((kept) => !kept || isPlainText(kept))
      ? 'utf8'
      : 'base64';
    this.#writer.add(outbox, {
      ...NO_PLACE,
      ...place,
      reason: reason.slice(0, MAX_REASON_LENGTH),
      key: keptKey?.toString(encoding) ?? null,
      value: keptValue?.toString(encoding) ?? null,
      encoding,
      truncated: keptKey?.length !== key?.length || keptValue?.length !== value?.length,
    });
  }

  /** For the cursor's current record. Where several tables read the topic, `reader` tells their letters apart. */
  addRecord(
    outbox: Outbox,
    topic: Topic,
    partition: number,
    record: RecordCursor,
    reason: string,
    reader?: string,
  ): void {
    const { offset } = record;
    const place = { topic: topic.name, partition, offset };
    const _id = `${topic.name}-${partition}-${offset}${reader ? `-${reader}` : ''}`;
    this.add(outbox, { _id, reason, ...place, key: record.key(), value: record.value() });
  }
}
