import type { Column } from '../columns/column-type.js';
import type { Field, RowShape } from './row-shape.js';

export interface TableShape {
  readonly name: string;
  /** `roundMs` is the step that a timestamp key is rounded to. */
  readonly columns: readonly (Column & { readonly roundMs?: number | undefined })[];
  readonly key: readonly string[];
}

const STRING = { kind: 'string' } as const;
const ID: Field = { name: '_id', type: STRING, required: true };
const MISSING: Field = { name: '_missing', type: STRING, required: true, list: true };
const REASON: Field = { name: '_reason', type: STRING, required: true };

export const keyColumnsOf = ({ columns, key }: TableShape): number[] =>
  key.map((name) => columns.findIndex((column) => column.name === name));

/** Watched columns are nullable too, so that a change to `watch` is no change of schema. */
const tableFields = ({ columns, key }: TableShape): Field[] =>
  columns.map(({ name, type }) => ({ name, type, required: key.includes(name) }));

export const writeShape = (table: TableShape): RowShape => ({
  name: `${table.name}_write`,
  fields: tableFields(table),
});

export const tupleShape = (monitor: string, table: TableShape): RowShape => ({
  name: `${monitor}_tuple`,
  fields: [...tableFields(table), ID],
});

export const expiredShape = (monitor: string, table: TableShape): RowShape => ({
  name: `${monitor}_expired`,
  fields: [...tableFields(table), ID, MISSING, REASON],
});
