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

const MAX_COLUMNS = 1000;

export const tableSchema = section({
  key: z.array(name).default([]),
  columns: named(columnType)
    .transform((entries) => entries.map(([name, type]) => ({ name, type })))
    .refine((columns) => columns.length > 0, 'A table needs a column.')
    .refine(
      (columns) => columns.length <= MAX_COLUMNS,
      `A table has at most ${MAX_COLUMNS} columns.`,
    ),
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

export const monitorProblems = (
  tables: ReadonlyMap<string, Table>,
  monitors: ReadonlyMap<string, Monitor>,
): Problem[] => [
  ...[...tables.values()].flatMap(({ name, key, columns }) =>
    checkColumnList(['tables', name, 'key'], key, columns),
  ),
  ...[...monitors.values()].flatMap(({ name, table, watch }) => {
    const columns = tables.get(table)?.columns;
    return columns
      ? checkColumnList(['monitors', name, 'watch'], watch, columns)
      : checkReference(['monitors', name, 'table'], 'table', table, [...tables.keys()]);
  }),
];
