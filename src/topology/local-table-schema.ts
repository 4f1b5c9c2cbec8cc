import { z } from 'zod';
import { Secret } from '../diagnostics/secret.js';
import { cronPattern } from './cron-pattern.js';
import type { Entity } from './entity-schema.js';
import { checkReference, comment, name, type Problem, section } from './schema-parts.js';

/** What Stage adds to a row, and a local table may copy. */
const STAGE_NAMES = ['as_of_date', '_file', '_staged_at'];
const DATABASE =
  'A database is written postgres://user:password@host/name or sqlite:PATH. ' +
  'In a password, write @ / ? # % as %40 %2F %3F %23 %25.';
const COLUMNS = 'Columns are a list like [id, {total: amount}], where total is a new name.';
const TRIGGER = 'It must be manual, staged, {cron: "0 2 * * *"} or {allStaged: [orders, shifts]}.';

/** A URL that is read otherwise than it was meant could show its password as a host or a name. */
const isPostgresUrl = (text: string): boolean =>
  /^postgres(ql)?:\/\/[^/?#]*([/?][^@#]*)?$/.test(text) &&
  !/%(?![0-9a-f]{2})/i.test(text) &&
  URL.canParse(text.replace('@/', '@host/'));

const database = z.string(DATABASE).transform((text, context) => {
  const path = /^sqlite:(?:\/\/(?=\/))?(?!\/\/|:memory:)(.+)$/.exec(text)?.[1];
  if (path !== undefined) return { kind: 'sqlite' as const, path };
  if (isPostgresUrl(text)) return { kind: 'postgres' as const, url: new Secret(text) };
  context.addIssue({ code: 'custom', message: DATABASE });
  return z.NEVER;
});

const renamed = z.record(name, z.string());

/** Like a table's `map`, a mapping has the new name first. */
const columns = z
  .union([z.array(z.union([z.string(), renamed], COLUMNS)), renamed], COLUMNS)
  .transform((given) =>
    [given].flat().flatMap((each) => {
      const pairs = typeof each === 'string' ? [[each, each] as const] : Object.entries(each);
      return pairs.map(([name, from]) => ({ name, from }));
    }),
  )
  .refine((chosen) => chosen.length > 0, 'A local table needs a column.');

const trigger = z.union(
  [
    z.enum(['manual', 'staged']),
    section({
      cron: cronPattern.optional().describe("A schedule, in the topology's `timezone`."),
      allStaged: z
        .array(name)
        .min(1, TRIGGER)
        .optional()
        .describe('Or entities that must each have a batch for one as-of date.'),
    }).refine((given) => Object.keys(given).length === 1, TRIGGER),
  ],
  TRIGGER,
);

export const localTableSchema = section({
  source: name.describe('The entity to copy.'),
  database: database
    .optional()
    .describe(
      '`postgres://user:password@host/name`, or `sqlite:PATH` from the working directory. By default, `local.db` in the data folder.',
    ),
  keep: z
    .enum(['current', 'history'])
    .default('current')
    .describe("The source's current rows, or every row that was staged."),
  columns: columns
    .optional()
    .describe(
      "Names, or `{new_name: column}`; by default all of the entity's. `as_of_date`, `_file` and `_staged_at` can be chosen too. With `keep: current` the key must be among them.",
    ),
  where: z
    .string()
    .optional()
    .describe(
      "A DuckDB condition in the source's column names. It must give the same answer every time, so don't use `now()`.",
    ),
  trigger: trigger
    .default('manual')
    .describe('When a worker [populates it](populate.md#triggers).'),
  comment,
});

export type LocalTableSection = z.output<typeof localTableSchema> & { readonly name: string };

function columnProblems(
  { name, keep, columns = [] }: LocalTableSection,
  source: Entity,
): Problem[] {
  const path = ['localTables', name, 'columns'];
  const valid = [...source.columns.map((column) => column.name), ...STAGE_NAMES];
  const problems = columns.flatMap(({ from }) => checkReference(path, 'column', from, valid));
  const names = columns.map((column) => column.name.toLowerCase());
  for (const twin of names.filter((each, index) => names.indexOf(each) < index)) {
    problems.push({ path, message: `Two columns are named ${twin}.` });
  }
  const needsKey = keep === 'current' && columns.length > 0;
  for (const part of needsKey ? source.key : []) {
    if (columns.some(({ from }) => from === part)) continue;
    problems.push({ path, message: `The table has one row per key, so it needs ${part}.` });
  }
  return problems;
}

function triggerProblems(
  table: LocalTableSection,
  entities: ReadonlyMap<string, Entity>,
): Problem[] {
  const awaited = typeof table.trigger === 'string' ? [] : (table.trigger.allStaged ?? []);
  return awaited.flatMap((entity, index) => {
    const path = ['localTables', table.name, 'trigger', 'allStaged', index];
    return entities.get(entity)?.source === undefined
      ? checkReference(path, 'entity', entity, [...entities.keys()])
      : [{ path, message: `${entity} is fed by a stream, so no date of it is ever complete.` }];
  });
}

export const localTableProblems = (
  localTables: ReadonlyMap<string, LocalTableSection>,
  entities: ReadonlyMap<string, Entity>,
): Problem[] =>
  [...localTables.values()].flatMap((table) => {
    const source = entities.get(table.source);
    const path = ['localTables', table.name, 'source'];
    return [
      ...(source
        ? columnProblems(table, source)
        : checkReference(path, 'entity', table.source, [...entities.keys()])),
      ...triggerProblems(table, entities),
    ];
  });
