/**
 * COPY's binary format. The server loads it in half the time of text, on the one core that it gives
 * a session, so the parsing is done here.
 */
import { putBytes, type View } from '../../bytes/byte-runs.js';
import { ByteWriter } from '../../bytes/byte-writer.js';
import type { Column, ColumnType } from '../../columns/column-type.js';
import {
  doubleAt,
  fieldEnd,
  hasEscapes,
  integerAt,
  isNullAt,
  MINUS,
  POINT,
  unescaped,
  ZERO,
} from '../line-fields.js';

/** The signature, no flags and no extension. */
const HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
const TRAILER = Buffer.from([0xff, 0xff]);
const LENGTH_BYTES = 4;
const NULL_LENGTH = -1;
/** No field outgrows its text by more, with its length and the count that starts a row. */
const MOST_ADDED_BYTES = 18;
const GROUP_DIGITS = 4;
const NEGATIVE = 0x4000;

const [NONE, TEXT, INT8, INT32, INT64, DOUBLE, NUMERIC] = [0, 1, 2, 3, 4, 5, 6] as const;
const FORMS: Record<ColumnType['kind'], number> = {
  string: TEXT,
  boolean: INT8,
  int: INT32,
  date: INT32,
  long: INT64,
  timestamp: INT64,
  double: DOUBLE,
  decimal: NUMERIC,
};

function putInt64(to: View, at: number, value: number | string): void {
  if (typeof value === 'string') {
    to.setBigInt64(at, BigInt(value));
  } else {
    to.setInt32(at, Math.floor(value / 2 ** 32) | 0);
    to.setInt32(at + 4, value | 0);
  }
}

/** Digits go in groups of four, counted from the point. Returns where they end. */
function putNumeric(to: View, at: number, text: string, start: number, end: number): number {
  const isNegative = text.charCodeAt(start) === MINUS;
  const first = isNegative ? start + 1 : start;
  let point = first;
  while (point < end && text.charCodeAt(point) !== POINT) point++;
  const scale = Math.max(end - point - 1, 0);
  const wholeGroups = Math.ceil((point - first) / GROUP_DIGITS);
  const groups = wholeGroups + Math.ceil(scale / GROUP_DIGITS);
  to.setInt16(at, groups);
  to.setInt16(at + 2, wholeGroups - 1);
  to.setInt16(at + 4, isNegative ? NEGATIVE : 0);
  to.setInt16(at + 6, scale);
  let place = point - wholeGroups * GROUP_DIGITS;
  for (let group = 0; group < groups; group++) {
    if (place === point) place++;
    let value = 0;
    for (let digit = 0; digit < GROUP_DIGITS; digit++, place++)
      value = value * 10 + (place >= first && place < end ? text.charCodeAt(place) - ZERO : 0);
    to.setInt16(at + 8 + 2 * group, value);
  }
  return at + 8 + 2 * groups;
}

function toBinary(lines: Buffer, forms: Uint8Array, out: ByteWriter): void {
  // A character for each byte, so that places in the one are places in the other.
  const text = lines.toString('latin1');
  const isEscaped = hasEscapes(text);
  const last = forms.length - 1;
  for (let start = 0, column = 0; start < text.length; column = column === last ? 0 : column + 1) {
    const end = fieldEnd(text, start, column === last);
    const to = out.reserve(end - start + MOST_ADDED_BYTES);
    if (column === 0) {
      to.setInt16(out.length, forms.length);
      out.length += 2;
    }
    const at = out.length + LENGTH_BYTES;
    const isNull = isNullAt(text, start);
    let filled = at;
    switch (isNull ? NONE : forms[column]) {
      case TEXT:
        filled = isEscaped
          ? at + to.bytes.write(unescaped(text.slice(start, end)), at, 'latin1')
          : putBytes(to, at, lines, start, end);
        break;
      case INT8:
        to.setInt8(filled++, text.charCodeAt(start) - ZERO);
        break;
      case INT32:
        to.setInt32(at, Number(integerAt(text, start, end)) | 0);
        filled += 4;
        break;
      case INT64:
        putInt64(to, at, integerAt(text, start, end));
        filled += 8;
        break;
      case DOUBLE:
        to.setFloat64(at, doubleAt(text, start, end));
        filled += 8;
        break;
      case NUMERIC:
        filled = putNumeric(to, at, text, start, end);
    }
    to.setInt32(out.length, isNull ? NULL_LENGTH : filled - at);
    out.length = filled;
    start = end + 1;
  }
}

/** From exported lines whose times are counts. */
export async function* binaryRows(
  lines: AsyncIterable<Buffer>,
  columns: readonly Column[],
): AsyncGenerator<Buffer> {
  const forms = Uint8Array.from(columns, ({ type }) => FORMS[type.kind]);
  yield HEADER;
  for await (const chunk of lines) {
    const out = new ByteWriter(2 * chunk.length);
    toBinary(chunk, forms, out);
    yield out.view();
  }
  yield TRAILER;
}
