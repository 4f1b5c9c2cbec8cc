/** Decodes Avro by the writer's schema into cells. Libraries round longs and drop logical types. */
import { isUtf8 } from 'node:buffer';
import type { ByteReader } from '../bytes/byte-reader.js';
import { type ColumnType, parseColumnType } from '../columns/column-type.js';
import { formatScaled, fromTwosComplement } from '../columns/exact-number.js';
import { BadDataError } from '../diagnostics/errors.js';
import { FIRST_DAY, LAST_DAY } from '../time/calendar.js';
import { formatDate } from '../time/iso-time.js';
import {
  type Cell,
  cellJson,
  cellText,
  MAX_ROW_LENGTH,
  NOT_TEXT,
  OUT_OF_RANGE,
  objectJson,
  type TypedCell,
} from './table.js';

type Schema = string | Schema[] | SchemaObject;

interface SchemaObject {
  readonly type: Schema;
  readonly name?: string;
  readonly namespace?: string;
  readonly logicalType?: string;
  readonly precision?: number;
  readonly scale?: number;
  readonly size?: number;
  readonly symbols?: string[];
  readonly items?: Schema;
  readonly values?: Schema;
  readonly fields?: { readonly name: string; readonly type: Schema }[];
}

type Decoder = (reader: ByteReader) => Cell;

const MAX_DEPTH = 100;
const MAX_DECIMAL_BYTES = 64;
const FRACTION_DIGITS: Readonly<Record<string, number>> = { millis: 3, micros: 6, nanos: 9 };

const fault = (text: string): TypedCell => ({ kind: 'fault', text });
const numberCell = (value: number | bigint): Cell => ({
  kind: 'number',
  text: Object.is(value, -0) ? '-0' : String(value),
});
const textCell = (bytes: Buffer): Cell => (isUtf8(bytes) ? bytes.toString() : NOT_TEXT);

function dateCell(day: number): TypedCell {
  if (day < FIRST_DAY || day > LAST_DAY) return OUT_OF_RANGE;
  return { kind: 'time', text: formatDate(day) };
}

function timeCell(ticks: bigint, digits: number, kind: string): Cell {
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const seconds = Number((ticks - fraction) / perSecond);
  const date = dateCell(Math.floor(seconds / 86_400));
  if (date.kind === 'fault') return date;
  const clock = `${new Date(seconds * 1000).toISOString().slice(11, 19)}.${String(fraction).padStart(digits, '0')}`;
  if (kind === 'time') return clock;
  return { kind: 'time', text: `${date.text}T${clock}${kind === 'timestamp' ? 'Z' : ''}` };
}

function integerDecoder({ logicalType = '' }: SchemaObject): Decoder {
  if (logicalType === 'date') return (reader) => dateCell(Number(reader.long()));
  const [, kind, unit = ''] = /^(time|timestamp|local-timestamp)-(\w+)$/.exec(logicalType) ?? [];
  const digits = FRACTION_DIGITS[unit];
  if (kind && digits) return (reader) => timeCell(BigInt(reader.long()), digits, kind);
  return (reader) => numberCell(reader.long());
}

