import { z } from 'zod';
import { cronPattern } from './cron-pattern.js';
import { metamodelShape } from './metamodel-schema.js';
import { checkColumnList, comment, duration, name, type Problem, section } from './schema-parts.js';

export const MODES = ['end-of-day', 'intraday'] as const;

const mode = z.enum(MODES);

const completeWhen = section({
  marker: z
    .string()
    .min(1)
    .optional()
    .describe('A batch waits for a file that matches this pattern, like `"*.done"`.'),
  parts: z.int().positive().optional().describe('Or for this many files.'),
  cron: cronPattern
    .optional()
    .describe('Or for the first time on this schedule after its first file arrived.'),
}).refine(
  (given) => Object.keys(given).length === 1,
  'Give one of marker, parts and cron, like {marker: "*.done"}.',
);

const STREAM = /^(tuples|expired)\.(\w+)$/;
const SOURCE = "A source is a monitor's tuples.MONITOR or expired.MONITOR.";
/** The other keys are about files. */
const STREAM_KEYS = ['source', 'key', 'retention', 'comment'];

const entitySection = section({
  ...metamodelShape,
  key: z.array(name).default([]).describe('The columns that identify a row.'),
  mode: mode
    .default('end-of-day')
    .describe('`end-of-day` overwrites Stage, and `intraday` appends.'),
  files: z
    .array(
      section({
        match: z.string().min(1).describe('A pattern of names, with `*` and `?`. It ignores case.'),
        mode: mode.optional().describe("By default, the entity's."),
        completeWhen: completeWhen.optional().describe('What their batch waits for.'),
      }),
    )
    .default([])
    .describe('Rules for files by their names. The first that matches applies.'),
  delta: z
    .boolean()
    .default(true)
    .describe(
      '`false` turns off [delta processing](land.md#delta-processing), and stages every row.',
    ),
  settle: duration
    .prefault('2s')
    .describe('How long a file must stay unchanged before it is taken.'),
  completeWhen: completeWhen
    .optional()
    .describe("What a [batch](land.md#batches) of the entity's own mode waits for."),
  nameDates: z
    .enum(['day-first', 'month-first', 'year-first'])
    .optional()
    .describe('For file names whose date has two readings.'),
  sameDate: z
    .enum(['hold', 'replace', 'add'])
    .default('hold')
    .describe('What a worker does with a second overwrite for one date.'),
  identifyBy: z
    .enum(['name', 'content'])
    .default('name')
    .describe(
      'What makes a file one that was processed before. `content` serves a feed that reuses one name.',
    ),
  archive: z.boolean().default(true).describe('`false` leaves staged files in Land.'),
  retention: duration.prefault('7d').describe('How long replaced rows can be restored.'),
  source: z
    .string(SOURCE)
    .regex(STREAM, SOURCE)
    .optional()
    .describe(
      '`tuples.MONITOR` or `expired.MONITOR`, to stage [a stream](flows.md#a-stream-into-an-entity) instead of files.',
    ),
  comment,
});

/** Looks at what is written, before the defaults are filled in. */
function refuseFileKeys(given: unknown, context: z.RefinementCtx): unknown {
  if (!(given instanceof Object && 'source' in given)) return given;
  for (const [key, value] of Object.entries(given)) {
    const isHarmless = STREAM_KEYS.includes(key) || (key === 'mode' && value === 'intraday');
    if (isHarmless || !(key in entitySection.shape)) continue;
    const message = `An entity with a source appends every row, with the columns of its table. Leave out ${key}.`;
    context.addIssue({ code: 'custom', path: [key], message });
  }
  return given;
}

export const entitySchema = z.preprocess(refuseFileKeys, entitySection);

export type Mode = (typeof MODES)[number];
export type CompleteWhen = z.output<typeof completeWhen>;
export type Entity = z.output<typeof entitySchema> & { readonly name: string };

/** The output of a monitor that feeds an entity. */
export interface Stream {
  readonly topic: string;
  readonly kind: 'tuples' | 'expired';
  readonly monitor: string;
}

/** Undefined for an entity that takes files. */
export function streamOf({ source = '' }: Entity): Stream | undefined {
  const [, kind, monitor] = STREAM.exec(source) ?? [];
  return monitor ? { topic: source, kind: kind as Stream['kind'], monitor } : undefined;
}

function problemsOf({ name, key, columns, deleteWhen, source }: Entity): Problem[] {
  const at = (...path: string[]): string[] => ['entities', name, ...path];
  if (source === undefined && columns.length === 0) {
    const message = 'An entity needs columns, or a source. "lakeweir infer FILE" suggests columns.';
    return [{ path: at(), message }];
  }
  // The checks of flows tell what is wrong with a source.
  if (source !== undefined)
    return columns.length > 0 ? checkColumnList(at('key'), key, columns) : [];
  const problems = checkColumnList(at('key'), key, columns);
  for (const column of columns) {
    if (column.name.toLowerCase() !== 'as_of_date') continue;
    const message =
      'Stage adds as_of_date itself. Give this column another name, with aliases: [as_of_date].';
    problems.push({ path: at('columns', column.name), message });
  }
  if (deleteWhen !== undefined && key.length === 0) {
    problems.push({ path: at('deleteWhen'), message: 'A delete removes a key, so set key too.' });
  }
  return problems;
}

export const entityProblems = (entities: ReadonlyMap<string, Entity>): Problem[] =>
  [...entities.values()].flatMap(problemsOf);
