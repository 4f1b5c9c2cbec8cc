import { z } from 'zod';
import {
  checkColumnList,
  checkReference,
  columnType,
  comment,
  name,
  named,
  type Problem,
  positiveDuration,
  section,
} from './schema-parts.js';
import { sourceProblems, sourceSchema } from './source-schema.js';

export const MAX_COLUMNS = 1000;

const tableColumn = z.union([
  columnType.transform((type) => ({ type, roundMs: undefined })),
  section({
    type: columnType.describe("The column's type."),
    round: positiveDuration
      .optional()
      .describe(
        'For a timestamp in the key: the step that it is [rounded](monitors.md#sensors-with-unequal-rates) to.',
      ),
  }).transform(({ type, round }) => ({ type, roundMs: round })),
]);

export const tableSchema = section({
  key: z.array(name).default([]).describe('The key columns. With none, the table is one record.'),
  columns: named(tableColumn)
    .transform((entries) => entries.map(([name, column]) => ({ name, ...column })))
    .refine((columns) => columns.length > 0, 'A table needs a column.')
    .refine(
      (columns) => columns.length <= MAX_COLUMNS,
      `A table has at most ${MAX_COLUMNS} columns.`,
    )
    .describe('The columns, those of the key included.'),
  sources: z
    .array(sourceSchema)
    .default([])
    .describe(
      '[Existing topics](sources.md) or [entities](flows.md#an-entity-into-a-table) that feed it.',
    ),
  dedupeBy: z
    .preprocess((given) => [given ?? []].flat(), z.array(name))
    .prefault([])
    .describe(
      "One or more columns that tell a [producer's retry](monitors.md#producers-that-retry) from a new write.",
    ),
  dedupeWindow: positiveDuration.prefault('10m').describe('How long `dedupeBy` remembers a write.'),
  lifetime: positiveDuration
    .optional()
    .describe(
      'How long a value may wait before it [expires](monitors.md#expiry). By default, for ever.',
    ),
  maxPending: z
    .int()
    .positive()
    .default(1_000_000)
    .describe('How many keys a monitor may hold in a partition.'),
  maxQueue: z
    .int()
    .positive()
    .default(10_000)
    .describe("How many values of one key's column may wait."),
  comment,
});

export const monitorSchema = section({
  table: name.describe('The table that it watches.'),
  watch: z.array(name).describe('The columns that a tuple waits for.'),
  deleteOnGet: z
    .boolean()
    .default(true)
    .describe('Whether a tuple deletes the values that it took.'),
  onRepeat: z
    .enum(['queue', 'replace'])
    .default('queue')
    .describe('Whether a new value waits behind an older one, or takes its place.'),
  lifetime: positiveDuration.optional().describe("By default, the table's."),
  maxPending: z.int().positive().optional().describe("By default, the table's."),
  maxQueue: z.int().positive().optional().describe("By default, the table's."),
  comment,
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