function binaryCell(bytes: Buffer, { logicalType, scale = 0 }: SchemaObject): Cell {
  if (logicalType === 'decimal') {
    if (bytes.length > MAX_DECIMAL_BYTES || scale > 200)
      return fault('a decimal of too many digits');
    return {
      kind: 'number',
      text: formatScaled(fromTwosComplement(bytes, 0, bytes.length), scale),
    };
  }
  if (logicalType === 'uuid' && bytes.length === 16) {
    return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
  if (logicalType === 'duration' && bytes.length === 12) {
    const [months, days, ms] = [0, 4, 8].map((at) => bytes.readUInt32LE(at));
    return `P${months}M${days}DT${ms! / 1000}S`;
  }
  return textCell(bytes);
}

/** A nested value is JSON text, unless a part of it has no text. */
const nested = (parts: readonly Cell[], json: () => string): Cell =>
  parts.find((part) => typeof part === 'object' && part?.kind === 'fault') ?? {
    kind: 'json',
    text: json(),
  };

function pick<Item>(items: readonly Item[], reader: ByteReader): Item {
  const item = items[reader.varint()];
  if (item === undefined) throw new BadDataError('a value is none of those that its type allows');
  return item;
}

function statedType(schema: Schema): ColumnType | undefined {
  if (typeof schema === 'string') {
    return parseColumnType(schema.replace('float', 'double').replace('bytes', 'string'));
  }
  if (Array.isArray(schema)) {
    const branches = schema.filter((branch) => branch !== 'null');
    return branches.length === 1 ? statedType(branches[0]!) : undefined;
  }
  const { type, logicalType, precision, scale = 0 } = schema;
  return logicalType ? parseColumnType(`${logicalType}(${precision},${scale})`) : statedType(type);
}

/** The rows of one schema. A schema that is no record gives the one column `value`. */
export class AvroDecoder {
  readonly names: string[];
  readonly types: (ColumnType | undefined)[];
  readonly #fields: Decoder[];
  readonly #named = new Map<string, Decoder>();
  #depth = 0;
  /** Nulls take no bytes, so the size of a block doesn't bound how many it may claim to hold. */
  #valuesLeft = 0;

  constructor(schemaJson: string) {
    const schema: SchemaObject = JSON.parse(schemaJson);
    const fields = schema.fields ?? [{ name: 'value', type: schema }];
    if (schema.fields) this.#compile(schema, '');
    const namespace = schema.fields ? namespaceOf(fullName(schema, '')) : '';
    this.names = fields.map(({ name }) => name);
    if (this.names.some((name) => typeof name !== 'string'))
      throw new BadDataError('a field has no name');
    this.types = fields.map(({ type }) => statedType(type));
    this.#fields = fields.map(({ type }) => this.#compile(type, namespace));
  }

  row(reader: ByteReader): Cell[] {
    this.#valuesLeft = MAX_ROW_LENGTH;
    return this.#fields.map((decode) => decode(reader));
  }

  #compile(given: Schema, namespace: string): Decoder {
    if (Array.isArray(given)) {
      const branches = given.map((branch) => this.#compile(branch, namespace));
      return (reader) => pick(branches, reader)(reader);
    }
    const schema: SchemaObject = typeof given === 'string' ? { type: given } : given;
    if (typeof schema.type !== 'string') return this.#compile(schema.type, namespace);
    if (!/^(record|error|enum|fixed)$/.test(schema.type)) return this.#unnamed(schema, namespace);
    // Registered first, since a record may hold itself.
    const name = fullName(schema, namespace);
    this.#named.set(name, (reader) => decode(reader));
    const decode = this.#definition(schema, namespaceOf(name));
    return decode;
  }

  #definition(schema: SchemaObject, namespace: string): Decoder {
    if (schema.type === 'enum') return (reader) => pick(schema.symbols!, reader);
    if (schema.type === 'fixed') {
      return (reader) =>
        binaryCell(reader.bytes.subarray(reader.skip(schema.size!), reader.at), schema);
    }
    const names = schema.fields!.map(({ name }) => name);
    const fields = schema.fields!.map(({ type }) => this.#compile(type, namespace));
    return (reader) => {
      if (++this.#depth > MAX_DEPTH)
        throw new BadDataError(`records nest deeper than ${MAX_DEPTH}`);
      this.#spend(fields.length);
      const cells = fields.map((decode) => decode(reader));
      this.#depth--;
      return nested(cells, () => objectJson(names, cells));
    };
  }

  #unnamed(schema: SchemaObject, namespace: string): Decoder {
    switch (schema.type) {
      case 'null':
        return () => null;
      case 'boolean':
        return (reader) => ({ kind: 'boolean', text: pickBoolean(reader) });
      case 'int':
      case 'long':
        return integerDecoder(schema);
      case 'float':
        return (reader) => numberCell(reader.float());
      case 'double':
        return (reader) => numberCell(reader.double());
      case 'string':
        return (reader) => textCell(reader.sized());
      case 'bytes':
        return (reader) => binaryCell(reader.sized(), schema);
      case 'array': {
        const item = this.#compile(schema.items!, namespace);
        return (reader) => {
          const cells = this.#items(reader, [item]);
          return nested(cells, () => `[${cells.map(cellJson).join(',')}]`);
        };
      }
      case 'map': {
        const entry = [this.#compile('string', ''), this.#compile(schema.values!, namespace)];
        return (reader) => {
          const cells = this.#items(reader, entry);
          const [keys, values] = [0, 1].map((side) => cells.filter((_, at) => at % 2 === side));
          return nested(cells, () => objectJson(keys!.map(cellText), values!));
        };
      }
    }
    const known =
      this.#named.get(`${namespace}.${schema.type}`) ?? this.#named.get(`${schema.type}`);
    if (!known) throw new BadDataError(`the schema names the unknown type ${schema.type}`);
    return known;
  }

  #items(reader: ByteReader, parts: readonly Decoder[]): Cell[] {
    const cells: Cell[] = [];
    for (let count = reader.varint(); count !== 0; count = reader.varint()) {
      // A negative count is followed by the items' size in bytes.
      if (count < 0) reader.varint();
      this.#spend(Math.abs(count));
      for (let left = Math.abs(count); left > 0; left--) {
        for (const decode of parts) cells.push(decode(reader));
      }
    }
    return cells;
  }

  #spend(values: number): void {
    this.#valuesLeft -= values;
    if (this.#valuesLeft < 0) throw new BadDataError(`a row holds over ${MAX_ROW_LENGTH} values`);
  }
}

function pickBoolean(reader: ByteReader): string {
  const byte = reader.byte();
  if (byte > 1) throw new BadDataError('a boolean is neither true nor false');
  return byte ? 'true' : 'false';
}

function fullName({ name = '', namespace }: SchemaObject, enclosing: string): string {
  const space = namespace ?? enclosing;
  return name.includes('.') || space === '' ? name : `${space}.${name}`;
}

const namespaceOf = (name: string): string => name.slice(0, Math.max(name.lastIndexOf('.'), 0));
