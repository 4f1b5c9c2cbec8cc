import { ByteReader } from '../bytes/byte-reader.js';
import { plainTextEnd, putBytes, viewOf } from '../bytes/byte-runs.js';
import type { ByteWriter } from '../bytes/byte-writer.js';
import { cellText, DOUBLE_BYTES, isQuotedInJson, isSized, writeDecimal } from '../columns/cell.js';
import { writeWhole } from '../columns/exact-number.js';
import type { Row } from '../columns/row.js';
import { MAX_INSTANT_BYTES, writeDate, writeInstant } from '../time/iso-time.js';
import { AVRO_FRAME_BYTES } from './row-decoder.js';
import { type Field, labelOf } from './row-shape.js';

export interface RowEncoder {
  /** Appends the row as a record's value. */
  encode(row: Row, out: ByteWriter): void;
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const cellReader = new ByteReader();

const SHORT_DECIMALS = 4;
const SHORT_SCALE = 10_000;

/**
 * Most readings have few decimals, and those print without a string. False for any other number.
 * No two texts of so few digits read as one double, so this is the text that `String` gives.
 */
function writeShortDouble(value: number, out: ByteWriter): boolean {
  const size = Math.abs(value);
  const scaled = (size * SHORT_SCALE + 0.5) | 0;
  if (scaled <= 0 || scaled / SHORT_SCALE !== size) return false;
  const whole = (scaled / SHORT_SCALE) | 0;
  if (value < 0) out.byte(MINUS);
  out.digits(whole);
  let rest = scaled - whole * SHORT_SCALE;
  if (rest === 0) return true;
  const view = out.reserve(1 + SHORT_DECIMALS);
  let at = out.length;
  view.setUint8(at++, POINT);
  while (rest > 0) {
    const digit = (rest / (SHORT_SCALE / 10)) | 0;
    view.setUint8(at++, ZERO + digit);
    rest = rest * 10 - digit * SHORT_SCALE;
  }
  out.length = at;
  return true;
}

/** Appends a column's value, which the row must have, as printed JSON. */
export function writeJsonValue(field: Field, row: Row, column: number, out: ByteWriter): void {
  const { bytes } = row.cells;
  const start = row.starts[column]!;
  const end = row.ends[column]!;
  if (field.list) {
    out.copy(bytes, start, end);
  } else if (field.type.kind === 'string') {
    let at = plainTextEnd(bytes, start, end);
    while (at < end && bytes[at]! >= 0x20 && bytes[at] !== QUOTE && bytes[at] !== BACKSLASH) at++;
    if (at < end) {
      out.utf8(JSON.stringify(bytes.toString('utf8', start, end)));
      return;
    }
    const view = out.reserve(end - start + 2);
    view.setUint8(out.length, QUOTE);
    at = putBytes(view, out.length + 1, bytes, start, end);
    view.setUint8(at, QUOTE);
    out.length = at + 1;
  } else if (field.type.kind === 'timestamp' || field.type.kind === 'date') {
    const count = cellReader.open(bytes, start, end).long();
    out.byte(QUOTE);
    out.reserve(MAX_INSTANT_BYTES);
    out.length =
      field.type.kind === 'date'
        ? writeDate(Number(count), out.bytes, out.length)
        : writeInstant(count, out.bytes, out.length);
    out.byte(QUOTE);
  } else if (field.type.kind === 'decimal') {
    out.byte(QUOTE);
    writeDecimal(field.type.scale, bytes, start, end, out);
    out.byte(QUOTE);
  } else if (field.type.kind === 'int' || field.type.kind === 'long') {
    writeWhole(cellReader.open(bytes, start, end).long(), out);
  } else if (
    field.type.kind !== 'double' ||
    !writeShortDouble(viewOf(bytes).getFloat64(start, true), out)
  ) {
    const text = cellText(field.type, bytes, start, end);
    const isQuoted = isQuotedInJson(field.type, text);
    if (isQuoted) out.byte(QUOTE);
    out.ascii(text);
    if (isQuoted) out.byte(QUOTE);
  }
}

/** A label is copied with what follows it, up to a size that takes one move. */
const LEAST_COPY_BYTES = 8;

export class JsonEncoder implements RowEncoder {
  readonly #fields: readonly Field[];
  /** A comma, a name and a colon for each column, and where each starts. */
  readonly #labels: Buffer;
  readonly #labelStarts: Int32Array;
  readonly #omitNulls: boolean;

