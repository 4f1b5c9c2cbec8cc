import { ByteReader } from '../bytes/byte-reader.js';
import { checkUtf8, viewOf } from '../bytes/byte-runs.js';
import type { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { TimeZone } from '../time/time-zone.js';
import type { WriterField, WriterType } from './avro-schema.js';
import { type AvroValue, avroValue, booleanByte, inRange, type RANGES } from './avro-values.js';
import { checkKind, type Field, inColumn, unknownColumn } from './row-shape.js';

/** A value that is already its column's cell is copied. Any other is converted through its text. */
type Action = 'skip' | 'string' | 'double' | 'boolean' | 'varint' | 'convert' | 'drop' | 'refuse';

interface Branch {
  readonly action: Action;
  readonly value: AvroValue;
}

interface FieldPlan {
  readonly name: string;
  readonly column: number;
  readonly isUnion: boolean;
  readonly branches: readonly Branch[];
  /** The byte that says that a double follows, which is the most common value. */
  readonly doubleByte: number;
}

const DOUBLE_BYTES = 8;

/** -1 for a field that is no union, or has no such branch. */
function doubleByteOf(isUnion: boolean, branches: readonly Branch[]): number {
  const index = branches.findIndex(({ action }) => action === 'double');
  return isUnion && index >= 0 && index < 64 ? index << 1 : -1;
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
  /** By field, how many from there on are null when their byte is 0, as most of a write's fields are. */
  readonly #nullRuns: Int32Array;
  readonly #reader = new ByteReader();

  constructor(
    writer: readonly WriterField[],
    fields: readonly Field[],
    zone: TimeZone,
    { ignoreExtra = false } = {},
  ) {
    this.#fields = fields;
    this.#zone = zone;
    this.#plans = writer.map(({ name, isUnion, branches }) => {
      const column = fields.findIndex((field) => field.name === name);
      const planned = branches.map((type): Branch => {
        const value = avroValue(type);
        const action = actionFor(type, value, fields[column]);
        const isFlat = value.kind !== 'bytes' && value.kind !== 'object';
        return { action: action === 'refuse' && ignoreExtra && isFlat ? 'drop' : action, value };
      });
      return {
        name,
        column,
        isUnion,
        branches: planned,
        doubleByte: doubleByteOf(isUnion, planned),
      };
    });
    this.#nullRuns = new Int32Array(writer.length + 1);
    for (const [index, { isUnion, branches }] of [...this.#plans.entries()].reverse()) {
      if (isUnion && branches[0]?.action === 'skip')
        this.#nullRuns[index] = this.#nullRuns[index + 1]! + 1;
    }
  }

  /** The row gets a copy of the whole record, in which most of its cells lie as they are. */
  read(bytes: Buffer, start: number, end: number, row: Row): void {
    const reader = this.#reader.open(bytes, start, end);
    const plans = this.#plans;
    const nullRuns = this.#nullRuns;
    const view = viewOf(bytes);
    const shift = row.cells.length - start;
    row.cells.copy(bytes, start, end);
    let at = start;
    let index = 0;
    try {
      for (; ; index++) {
        for (let nulls = 4; nulls === 4; index += nulls, at += nulls) {
          const word = at + 4 <= bytes.length ? view.getInt32(at) : -1;
          nulls = Math.min(Math.clz32(word) >> 3, nullRuns[index]!, end - at);
        }
        if (index === plans.length) break;
        const plan = plans[index]!;
        if (at + DOUBLE_BYTES < end && view.getUint8(at) === plan.doubleByte) {
          at += 1 + DOUBLE_BYTES;
          row.place(plan.column, at - DOUBLE_BYTES + shift, at + shift);
          continue;
        }
        reader.at = at;
        this.#readField(plan, row, shift);
        at = reader.at;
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
        start = reader.skip(reader.varint());
        checkUtf8(reader.bytes, start, reader.at);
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
        row.cells.bytes[last + shift]! &= 0x7f;
        row.place(plan.column, start + shift, last + 1 + shift);
        return;
      }
      case 'skip':
        return;
      default:
        this.#readUnusual(plan, branch, row);
        return;
    }
    row.place(plan.column, start + shift, reader.at + shift);
  }

  #readUnusual({ name, column }: FieldPlan, { action, value }: Branch, row: Row): void {
    if (action === 'refuse') throw unknownColumn(name, this.#fields);
    const text = value.text(this.#reader);
    if (action === 'drop') return;
    const field = this.#fields[column]!;
    checkKind(field, value.kind, text);
    row.parse(column, field.type, text, this.#zone);
  }
}
