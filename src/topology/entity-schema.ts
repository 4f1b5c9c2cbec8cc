import { z } from 'zod';
import { cronPattern } from './cron-pattern.js';
import { metamodelShape } from './metamodel-schema.js';
import { checkColumnList, duration, name, type Problem, section } from './schema-parts.js';

export const MODES = ['end-of-day', 'intraday'] as const;

const mode = z.enum(MODES);

const completeWhen = section({
  marker: z.string().min(1).optional(),
  parts: z.int().positive().optional(),
  cron: cronPattern.optional(),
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
  key: z.array(name).default([]),
  mode: mode.default('end-of-day'),
  files: z
    .array(
      section({
        match: z.string().min(1),
        mode: mode.optional(),
        completeWhen: completeWhen.optional(),
      }),
    )
    .default([]),
  delta: z.boolean().default(true),
  settle: duration.prefault('2s'),
  completeWhen: completeWhen.optional(),
  nameDates: z.enum(['day-first', 'month-first', 'year-first']).optional(),
  sameDate: z.enum(['hold', 'replace', 'add']).default('hold'),
  identifyBy: z.enum(['name', 'content']).default('name'),
  archive: z.boolean().default(true),
  retention: duration.prefault('7d'),
  source: z.string(SOURCE).regex(STREAM, SOURCE).optional(),
  comment: z.string().optional(),
});

/** Looks at what is written, before the defaults are filled in. */
function refuseFileKeys(given: unknown, context: z.RefinementCtx): void {
  if (!(given instanceof Object && 'source' in given)) return;
  for (const [key, value] of Object.entries(given)) {
    const isHarmless = STREAM_KEYS.includes(key) || (key === 'mode' && value === 'intraday');
    if (isHarmless || !(key in entitySection.shape)) continue;
    const message = `An entity with a source appends every row, with the columns of its table. Leave out ${key}.`;
    context.addIssue({ code: 'custom', path: [key], message });
  }
}

export const entitySchema = z.unknown().superRefine(refuseFileKeys).pipe(entitySection);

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
