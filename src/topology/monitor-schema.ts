import { z } from 'zod';
import {
  checkColumnList,
  checkReference,
  columnType,
  name,
  named,
  type Problem,
  positiveDuration,
  section,
} from './schema-parts.js';

import { sourceProblems, sourceSchema } from './source-schema.js';

const MAX_COLUMNS = 1000;

const tableColumn = z.union([
  columnType.transform((type) => ({ type, roundMs: undefined })),
  section({ type: columnType, round: positiveDuration.optional() }).transform(
    ({ type, round }) => ({ type, roundMs: round }),
  ),
]);

export const tableSchema = section({
  key: z.array(name).default([]),
  columns: named(tableColumn)
    .transform((entries) => entries.map(([name, column]) => ({ name, ...column })))
    .refine((columns) => columns.length > 0, 'A table needs a column.')
    .refine(
      (columns) => columns.length <= MAX_COLUMNS,
      `A table has at most ${MAX_COLUMNS} columns.`,
    ),
  sources: z.array(sourceSchema).default([]),
  dedupeBy: z.preprocess((given) => [given ?? []].flat(), z.array(name)),
  dedupeWindow: positiveDuration.prefault('10m'),
  lifetime: positiveDuration.optional(),
  maxPending: z.int().positive().default(1_000_000),
  maxQueue: z.int().positive().default(10_000),
  comment: z.string().optional(),
});

/** Where a monitor sets no lifetime or limit, its table's holds. */
export const monitorSchema = section({
  table: name,
  watch: z.array(name),
  deleteOnGet: z.boolean().default(true),
  onRepeat: z.enum(['queue', 'replace']).default('queue'),
  lifetime: positiveDuration.optional(),
  maxPending: z.int().positive().optional(),
  maxQueue: z.int().positive().optional(),
  comment: z.string().optional(),
});

export type Table = z.output<typeof tableSchema> & { readonly name: string };
export type Monitor = z.output<typeof monitorSchema> & { readonly name: string };

const tableProblems = (table: Table): Problem[] => [
  ...checkColumnList(['tables', table.name, 'key'], table.key, table.columns),
  ...checkColumnList(['tables', table.name, 'dedupeBy'], table.dedupeBy, table.columns),
  ...table.columns
    .filter(
      ({ name, type, roundMs }) =>
        roundMs && (type.kind !== 'timestamp' || !table.key.includes(name)),
    )
    .map(({ name }) => ({
      path: ['tables', table.name, 'columns', name, 'round'],
      message: 'Only a timestamp in the key can be rounded.',
    })),
  ...sourceProblems(table),
];

export const monitorProblems = (
  tables: ReadonlyMap<string, Table>,
  monitors: ReadonlyMap<string, Monitor>,
): Problem[] => [
  ...[...tables.values()].flatMap(tableProblems),
  ...[...monitors.values()].flatMap(({ name, table, watch }) => {
    const columns = tables.get(table)?.columns;
    return columns
      ? checkColumnList(['monitors', name, 'watch'], watch, columns)
      : checkReference(['monitors', name, 'table'], 'table', table, [...tables.keys()]);
  }),
];
