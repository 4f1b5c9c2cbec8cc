import { ByteReader } from '../bytes/byte-reader.js';
import { checkUtf8 } from '../bytes/byte-runs.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { WriterField, WriterType } from './avro-schema.js';
import { type AvroValue, avroValue } from './avro-values.js';
import { JsonScanner } from './json-scanner.js';
import { NameIndex } from './name-index.js';
import type { ValueKind } from './row-shape.js';

/** Gets a wanted value. It gets the text unless it has taken the value in the form that it came in. */
export interface Taker {
  text(kind: ValueKind, text: string): void;
  /** A string's bytes, which are checked. */
  tookUtf8?(bytes: Buffer, start: number, end: number): boolean;
  /** The scanner's last value. */
  tookJson?(kind: ValueKind, scanner: JsonScanner): boolean;
  /** The reader's next value. */
  tookAvro?(type: WriterType, value: AvroValue, reader: ByteReader): boolean;
}

/** The wanted fields of a nested value, as a tree. Everything else is passed over. */
export class Wanted {
  readonly children = new Map<string, Wanted>();
  readonly takers: Taker[] = [];
  /** The children again, so that a name needn't become a string. */
  readonly #names = new NameIndex();
  readonly #numbered: Wanted[] = [];

  at(path: readonly string[]): Wanted {
    const [first, ...rest] = path;
    if (first === undefined) return this;
    if (!this.children.has(first)) {
      const child = new Wanted();
      this.children.set(first, child);
      this.#names.add(first);
      this.#numbered.push(child);
    }
    return this.children.get(first)!.at(rest);
  }

  /** For the scanner's last name. */
  childNamed(scanner: JsonScanner): Wanted | undefined {
    const number = this.#names.numberOf(scanner);
    return number < 0 ? undefined : this.#numbered[number];
  }

  give(kind: ValueKind, text: string): void {
    for (const taker of this.takers) taker.text(kind, text);
  }

  giveUtf8(bytes: Buffer, start: number, end: number): void {
    checkUtf8(bytes, start, end);
    for (const taker of this.takers)
      if (!taker.tookUtf8?.(bytes, start, end))
        taker.text('string', bytes.toString('utf8', start, end));
  }
}

const MAX_DEPTH = 100;
/** Items may take no bytes, so their count alone could keep a reader busy for ever. */
const MAX_AVRO_ITEMS = 2_000_000;

/** Picks from a JSON object or list. A list's items are named 0, 1 and so on. */
export function pickJson(bytes: Buffer, start: number, end: number, wanted: Wanted): void {
  const scanner = new JsonScanner();
  const isList = scanner.openNested(bytes, start, end);
  for (let index = 0; isList ? scanner.nextItem() : scanner.nextField(); index++) {
    const child = isList ? wanted.children.get(String(index)) : wanted.childNamed(scanner);
    const kind = scanner.value();
    if (!child || kind === 'null') continue;
    for (const taker of child.takers)
      if (!taker.tookJson?.(kind, scanner)) taker.text(kind, scanner.text());
    const isNested = kind === 'object' || kind === 'list';
    if (isNested && child.children.size > 0) pickJson(bytes, scanner.start, scanner.end, child);
  }
}

/** Picks from Avro values of any schema. */
export class AvroPicker {
  readonly #reader = new ByteReader();
  readonly #values = new WeakMap<WriterType, AvroValue>();
  #itemsLeft = 0;

  pick(
    bytes: Buffer,
    start: number,
    end: number,
    fields: readonly WriterField[],
    wanted: Wanted,
  ): void {
    this.#reader.open(bytes, start, end);
    this.#itemsLeft = MAX_AVRO_ITEMS;
    const isBare = fields[0]?.name === '$value';
    if (!isBare) wanted.give('object', '');
    for (const field of fields)
      this.#read(field, isBare ? wanted : wanted.children.get(field.name), 0);
    if (this.#reader.at < end)
      throw new BadDataError('the Avro record is longer than its schema says');
  }

  #read(field: WriterField, wanted: Wanted | undefined, depth: number): void {
    const reader = this.#reader;
    const type = field.branches[field.isUnion ? reader.varint() : 0];
    if (!type) throw new BadDataError('the Avro union has no such branch');
    if (depth > MAX_DEPTH || this.#itemsLeft-- <= 0)
      throw new BadDataError('the Avro record is too deeply nested or too long');
    if (type.name === 'null') return;
    if (type.parts) {
      wanted?.give('object', '');
      this.#readParts(type, wanted, depth + 1);
      return;
    }
    if (!this.#values.has(type)) this.#values.set(type, avroValue(type));
    const value = this.#values.get(type)!;
    if (wanted?.takers.length && value.kind !== 'bytes') {
      const { at } = reader;
      for (const taker of wanted.takers) {
        reader.at = at;
        if (taker.tookAvro?.(type, value, reader)) continue;
        reader.at = at;
        taker.text(value.kind, value.text(reader));
      }
      return;
    }
    wanted?.give('bytes', '');
    this.#skip(type);
  }

  #readParts(type: WriterType, wanted: Wanted | undefined, depth: number): void {
    const reader = this.#reader;
    const parts = type.parts!();
    if (type.name === 'record' || type.name === 'error') {
      for (const field of parts) this.#read(field, wanted?.children.get(field.name), depth);
      return;
    }
    let index = 0;
    for (let count = reader.varint(); count !== 0; count = reader.varint()) {
      if (count < 0) reader.varint(); // the block's size
      for (let left = Math.abs(count); left > 0; left--) {
        const name = type.name === 'map' ? reader.sized().toString() : String(index++);
        this.#read(parts[0]!, wanted?.children.get(name), depth);
      }
    }
  }

  #skip({ name, size }: WriterType): void {
    const reader = this.#reader;
    if (name === 'string' || name === 'bytes') reader.skip(reader.varint());
    else if (name === 'int' || name === 'long' || name === 'enum') reader.long();
    else reader.skip(size ?? { boolean: 1, float: 4 }[name] ?? 8);
  }
}
