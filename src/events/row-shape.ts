import { aType, type Column } from '../columns/column-type.js';
import { formsOf } from '../columns/type-forms.js';
import { BadDataError } from '../diagnostics/errors.js';
import { didYouMean, quoted } from '../diagnostics/wording.js';

export interface Field extends Column {
  /** Never null. */
  readonly required?: boolean;
  /** A list of strings. Its type is string, and its cell is the list as JSON text. */
  readonly list?: boolean;
  readonly doc?: string;
}

/** The records of a topic. A Row's columns are numbered like the fields. */
export interface RowShape {
  /** The Avro record's name. */
  readonly name: string;
  readonly doc?: string | undefined;
  readonly fields: readonly Field[];
}

export interface AvroRecordSchema {
  readonly type: 'record';
  readonly namespace: string;
  readonly name: string;
  readonly doc?: string | undefined;
  readonly fields: readonly object[];
}

export const avroSchemaOf = ({ name, doc, fields }: RowShape): AvroRecordSchema => ({
  type: 'record',
  namespace: 'lakeweir',
  name,
  doc,
  fields: fields.map(({ name, type, required, list, doc }) => {
    const avro = list ? { type: 'array', items: 'string' } : formsOf(type).avro;
    return required
      ? { name, doc, type: avro }
      : { name, doc, type: ['null', avro], default: null };
  }),
});

/** What a producer sent, in the terms that JSON and Avro share. */
export type ValueKind =
  'string' | 'number' | 'boolean' | 'list' | 'object' | 'date' | 'timestamp' | 'bytes';

/** Longs and decimals may come as strings, since many JSON writers can't hold them as numbers. */
const ACCEPTED_KINDS: Record<Column['type']['kind'], readonly ValueKind[]> = {
  string: ['string'],
  boolean: ['boolean'],
  int: ['number'],
  long: ['number', 'string'],
  double: ['number'],
  decimal: ['number', 'string'],
  date: ['date', 'string'],
  timestamp: ['timestamp', 'string'],
};

export function checkKind(field: Field, kind: ValueKind, text: string): void {
  if (field.list ? kind === 'list' : ACCEPTED_KINDS[field.type.kind].includes(kind)) return;
  if (field.type.kind === 'double' && /^(NaN|-?Infinity)$/.test(text)) return;
  const shown =
    text === '' && kind !== 'string' ? `a nested or binary value` : `the ${kind} ${quoted(text)}`;
  throw new BadDataError(`${shown} is not ${field.list ? 'a list' : aType(field.type)}`);
}

export const unknownColumn = (name: string, fields: readonly Field[]): BadDataError =>
  new BadDataError(
    `there is no column ${quoted(name)}.${didYouMean(
      name,
      fields.map((field) => field.name),
    )}`,
  );

/** Adds the column to an error about one of its values. */
export const inColumn = (field: Field | undefined, error: unknown): unknown =>
  field && error instanceof BadDataError
    ? new BadDataError(`column ${field.name}: ${error.message}`)
    : error;

/** What comes before a field's value in printed JSON, if another field comes before that. */
export const labelOf = ({ name }: Field): Buffer => Buffer.from(`,${JSON.stringify(name)}:`);
