import { z } from 'zod';
import { MAX_PRECISION, PLAIN_KINDS, parseColumnType } from '../columns/column-type.js';
import { didYouMean, quoted } from '../diagnostics/wording.js';
import { parseDuration } from '../time/duration.js';

/** A fault at a place in the topology. The loader turns the path into a line. */
export interface Problem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

const MAX_NAME_LENGTH = 63;
const SPLIT_DECIMAL =
  'Inside {…}, YAML splits decimal(12,2) at its comma. Put it in quotes: "decimal(12,2)".';

/** The second half of a type that YAML split. */
const isSplitDecimal = (key: string): boolean => /^\d+\)$/.test(key);

/** A mapping with fixed keys. An unknown one is an error that offers the nearest. */
export const section = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const key = issue.keys[0]!;
      if (isSplitDecimal(key)) return SPLIT_DECIMAL;
      return `Unknown key ${quoted(key)}.${didYouMean(key, Object.keys(shape))}`;
    },
  });

export const name = z
  .string()
  .regex(/^[A-Za-z]\w*$/, {
    error: ({ input = '' }) =>
      isSplitDecimal(input)
        ? SPLIT_DECIMAL
        : `${quoted(input)} is not a valid name. A name starts with an ASCII letter and holds letters, digits and _.`,
  })
  .max(MAX_NAME_LENGTH, `A name has at most ${MAX_NAME_LENGTH} characters.`);

export const comment = z.string().optional().describe('For people.');

/** A mapping from users' names to things, as a list in the file's order. */
export const named = <Thing extends z.ZodType>(
  thing: Thing,
): z.ZodType<[string, z.output<Thing>][]> =>
  z
    .record(name, thing)
    .transform((things) => Object.entries(things) as [string, z.output<Thing>][])
    .superRefine((entries, context) => {
      const seen = new Map<string, string>();
      for (const [each] of entries) {
        const twin = seen.get(each.toLowerCase());
        const message = `${each} differs from ${twin} only in case, which SQL and file names ignore.`;
        if (twin) context.addIssue({ code: 'custom', path: [each], message });
        seen.set(each.toLowerCase(), each);
      }
    });

/** A mapping from users' names to sections, as a Map of sections that know their name. */
export const namedSections = <Thing extends z.ZodType<object>>(
  thing: Thing,
): z.ZodType<ReadonlyMap<string, z.output<Thing> & { readonly name: string }>> =>
  z
    .preprocess(
      (things) => things ?? {},
      named(thing).transform(
        (entries) => new Map(entries.map(([name, each]) => [name, { ...each, name }])),
      ),
    )
    .prefault({});

export const columnType = z
  .string()
  .meta({ title: '[type](#types)' })
  .transform((text, context) => {
    const type = parseColumnType(text);
    if (type) return type;
    const message = /^decimal\(\d+$/.test(text)
      ? SPLIT_DECIMAL
      : text.startsWith('decimal')
        ? `A decimal is written like decimal(12,2), with at most ${MAX_PRECISION} digits, and a scale no greater than that.`
        : `Unknown type ${quoted(text)}.${didYouMean(text, PLAIN_KINDS)} The types are ${PLAIN_KINDS.join(', ')} and decimal(p,s).`;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  });

const DURATION = 'A duration has a unit, like 500ms, 30s, 5m, 12h or 7d.';

/** In milliseconds. */
export const duration = z
  .string(DURATION)
  .meta({ title: 'duration' })
  .transform((text, context) => {
    const durationMs = parseDuration(text);
    if (durationMs === undefined) context.addIssue({ code: 'custom', message: DURATION });
    return durationMs ?? z.NEVER;
  });

export const positiveDuration = duration.refine(
  (ms) => ms > 0,
  'The duration must be 1ms or more.',
);

/** A problem unless the name is among the valid ones. */
export const checkReference = (
  path: Problem['path'],
  noun: string,
  reference: string,
  valid: readonly string[],
): Problem[] =>
  valid.includes(reference)
    ? []
    : [
        {
          path,
          message: `There is no ${noun} ${quoted(reference)}.${didYouMean(reference, valid)}`,
        },
      ];

/** Problems for names in a list that are not columns, or that come twice. */
export const checkColumnList = (
  path: Problem['path'],
  list: readonly string[],
  columns: readonly { readonly name: string }[],
): Problem[] =>
  list.flatMap((each, index) =>
    list.indexOf(each) < index
      ? [{ path: [...path, index], message: `${each} is listed twice.` }]
      : checkReference(
          [...path, index],
          'column',
          each,
          columns.map((column) => column.name),
        ),
  );
