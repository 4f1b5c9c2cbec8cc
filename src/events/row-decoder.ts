import type { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { TimeZone } from '../time/time-zone.js';
import { AvroReader } from './avro-reader.js';
import { JsonReader } from './json-reader.js';
import type { Field } from './row-shape.js';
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

export const NO_REGISTRY = 'the record is Avro, but the topology sets no kafka.schemaRegistry';

/** Reads a record's value, JSON or Avro, into a Row. */
export class RowDecoder {
  readonly #fields: readonly Field[];
  readonly #required: readonly number[];
  readonly #zone: TimeZone;
  readonly #registry: SchemaRegistry | undefined;
  readonly #json: JsonReader;
  readonly #avro = new Map<number, AvroReader>();
  readonly #unusable = new Map<number, string>();
  #wantedId = 0;

  constructor(fields: readonly Field[], zone: TimeZone, registry?: SchemaRegistry) {
    this.#fields = fields;
    this.#required = fields.flatMap(({ required }, column) => (required ? [column] : []));
    this.#zone = zone;
    this.#registry = registry;
    this.#json = new JsonReader(fields, zone);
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
    if (!reader) return this.#want(id);
    row.clear();
    reader.read(bytes, start + AVRO_FRAME_BYTES, end, row);
    this.#checkRequired(row);
    return true;
  }

  decodeJson(bytes: Buffer, start: number, end: number, row: Row): void {
    row.clear();
    this.#json.read(bytes, start, end, row);
    this.#checkRequired(row);
  }

  async fetchSchema(): Promise<void> {
    const id = this.#wantedId;
    const writer = (await this.#registry?.find(id)) ?? NO_REGISTRY;
    if (typeof writer === 'string') this.#unusable.set(id, writer);
    else this.#avro.set(id, new AvroReader(writer, this.#fields, this.#zone));
  }

  /** Call between batches, so that a schema registered since is found. */
  forgetUnknownSchemas(): void {
    this.#unusable.clear();
  }

  #checkRequired(row: Row): void {
    for (const column of this.#required) {
      if (!row.has(column))
        throw new BadDataError(`column ${this.#fields[column]!.name} is missing`);
    }
  }

  #want(id: number): false {
    const reason = this.#unusable.get(id);
    if (reason) throw new BadDataError(reason);
    this.#wantedId = id;
    return false;
  }
}
