import { checkUtf8 } from '../../bytes/byte-runs.js';
import { aType } from '../../columns/column-type.js';
import { NUMBER_TEXT, parseScaled } from '../../columns/exact-number.js';
import { Row } from '../../columns/row.js';
import { BadDataError } from '../../diagnostics/errors.js';
import { quoted } from '../../diagnostics/wording.js';
import type { WriterField } from '../../events/avro-schema.js';
import { inRange } from '../../events/avro-values.js';
import { AvroPicker, type Found, pickJson, Wanted } from '../../events/field-picker.js';
import { AVRO_FRAME_BYTES, schemaIdOf } from '../../events/row-decoder.js';
import { inColumn, type ValueKind } from '../../events/row-shape.js';
import { SchemaCache } from '../../events/schema-cache.js';
import type { Topics } from '../../events/topics.js';
import type { RecordCursor } from '../../log/record-cursor.js';
import { formatInstant } from '../../time/iso-time.js';
import type { Table } from '../../topology/monitor-schema.js';
import type { Mapping, TopicSource } from '../../topology/source-schema.js';

/** The power of ten that turns a unit into microseconds. */
const UNIT_SCALES = { s: 6, ms: 3, us: 0, ns: -3 };

/** What is wanted from a record's key, or from its value. */
interface Part {
  readonly wanted: Wanted;
  binary?: 'double' | 'integer';
}

function epochText(text: string, unit: Mapping['unit']): string {
  if (!unit)
    throw new BadDataError(
      `${quoted(text)} is a number; give its unit, as in {field: ts, unit: ms}`,
    );
  const micros = parseScaled(text, UNIT_SCALES[unit]);
  if (micros === undefined)
    throw new BadDataError(`${quoted(text)} ${unit} is finer than a microsecond`);
  return formatInstant(inRange(micros, 'timestamp'));
}

/** As Java's serializers write numbers: big-endian, in four bytes or eight. */
function binaryText(bytes: Buffer, form: 'double' | 'integer'): string {
  if (bytes.length === 4)
    return String(form === 'double' ? bytes.readFloatBE() : bytes.readInt32BE());
  if (bytes.length === 8)
    return String(form === 'double' ? bytes.readDoubleBE() : bytes.readBigInt64BE());
  throw new BadDataError(`a binary number has 4 or 8 bytes, not ${bytes.length}`);
}

/**
 * Makes a write from a record of a topic that Lakeweir does not own. Its producers can't be changed,
 * so any value whose text fits the column will do, such as "21.5" for a double.
 */
export class SourceMapper {
  readonly write: Row;
  readonly schemas: SchemaCache<readonly WriterField[]>;
  readonly #topics: Topics;
  readonly #table: Table;
  readonly #key: Part = { wanted: new Wanted() };
  readonly #value: Part = { wanted: new Wanted() };
  readonly #time = new Wanted();
  readonly #keyMappings: readonly (readonly [column: number, mapping: Mapping])[];
  readonly #avro = new AvroPicker();

  constructor(topics: Topics, table: Table, { map }: TopicSource) {
    this.#topics = topics;
    this.#table = table;
    this.write = new Row(table.columns.length);
    this.schemas = new SchemaCache(topics.registry, (fields) => fields);
    const numbered = map.map(
      (mapping) =>
        [table.columns.findIndex(({ name }) => name === mapping.column), mapping] as const,
    );
    this.#keyMappings = numbered.filter(([, { column }]) => table.key.includes(column));
    for (const [column, mapping] of numbered) {
      const [root = '', ...rest] = mapping.field.split('.');
      const part = root === '$key' ? this.#key : this.#value;
      const path = root === '$key' || root === '$value' ? rest : [root, ...rest];
      (root === '$time' ? this.#time : part.wanted.at(path)).takers.push(
        this.#taker(column, mapping),
      );
      if (mapping.binary)
        part.binary = table.columns[column]!.type.kind === 'double' ? 'double' : 'integer';
    }
  }

  /** Fills `write`. Returns false when it lacks a schema: await `schemas.fetchMissing`, then call again. */
  map(record: RecordCursor): boolean {
    const value = record.value();
    if (!value) throw new BadDataError('the record has no value (a tombstone)');
    this.write.clear();
    if (this.#time.takers.length > 0)
      this.#time.give('timestamp', formatInstant(inRange(record.timeMs * 1000, 'timestamp')));
    if (!this.#pick(record.key(), this.#key) || !this.#pick(value, this.#value)) return false;
    for (const [column, { column: name, field }] of this.#keyMappings) {
      if (!this.write.has(column))
        throw new BadDataError(`column ${name} is missing: the record has no ${field}`);
    }
    return true;
  }

  #pick(bytes: Buffer | null, { wanted, binary }: Part): boolean {
    if (!bytes || wanted.children.size + wanted.takers.length === 0) return true;
    const id = schemaIdOf(bytes, 0, bytes.length);
    if (binary) {
      wanted.give('number', binaryText(bytes, binary));
    } else if (id !== undefined) {
      const fields = this.schemas.get(id);
      if (!fields) return false;
      this.#avro.pick(bytes, AVRO_FRAME_BYTES, bytes.length, fields, wanted);
    } else {
      if (wanted.children.size > 0) pickJson(bytes, 0, bytes.length, wanted);
      if (wanted.takers.length === 0) return true;
      checkUtf8(bytes, 0, bytes.length);
      wanted.give('string', bytes.toString());
    }
    return true;
  }

  #taker(column: number, { unit }: Mapping): Found {
    const field = this.#table.columns[column]!;
    const { type } = field;
    const { write } = this;
    const cellText = (kind: ValueKind, given: string): string => {
      const isNested = kind === 'object' || kind === 'list' || kind === 'bytes';
      // Nested JSON has a text, which a string column keeps.
      if (isNested && (given === '' || type.kind !== 'string'))
        throw new BadDataError(`a nested or binary value is not ${aType(type)}`);
      const text = type.kind === 'string' ? given : given.trim();
      return type.kind === 'timestamp' && NUMBER_TEXT.test(text) ? epochText(text, unit) : text;
    };
    return (kind, given) => {
      try {
        write.parse(column, type, cellText(kind, given), this.#topics.zone);
      } catch (error) {
        throw inColumn(field, error);
      }
    };
  }
}
