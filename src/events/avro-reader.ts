import { ByteReader } from '../bytes/byte-reader.js';
import { checkUtf8 } from '../bytes/byte-runs.js';
import { parseCell } from '../columns/cell.js';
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
  /** By field, the byte that says it is null, as most of a write's fields are; -1 if there is none. */
  readonly #nullBytes: Int16Array;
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
      const planned = branches.map((type) => {
        const value = avroValue(type);
        const action = actionFor(type, value, fields[column]);
        const isFlat = value.kind !== 'bytes' && value.kind !== 'object';
        return { action: action === 'refuse' && ignoreExtra && isFlat ? 'drop' : action, value };
      });
      return { name, column, isUnion, branches: planned };
    });
    this.#nullBytes = Int16Array.from(this.#plans, ({ isUnion, branches }) => {
      const index = branches.findIndex(({ action }) => action === 'skip');
      return isUnion && index >= 0 && index < 64 ? index << 1 : -1;
    });
  }

  read(bytes: Buffer, start: number, end: number, row: Row): void {
    const reader = this.#reader.open(bytes, start, end);
    const plans = this.#plans;
    const nullBytes = this.#nullBytes;
    let index = 0;
    try {
      for (; index < nullBytes.length; index++) {
        if (reader.at < end && bytes[reader.at] === nullBytes[index]) {
          reader.at++;
          continue;
        }
        const plan = plans[index]!;
        const branch = plan.branches[plan.isUnion ? reader.varint() : 0];
        if (!branch) throw new BadDataError('the Avro union has no such branch');
        if (branch.action !== 'skip') this.#setCell(plan, branch, row);
      }
    } catch (error) {
      throw inColumn(this.#fields[plans[index]!.column], error);
    }
    if (reader.at < end) throw new BadDataError('the Avro record is longer than its schema says');
  }

  #setCell({ name, column }: FieldPlan, { action, value }: Branch, row: Row): void {
    const reader = this.#reader;
    const { cells } = row;
    const from = cells.length;
    switch (action) {
      case 'string': {
        const start = reader.skip(reader.varint());
        checkUtf8(reader.bytes, start, reader.at);
        cells.copy(reader.bytes, start, reader.at);
        break;
      }
      case 'double':
        cells.copy(reader.bytes, reader.skip(8), reader.at);
        break;
      case 'boolean':
        cells.byte(booleanByte(reader));
        break;
      case 'varint': {
        const start = reader.at;
        inRange(reader.long(), value.type.kind as keyof typeof RANGES);
        // Without its padding, which would make equal keys differ.
        let last = reader.at - 1;
        while (last > start && (reader.bytes[last]! & 0x7f) === 0) last--;
        cells.copy(reader.bytes, start, last + 1);
        cells.bytes[cells.length - 1]! &= 0x7f;
        break;
      }
      case 'convert': {
        const field = this.#fields[column]!;
        const text = value.text(reader);
        checkKind(field, value.kind, text);
        parseCell(field.type, text, this.#zone, cells);
        break;
      }
      case 'drop':
        value.text(reader);
        return;
      default:
        throw unknownColumn(name, this.#fields);
    }
    row.claim(column, from);
  }
}
