import { Row } from '../columns/row.js';
import type { Correlator } from '../correlator/correlator.js';
import { BadDataError } from '../diagnostics/errors.js';
import { KeyRounding } from '../events/key-rounding.js';
import type { RowDecoder } from '../events/row-decoder.js';
import { type TableShape, writeShape } from '../events/table-shapes.js';
import type { Topics } from '../events/topics.js';
import { checkWriteSize } from '../events/write-marks.js';
import type { RecordCursor } from '../log/record-cursor.js';

const LOOK_AHEAD = 128;
/** Less state than this stays in the processor's cache by itself. */
const CACHED_BYTES = 2 ** 20;
const MAX_AHEAD_WRITE_BYTES = 4096;

/**
 * Decodes a partition's writes. When the monitors hold many keys it decodes some ahead, so that
 * their records can be fetched from memory together. That changes no result.
 */
export class WriteReader {
  /** The last write's place among those that the monitors were warmed for; -1 if it has none. */
  warmedIndex = -1;

  readonly #decoder: RowDecoder;
  readonly #rounding: KeyRounding;
  readonly #correlators: readonly Correlator[];
  readonly #row: Row;
  readonly #aheadRows: readonly Row[];
  readonly #aheadOffsets = new Float64Array(LOOK_AHEAD);
  /** Kept between batches. If a collection found no cursor alive, V8 would drop all code compiled for one. */
  #records: RecordCursor | undefined;
  #ahead: RecordCursor | undefined;
  #aheadCount = 0;
  #aheadTaken = 0;

  constructor(topics: Topics, table: TableShape, correlators: readonly Correlator[]) {
    const { fields } = writeShape(table);
    this.#decoder = topics.decoder(fields, {
      inPlace: !table.columns.some(({ roundMs }) => roundMs),
    });
    this.#rounding = new KeyRounding(table);
    this.#correlators = correlators;
    this.#row = new Row(fields.length);
    this.#aheadRows = Array.from({ length: LOOK_AHEAD }, () => new Row(fields.length));
  }

  startBatch(records: RecordCursor): void {
    this.#decoder.forgetUnknownSchemas();
    const isLarge = this.#correlators.some(
      ({ records }) => records.store.heap.usedBytes > CACHED_BYTES,
    );
    this.#records = records;
    this.#ahead = isLarge ? this.#records.fromStart() : undefined;
    this.#aheadCount = this.#aheadTaken = 0;
  }

  /**
   * The record's write, with its key rounded, valid until the next call. Undefined when it lacks
   * the schema: await `fetchSchema`, then call again. Throws a BadDataError for a bad record.
   */
  read(record: RecordCursor): Row | undefined {
    if (this.#aheadTaken === this.#aheadCount && this.#ahead)
      this.#decodeAhead(this.#ahead, record.offset);
    while (
      this.#aheadTaken < this.#aheadCount &&
      this.#aheadOffsets[this.#aheadTaken]! <= record.offset
    ) {
      this.warmedIndex = this.#aheadTaken++;
      if (this.#aheadOffsets[this.warmedIndex] === record.offset)
        return this.#aheadRows[this.warmedIndex];
    }
    this.warmedIndex = -1;
    return this.#decode(record, this.#row) ? this.#row : undefined;
  }

  fetchSchema(): Promise<void> {
    return this.#decoder.fetchSchema();
  }

  #decode({ bytes, valueStart, valueEnd }: RecordCursor, row: Row): boolean {
    checkWriteSize(valueEnd - valueStart);
    if (!this.#decoder.decode(bytes, valueStart, valueEnd, row)) return false;
    this.#rounding.apply(row);
    return true;
  }

  /** Passes over whatever is out of the ordinary. `read` meets it again in its turn. */
  #decodeAhead(ahead: RecordCursor, fromOffset: number): void {
    let count = 0;
    while (count < LOOK_AHEAD && this.#ahead) {
      if (!ahead.next()) this.#ahead = undefined;
      else if (ahead.offset >= fromOffset && this.#tryDecode(ahead, this.#aheadRows[count]!))
        this.#aheadOffsets[count++] = ahead.offset;
    }
    this.#aheadCount = count;
    this.#aheadTaken = 0;
    for (const { records } of this.#correlators) records.warm(this.#aheadRows, count);
  }

  #tryDecode(record: RecordCursor, row: Row): boolean {
    if (record.valueStart < 0 || record.valueEnd - record.valueStart > MAX_AHEAD_WRITE_BYTES)
      return false;
    try {
      return this.#decode(record, row);
    } catch (error) {
      if (error instanceof BadDataError) return false;
      throw error;
    }
  }
}
