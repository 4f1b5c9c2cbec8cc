import { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { RecordCursor } from '../log/record-cursor.js';
import { AvroReader } from './avro-reader.js';
import type { WriterField } from './avro-schema.js';
import { avroValue } from './avro-values.js';
import { JsonLines } from './json-lines.js';
import { JsonScanner } from './json-scanner.js';
import { AVRO_FRAME_BYTES, schemaIdOf } from './row-decoder.js';
import { JsonEncoder } from './row-encoder.js';
import type { Field } from './row-shape.js';
import { SchemaCache } from './schema-cache.js';
import type { Topics } from './topics.js';
import { markOf } from './write-marks.js';

interface AvroPrinter {
  readonly reader: AvroReader;
  readonly encoder: JsonEncoder;
  readonly row: Row;
}

const SPACE = 0x20;

/** A producer's field as the column that holds its values. */
function fieldOf({ name, branches }: WriterField): Field {
  const { type, kind } = avroValue(
    branches.find((branch) => branch.name !== 'null') ?? { name: 'null' },
  );
  return { name, type, list: kind === 'list' };
}

/** Prints any topic's records as JSON Lines, each by its own schema. */
export class RecordPrinter {
  readonly #lines = new JsonLines();
  readonly #scanner = new JsonScanner();
  readonly #avro: SchemaCache<AvroPrinter>;

  constructor({ registry, zone }: Topics) {
    this.#avro = new SchemaCache(registry, (writer) => {
      const fields = writer.map(fieldOf);
      return {
        reader: new AvroReader(writer, fields, zone),
        encoder: new JsonEncoder(fields),
        row: new Row(fields.length),
      };
    });
  }

  /** Leaves out ticks and forwarded copies. A record that can't be read prints as `_unreadable`. */
  async *print(records: RecordCursor, partition: number): AsyncGenerator<Buffer> {
    while (records.next()) {
      while (!this.#printOrNote(records, partition)) await this.#avro.fetchMissing();
    }
    yield* this.#lines.take();
  }

  /** The line of the cursor's current record. */
  async printOne(record: RecordCursor, partition: number): Promise<string> {
    while (!this.#printOrNote(record, partition)) await this.#avro.fetchMissing();
    return [...this.#lines.take()].join('');
  }

  #printOrNote(record: RecordCursor, partition: number): boolean {
    try {
      return this.#printRecord(record);
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      const note = { _unreadable: error.message, _partition: partition, _offset: record.offset };
      this.#lines.text.utf8(`${JSON.stringify(note)}\n`);
      return true;
    }
  }

  #printJson({ bytes, valueStart, valueEnd }: RecordCursor): void {
    if (valueStart < 0) throw new BadDataError('the record has no value (a tombstone)');
    const start = this.#scanner.open(bytes, valueStart, valueEnd);
    while (this.#scanner.nextField()) this.#scanner.value();
    const { text } = this.#lines;
    const from = text.length;
    text.copy(bytes, start, valueEnd);
    // A raw line break can only be white space between values.
    for (let at = from; at < text.length; at++) if (text.bytes[at]! < SPACE) text.bytes[at] = SPACE;
    text.ascii('\n');
  }

  /** False when it lacks the record's schema. */
  #printRecord(record: RecordCursor): boolean {
    const { bytes, valueStart, valueEnd, fault } = record;
    if (fault) throw new BadDataError(fault);
    if ((markOf(record)?.kind ?? 'sourced') !== 'sourced') return true;
    const id = schemaIdOf(bytes, valueStart, valueEnd);
    if (id === undefined) {
      this.#printJson(record);
      return true;
    }
    const printer = this.#avro.get(id);
    if (!printer) return false;
    printer.row.clear();
    printer.reader.read(bytes, valueStart + AVRO_FRAME_BYTES, valueEnd, printer.row);
    this.#lines.add(printer.encoder, printer.row);
    return true;
  }
}
