import { ByteWriter } from '../bytes/byte-writer.js';
import type { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import { KeyRounding } from '../events/key-rounding.js';
import { homeOf, KeyText } from '../events/key-text.js';
import { JsonEncoder, type RowEncoder } from '../events/row-encoder.js';
import { keyColumnsOf, type TableShape, writeShape } from '../events/table-shapes.js';
import type { Topics } from '../events/topics.js';
import { checkWriteSize } from '../events/write-marks.js';
import type { Topic } from '../log/event-log.js';
import type { Header, Outbox, Span } from '../log/outbox.js';

/** A record's lengths, and a header that names a topic. */
const MAX_FRAMING_BYTES = 320;

/** Puts a table's writes into an outbox, each on its key's home partition. */
export class WriteEncoder {
  readonly topic: Topic;
  readonly #encoder: RowEncoder;
  readonly #keyText: KeyText;
  readonly #rounding: KeyRounding;
  readonly #value = new ByteWriter();

  private constructor(table: TableShape, topic: Topic, encoder: RowEncoder) {
    this.topic = topic;
    this.#encoder = encoder;
    this.#rounding = new KeyRounding(table);
    this.#keyText = new KeyText(table.columns, keyColumnsOf(table));
  }

  static async create(topics: Topics, table: TableShape): Promise<WriteEncoder> {
    const name = `writes.${table.name}`;
    const topic = await topics.ensure(name);
    return new WriteEncoder(
      table,
      topic,
      await topics.encoder(name, writeShape(table), { omitNulls: true }),
    );
  }

  /**
   * Returns the size of the record's key and value. The row must have its key columns.
   * Throws a BadDataError, and adds nothing, if it is too large. `printed` is its JSON, if that is at hand.
   */
  add(outbox: Outbox, write: Row, header?: Header, printed?: Span): number {
    const value = printed && this.#encoder instanceof JsonEncoder ? printed : this.#encode(write);
    // The write keeps its own time, so that a replay can round it otherwise.
    this.#rounding.apply(write);
    const key = this.#keyText.of(write);
    if (!outbox.lane(this.topic, homeOf(key, this.topic.partitions)).add(key, value, header))
      throw this.#tooLarge();
    return value.length + (key?.length ?? 0);
  }

  /** Throws if `add` might, so that several writes can be added all or none. */
  check(write: Row): void {
    const size = this.#encode(write).length + (this.#keyText.of(write)?.length ?? 0);
    if (size + MAX_FRAMING_BYTES > this.topic.maxRecordBytes) throw this.#tooLarge();
  }

  #encode(write: Row): ByteWriter {
    const value = this.#value;
    value.length = 0;
    this.#encoder.encode(write, value);
    checkWriteSize(value.length);
    return value;
  }

  #tooLarge(): BadDataError {
    return new BadDataError(`the write is more than ${this.topic.name} takes`);
  }
}