  constructor(fields: readonly Field[], { omitNulls = false } = {}) {
    const labels = fields.map(labelOf);
    this.#fields = fields;
    this.#labels = Buffer.concat([...labels, Buffer.alloc(LEAST_COPY_BYTES)]);
    this.#labelStarts = new Int32Array(fields.length + 1);
    for (const [column, { length }] of labels.entries())
      this.#labelStarts[column + 1] = this.#labelStarts[column]! + length;
    this.#omitNulls = omitNulls;
  }

  encode(row: Row, out: ByteWriter): void {
    const opening = out.length;
    const fields = this.#fields;
    for (let column = 0; column < fields.length; column++) {
      const hasValue = row.has(column);
      if (!hasValue && this.#omitNulls) continue;
      const start = this.#labelStarts[column]!;
      const length = this.#labelStarts[column + 1]! - start;
      const end = out.length + length;
      out.copy(this.#labels, start, start + Math.max(length, LEAST_COPY_BYTES));
      out.length = end;
      if (hasValue) writeJsonValue(fields[column]!, row, column, out);
      else out.ascii('null');
    }
    // The brace takes the place of the first comma.
    if (out.length === opening) out.byte(OPEN_OBJECT);
    else out.bytes[opening] = OPEN_OBJECT;
    out.byte(CLOSE_OBJECT);
  }
}

const OPTIONAL = 1;
const SIZED = 2;
const LIST = 4;
const DOUBLE = 8;
const NULL_BRANCH = 0;
const VALUE_BRANCH = 2;

function formOf({ type, list }: Field): number {
  if (list) return LIST;
  if (isSized(type)) return SIZED;
  return type.kind === 'double' ? DOUBLE : 0;
}

/** Writes the schema that `avroSchemaOf` gives for the fields, in the Confluent framing. */
export class AvroEncoder implements RowEncoder {
  readonly #schemaId: number;
  /** By column, a sum of the flags above. */
  readonly #layouts: Uint8Array;

  constructor(fields: readonly Field[], schemaId: number) {
    this.#schemaId = schemaId;
    this.#layouts = Uint8Array.from(
      fields,
      (field) => (field.required ? 0 : OPTIONAL) | formOf(field),
    );
  }

  encode({ cells, starts, ends }: Row, out: ByteWriter): void {
    const { bytes } = cells;
    const source = viewOf(bytes);
    const layouts = this.#layouts;
    // Each column's branch and double have room from here on, and any other value makes its own.
    const room = AVRO_FRAME_BYTES + layouts.length * (1 + DOUBLE_BYTES);
    let view = out.reserve(room);
    let at = out.length;
    view.setUint8(at, 0);
    view.setInt32(at + 1, this.#schemaId);
    at += AVRO_FRAME_BYTES;
    for (let column = 0; column < layouts.length; column++) {
      const layout = layouts[column]!;
      const start = starts[column]!;
      if (layout & OPTIONAL) view.setUint8(at++, start < 0 ? NULL_BRANCH : VALUE_BRANCH);
      if (start < 0) continue;
      if (layout & DOUBLE) {
        view.setBigInt64(at, source.getBigInt64(start, true), true);
        at += DOUBLE_BYTES;
        continue;
      }
      const end = ends[column]!;
      out.length = at;
      if (layout & LIST) writeAvroList(JSON.parse(bytes.toString('utf8', start, end)), out);
      else if (layout & SIZED) out.sized(bytes, start, end);
      else out.copy(bytes, start, end);
      view = out.reserve(room);
      at = out.length;
    }
    out.length = at;
  }
}

function writeAvroList(items: readonly string[], out: ByteWriter): void {
  if (items.length > 0) out.varint(items.length);
  for (const item of items) {
    out.varint(Buffer.byteLength(item));
    out.utf8(item);
  }
  out.varint(0);
}
