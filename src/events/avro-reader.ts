import { ByteReader } from '../bytes/byte-reader.js';
import { viewOf } from '../bytes/byte-runs.js';
import { DOUBLE_BYTES } from '../columns/cell.js';
import type { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { TimeZone } from '../time/time-zone.js';
import { type CellMaker, cellMakerFor } from './avro-cells.js';
import type { WriterField, WriterType } from './avro-schema.js';
import { type AvroValue, avroValue, booleanByte, inRange, type RANGES } from './avro-values.js';
import { checkKind, type Field, inColumn, unknownColumn } from './row-shape.js';

/** A value that is already its column's cell is copied. Any other is converted. */
type Action = 'skip' | 'string' | 'double' | 'boolean' | 'varint' | 'convert' | 'drop' | 'refuse';

interface Branch {
  readonly action: Action;
  readonly value: AvroValue;
  readonly makeCell: CellMaker | undefined;
}

interface FieldPlan {
  readonly name: string;
  readonly column: number;
  readonly isUnion: boolean;
  readonly branches: readonly Branch[];
}

const WORD_BYTES = 4;
const NO_BYTE = 0x100;
const NULLS_MASK = 7;
const BYTE_SHIFT = 3;
const BYTE_MASK = 0x1ff;
const COLUMN_SHIFT = 12;

/**
 * What the most common fields need, as one number each: the column, above the byte that says that a
 * double follows, above how many fields from there on, up to four, are null when their byte is 0.
 */
function stepsOf(plans: readonly FieldPlan[]): Int32Array {
  return Int32Array.from(plans, ({ column, isUnion, branches }, index) => {
    const branch = branches.findIndex(({ action }) => action === 'double');
    const doubleByte = isUnion && branch >= 0 && branch < 64 ? branch << 1 : NO_BYTE;
    const startsNull = (plan?: FieldPlan): boolean =>
      plan?.isUnion === true && plan.branches[0]?.action === 'skip';
    let nulls = 0;
    while (nulls < WORD_BYTES && startsNull(plans[index + nulls])) nulls++;
    return (column << COLUMN_SHIFT) | (doubleByte << BYTE_SHIFT) | nulls;
  });
}

/** A record's last few bytes, as a word that ends in ones. */
function lastWord(bytes: Buffer, start: number, end: number): number {
  let word = -1;
  for (let at = end - 1; at >= start; at--) word = (bytes[at]! << 24) | (word >>> 8);
  return word;
}

function actionFor(writer: WriterType, value: AvroValue, field: Field | undefined): Action {
  if (writer.name === 'null') return 'skip';
  if (!field) return 'refuse';
  const { kind } = field.type;
  if (field.list || value.type.kind !== kind) return 'convert';
  if (kind === 'string' || kind === 'double' || kind === 'boolean') {
    return writer.name === kind ? kind : 'convert';
  }
  if (kind === 'timestamp') return writer.logicalType === 'timestamp-micros' ? 'varint' : 'convert';
  return kind === 'decimal' ? 'convert' : 'varint';
}

/** Reads the records of one producer's schema into Rows, matching fields to columns by name. */
export class AvroReader {
  readonly #fields: readonly Field[];
  readonly #zone: TimeZone;
  readonly #plans: readonly FieldPlan[];
  readonly #steps: Int32Array;
  readonly #reader = new ByteReader();
  #isInPlace: boolean;

  constructor(
    writer: readonly WriterField[],
    fields: readonly Field[],
    zone: TimeZone,
    { ignoreExtra = false, inPlace = false } = {},
  ) {
    this.#fields = fields;
    this.#zone = zone;
    this.#plans = writer.map(({ name, isUnion, branches }) => {
      const column = fields.findIndex((field) => field.name === name);
      const field = fields[column];
      const planned = branches.map((type): Branch => {
        const value = avroValue(type);
        const action = actionFor(type, value, field);
        const makeCell = field && !field.list ? cellMakerFor(type, value, field.type) : undefined;
        const isFlat = value.kind !== 'bytes' && value.kind !== 'object';
        return {
          action: action === 'refuse' && ignoreExtra && isFlat ? 'drop' : action,
          value,
          makeCell,
        };
      });
      return {
        name,
        column,
        isUnion,
        branches: planned,
      };
    });
    this.#steps = stepsOf(this.#plans);
    const converts = this.#plans.some(({ branches }) =>
      branches.some(({ action }) => action === 'convert'),
    );
    this.#isInPlace = inPlace && !converts;
  }

  /** Most cells lie in the record as they are. Unless it is read in place, the row gets a copy of it. */
  read(bytes: Buffer, start: number, end: number, row: Row): void {
    const reader = this.#reader.open(bytes, start, end);
    const plans = this.#plans;
    const steps = this.#steps;
    const { starts, ends } = row;
    const shift = this.#isInPlace ? 0 : -start;
    if (this.#isInPlace) {
      row.clearOnto(bytes);
    } else {
      row.clear();
      row.cells.copy(bytes, start, end);
    }
    const view = viewOf(bytes);
    let at = start;
    let index = 0;
    try {
      while (index < steps.length) {
        const word = at + WORD_BYTES <= end ? view.getInt32(at) : lastWord(bytes, at, end);
        const nulls = Math.min(Math.clz32(word) >> 3, steps[index]! & NULLS_MASK);
        index += nulls;
        at += nulls;
        if (nulls === WORD_BYTES || index === steps.length) continue;
        const step = steps[index]!;
        const branchByte = (word << (nulls << 3)) >>> 24;
        if (branchByte === ((step >> BYTE_SHIFT) & BYTE_MASK) && at + DOUBLE_BYTES < end) {
          at += 1 + DOUBLE_BYTES;
          starts[step >> COLUMN_SHIFT] = at - DOUBLE_BYTES + shift;
          ends[step >> COLUMN_SHIFT] = at + shift;
          index++;
          continue;
        }
        reader.at = at;
        this.#readField(plans[index]!, row, shift);
        at = reader.at;
        index++;
      }
    } catch (error) {
      throw inColumn(this.#fields[plans[index]!.column], error);
    }
    if (at < end) throw new BadDataError('the Avro record is longer than its schema says');
  }

  /** `shift` leads from a byte of the record to its copy in the row. */
  #readField(plan: FieldPlan, row: Row, shift: number): void {
    const reader = this.#reader;
    const branch = plan.branches[plan.isUnion ? reader.varint() : 0];
    if (!branch) throw new BadDataError('the Avro union has no such branch');
    let start = reader.at;
    switch (branch.action) {
      case 'string':
        start = reader.skipString();
        break;
      case 'double':
        reader.skip(DOUBLE_BYTES);
        break;
      case 'boolean':
        booleanByte(reader);
        break;
      case 'varint': {
        inRange(reader.long(), branch.value.type.kind as keyof typeof RANGES);
        // Without its padding, which would make equal keys differ.
        let last = reader.at - 1;
        while (last > start && (reader.bytes[last]! & 0x7f) === 0) last--;
        if (last + 1 === reader.at) break;
        this.#isInPlace = false;
        row.set(plan.column, reader.bytes, start, last + 1);
        row.cells.bytes[row.cells.length - 1]! &= 0x7f;
        return;
      }
      case 'skip':
        return;
      default:
        this.#convert(plan, branch, row);
        return;
    }
    row.place(plan.column, start + shift, reader.at + shift);
  }

  #convert({ name, column }: FieldPlan, { action, value, makeCell }: Branch, row: Row): void {
    if (action === 'refuse') throw unknownColumn(name, this.#fields);
    const reader = this.#reader;
    const { at } = reader;
    const from = row.cells.length;
    if (makeCell?.(reader, row.cells)) {
      row.claim(column, from);
      return;
    }
    reader.at = at;
    const text = value.text(reader);
    if (action === 'drop') return;
    const field = this.#fields[column]!;
    checkKind(field, value.kind, text);
    row.parse(column, field.type, text, this.#zone);
  }
}
