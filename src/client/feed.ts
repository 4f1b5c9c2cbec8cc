import { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import { RowDecoder } from '../events/row-decoder.js';
import type { Field } from '../events/row-shape.js';
import type { Topics } from '../events/topics.js';
import type { RecordCursor } from '../log/record-cursor.js';
import { objectMaker } from './object-rows.js';

/** What a consumer reads: a topic, or one kind of the events on it. */
export interface Feed {
  /** Names the consumer group, along with the user's name for it. */
  readonly name: string;
  /** Without the topology's prefix. */
  readonly topic: string;
  readonly fields: readonly Field[];
  /** A table's longs need a bigint. Those of fixed events are counts. */
  readonly long: (value: number | bigint) => unknown;
  /** On a topic with several kinds of event: the values of the field `kind` that are wanted. */
  readonly kinds?: readonly string[] | undefined;
}

export const NEEDS_SCHEMA: unique symbol = Symbol('needs schema');

const KIND: readonly Field[] = [{ name: 'kind', type: { kind: 'string' } }];

/** Reads a feed's records as objects. Fields that it does not know are left out. */
export class FeedDecoder<Item> {
  readonly #decoder: RowDecoder;
  readonly #row: Row;
  readonly #objectOf: (row: Row) => unknown;
  readonly #kinds: readonly string[] | undefined;
  readonly #kindDecoder: RowDecoder;
  #lacking: RowDecoder | undefined;

  constructor({ zone, registry }: Topics, { fields, long, kinds }: Feed) {
    this.#decoder = new RowDecoder(fields, zone, registry, { ignoreExtra: true });
    this.#kindDecoder = new RowDecoder(KIND, zone, registry, { ignoreExtra: true });
    this.#row = new Row(fields.length);
    this.#objectOf = objectMaker(fields, long);
    this.#kinds = kinds;
  }

  /**
   * The cursor's current record; undefined for an event of another kind. After NEEDS_SCHEMA,
   * await `fetchSchema` and call again. Throws a BadDataError.
   */
  decode(record: RecordCursor): Item | undefined | typeof NEEDS_SCHEMA {
    if (record.fault) throw new BadDataError(record.fault);
    if (this.#kinds) {
      if (!this.#fill(this.#kindDecoder, record)) return NEEDS_SCHEMA;
      if (!this.#kinds.includes(this.#row.text(0))) return undefined;
    }
    return this.#fill(this.#decoder, record) ? (this.#objectOf(this.#row) as Item) : NEEDS_SCHEMA;
  }

  async fetchSchema(): Promise<void> {
    await this.#lacking?.fetchSchema();
  }

  #fill(decoder: RowDecoder, { bytes, valueStart, valueEnd }: RecordCursor): boolean {
    this.#lacking = decoder;
    return decoder.decode(bytes, valueStart, valueEnd, this.#row);
  }
}
