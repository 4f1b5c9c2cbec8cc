import type { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { TimeZone } from '../time/time-zone.js';
import { AvroReader } from './avro-reader.js';
import { JsonReader } from './json-reader.js';
import type { Field } from './row-shape.js';
import { SchemaCache } from './schema-cache.js';
import type { SchemaRegistry } from './schema-registry.js';

/** A zero byte, which no JSON starts with, and the schema's id. */
export const AVRO_FRAME_BYTES = 5;

/** The schema id of a value in the Confluent framing; undefined for any other. */
export const schemaIdOf = (bytes: Buffer, start: number, end: number): number | undefined =>
  bytes[start] === 0 && end - start >= AVRO_FRAME_BYTES
    ? (bytes[start + 1]! << 24) |
      (bytes[start + 2]! << 16) |
      (bytes[start + 3]! << 8) |
      bytes[start + 4]!
    : undefined;

export interface DecoderOptions {
  /** A record's other fields are passed over instead of refused. */
  readonly ignoreExtra?: boolean;
  /** The caller adds no cell to a row, and is done with it before the record's bytes change. */
  readonly inPlace?: boolean;
}

/** Reads a record's value, JSON or Avro, into a Row. */
export class RowDecoder {
  readonly #fields: readonly Field[];
  readonly #required: readonly number[];
  readonly #json: JsonReader;
  readonly #avro: SchemaCache<AvroReader>;

  constructor(
    fields: readonly Field[],
    zone: TimeZone,
    registry?: SchemaRegistry,
    options: DecoderOptions = {},
  ) {
    this.#fields = fields;
    this.#required = fields.flatMap(({ required }, column) => (required ? [column] : []));
    this.#avro = new SchemaCache(
      registry,
      (writer) => new AvroReader(writer, fields, zone, options),
    );
    this.#json = new JsonReader(fields, zone, options);
  }

  /**
   * Returns false when it lacks the record's schema: await `fetchSchema`, then call again.
   * That keeps the loop over a batch synchronous. Throws a BadDataError for a bad record.
   */
  decode(bytes: Buffer, start: number, end: number, row: Row): boolean {
    if (start < 0) throw new BadDataError('the record has no value (a tombstone)');
    const id = schemaIdOf(bytes, start, end);
    if (id === undefined) {
      this.decodeJson(bytes, start, end, row);
      return true;
    }
    const reader = this.#avro.get(id);
    if (!reader) return false;
    reader.read(bytes, start + AVRO_FRAME_BYTES, end, row);
    this.#checkRequired(row);
    return true;
  }

  /** True only if the bytes are the row's printed JSON, with its nulls left out. */
  decodeJson(bytes: Buffer, start: number, end: number, row: Row): boolean {
    row.clear();
    const isPrinted = this.#json.read(bytes, start, end, row);
    this.#checkRequired(row);
    return isPrinted;
  }

  fetchSchema(): Promise<void> {
    return this.#avro.fetchMissing();
  }

  /** Call between batches, so that a schema registered since is found. */
  forgetUnknownSchemas(): void {
    this.#avro.forgetUnusable();
  }

  #checkRequired(row: Row): void {
    for (const column of this.#required) {
      if (!row.has(column))
        throw new BadDataError(`column ${this.#fields[column]!.name} is missing`);
    }
  }
}
