import { Row } from '../../columns/row.js';
import { BadDataError } from '../../diagnostics/errors.js';
import type { WriterField } from '../../events/avro-schema.js';
import { inRange } from '../../events/avro-values.js';
import { AvroPicker, pickJson, Wanted } from '../../events/field-picker.js';
import { AVRO_FRAME_BYTES, schemaIdOf } from '../../events/row-decoder.js';
import { SchemaCache } from '../../events/schema-cache.js';
import type { Topics } from '../../events/topics.js';
import type { RecordCursor } from '../../log/record-cursor.js';
import { formatInstant } from '../../time/iso-time.js';
import type { Table } from '../../topology/monitor-schema.js';
import type { Mapping, TopicSource } from '../../topology/source-schema.js';
import { ColumnTaker } from './column-taker.js';

/** What is wanted from a record's key, or from its value. */
interface Part {
  readonly wanted: Wanted;
  binary?: 'double' | 'integer';
}

/** As Java's serializers write numbers: big-endian, in four bytes or eight. */
function binaryText(bytes: Buffer, form: 'double' | 'integer'): string {
  if (bytes.length === 4)
    return String(form === 'double' ? bytes.readFloatBE() : bytes.readInt32BE());
  if (bytes.length === 8)
    return String(form === 'double' ? bytes.readDoubleBE() : bytes.readBigInt64BE());
  throw new BadDataError(`a binary number has 4 or 8 bytes, not ${bytes.length}`);
}

/** Makes a write from a record of a topic that Lakeweir does not own. */
export class SourceMapper {
  readonly write: Row;
  readonly schemas: SchemaCache<readonly WriterField[]>;
  readonly #key: Part = { wanted: new Wanted() };
  readonly #value: Part = { wanted: new Wanted() };
  readonly #time = new Wanted();
  readonly #keyMappings: readonly (readonly [column: number, mapping: Mapping])[];
  readonly #avro = new AvroPicker();

  constructor(topics: Topics, table: Table, { map }: TopicSource) {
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
        new ColumnTaker(this.write, column, table.columns[column]!, mapping, topics.zone),
      );
      if (mapping.binary)
        part.binary = table.columns[column]!.type.kind === 'double' ? 'double' : 'integer';
    }
  }

  /** Fills `write`. Returns false when it lacks a schema: await `schemas.fetchMissing`, then call again. */
  map(record: RecordCursor): boolean {
    const { bytes, keyStart, keyEnd, valueStart, valueEnd } = record;
    if (valueStart < 0) throw new BadDataError('the record has no value (a tombstone)');
    this.write.clear();
    if (this.#time.takers.length > 0)
      this.#time.give('timestamp', formatInstant(inRange(record.timeMs * 1000, 'timestamp')));
    if (keyStart >= 0 && !this.#pick(bytes, keyStart, keyEnd, this.#key)) return false;
    if (!this.#pick(bytes, valueStart, valueEnd, this.#value)) return false;
    for (const [column, { column: name, field }] of this.#keyMappings) {
      if (!this.write.has(column))
        throw new BadDataError(`column ${name} is missing: the record has no ${field}`);
    }
    return true;
  }

  #pick(bytes: Buffer, start: number, end: number, { wanted, binary }: Part): boolean {
    if (wanted.children.size + wanted.takers.length === 0) return true;
    const id = schemaIdOf(bytes, start, end);
    if (binary) {
      wanted.give('number', binaryText(bytes.subarray(start, end), binary));
    } else if (id !== undefined) {
      const fields = this.schemas.get(id);
      if (!fields) return false;
      this.#avro.pick(bytes, start + AVRO_FRAME_BYTES, end, fields, wanted);
    } else {
      if (wanted.children.size > 0) pickJson(bytes, start, end, wanted);
      if (wanted.takers.length > 0) wanted.giveUtf8(bytes, start, end);
    }
    return true;
  }
}
