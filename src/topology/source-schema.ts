import { z } from 'zod';
import type { Column } from '../columns/column-type.js';
import { checkReference, name, named, type Problem, section } from './schema-parts.js';

const FIELD = 'A field is a path like reading.celsius, or $key, $key.id, $value or $time.';

const path = z.string().regex(/^(\$time|(\$key|\$value|[^.]+)(\.[^.]+)*)$/, FIELD);

const mapping = z.union([
  path.transform((field) => ({ field, unit: undefined, binary: false })),
  section({
    field: path.describe('Where the value is.'),
    unit: z
      .enum(['s', 'ms', 'us', 'ns'])
      .optional()
      .describe('Reads a number as a timestamp, counted from 1970.'),
    binary: z
      .boolean()
      .default(false)
      .describe(
        "Reads a whole `$key` or `$value` as a big-endian number of 4 or 8 bytes, as Java's serializers write.",
      ),
  }),
]);

export const sourceSchema = section({
  topic: z
    .string()
    .regex(/^[\w.-]{1,249}$/, 'A topic has letters, digits, ., _ and -.')
    .optional()
    .describe('An existing topic, by its full name.'),
  entity: name.optional().describe('An entity whose staged rows become writes, instead.'),
  map: named(mapping)
    .transform((entries) => entries.map(([column, from]) => ({ column, ...from })))
    .describe(
      'For each column, [a field](sources.md#fields) of the topic or a column of the entity. Every key column must be mapped.',
    ),
  from: z.enum(['start', 'end']).default('start').describe('Where it begins when it is first run.'),
  ifLost: z
    .enum(['stop', 'start', 'end'])
    .default('stop')
    .describe(
      'For an entity: what to do when [its place in Stage is lost](flows.md#an-entity-into-a-table).',
    ),
})
  .refine(
    ({ topic, entity }) => (topic === undefined) !== (entity === undefined),
    'A source has either a topic or an entity.',
  )
  .refine(({ topic, ifLost }) => topic === undefined || ifLost === 'stop', {
    path: ['ifLost'],
    error: "Only an entity's source has ifLost.",
  });

export type Source = z.output<typeof sourceSchema>;
export type Mapping = Source['map'][number];
export type TopicSource = Source & { readonly topic: string };

interface SourcedTable {
  readonly name: string;
  readonly key: readonly string[];
  readonly columns: readonly Column[];
  readonly sources: readonly Source[];
}

export const topicSourcesOf = ({ sources }: SourcedTable): TopicSource[] =>
  sources.filter((source): source is TopicSource => source.topic !== undefined);

function mappingFault({ field, unit, binary }: Mapping, { type }: Column): string | undefined {
  if (unit && type.kind !== 'timestamp') return 'Only a timestamp has a unit.';
  if (field === '$time' && type.kind !== 'timestamp') return '$time is a timestamp.';
  const isWhole = field === '$key' || field === '$value';
  const isNumeric = ['int', 'long', 'double'].includes(type.kind) || unit;
  if (binary && !(isWhole && isNumeric))
    return 'Only a whole $key or $value, as an int, long, double or timestamp with a unit, can be binary.';
  return undefined;
}

export const sourceProblems = (table: SourcedTable): Problem[] =>
  table.sources.flatMap(({ topic, map }, index) => {
    const path = ['tables', table.name, 'sources', index, 'map'];
    const unmapped = table.key.filter((key) => !map.some(({ column }) => column === key));
    return [
      ...unmapped.map((key) => ({ path, message: `The key column ${key} is not mapped.` })),
      ...map.flatMap((each) => {
        const column = table.columns.find(({ name }) => name === each.column);
        const place = [...path, each.column];
        if (!column)
          return checkReference(
            place,
            'column',
            each.column,
            table.columns.map(({ name }) => name),
          );
        const message = topic && mappingFault(each, column);
        return message ? [{ path: place, message }] : [];
      }),
    ];
  });
