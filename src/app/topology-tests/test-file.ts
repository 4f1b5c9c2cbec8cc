import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { BadDataError } from '../../diagnostics/errors.js';
import { parseDate, parseInstant } from '../../time/iso-time.js';
import { MODES } from '../../topology/entity-schema.js';
import { parseYaml } from '../../topology/load-topology.js';
import { checkReference, duration, type Problem, section } from '../../topology/schema-parts.js';
import { topicSourcesOf } from '../../topology/source-schema.js';
import type { Topology } from '../../topology/topology-schema.js';
import { keepNumbersAsWritten } from './given-value.js';

/** Text that a parser accepts. */
const readBy = (parse: (text: string) => unknown): z.ZodString =>
  z.string().superRefine((text, context) => {
    try {
      parse(text);
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      context.addIssue({ code: 'custom', message: `${error.message}.` });
    }
  });

const fileName = z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/, "A file's name has no folder.");

const stepSchema = section({
  write: z.string().optional(),
  publish: z.string().optional(),
  ingest: z.string().optional(),
  wait: duration.optional(),
  populate: z.string().optional(),
  expect: z.string().optional(),
  rows: z
    .array(z.record(z.string(), z.unknown(), 'A row is written like {id: p1, a: 1}.'))
    .optional(),
  records: z.array(section({ key: z.unknown().optional(), value: z.unknown() })).optional(),
  files: z
    .union(
      [z.array(z.string()), z.record(fileName, z.string())],
      'Give a list of paths, or a mapping of names to contents.',
    )
    .optional(),
  asOf: readBy(parseDate).optional(),
  mode: z.enum(MODES).optional(),
  held: z.string().optional(),
});

const fileSchema = section({
  tests: z
    .array(
      section({
        name: z.string(),
        start: readBy(parseInstant).default('2026-01-01T00:00:00Z'),
        steps: z.array(stepSchema),
      }).refine(
        ({ steps }) => steps.some((step) => step.expect !== undefined || step.held !== undefined),
        'The test expects nothing, so add an expect step.',
      ),
    )
    .min(1, 'There is no test.'),
});

export type Step = z.output<typeof stepSchema>;
export type TopologyTest = z.output<typeof fileSchema>['tests'][number];

interface Verb {
  readonly needs?: keyof Step;
  readonly takes?: readonly (keyof Step)[];
  /** What it may name. */
  readonly of?: readonly [noun: string, names: readonly string[]];
}

function verbsOf({ tables, monitors, entities, localTables }: Topology): Record<string, Verb> {
  const under = (prefix: string, parts: ReadonlyMap<string, unknown>): string[] =>
    [...parts.keys()].map((name) => `${prefix}.${name}`);
  const results = [
    ...['tuples', 'expired', 'pending'].flatMap((prefix) => under(prefix, monitors)),
    ...under('entities', entities),
    ...under('localTables', localTables),
    'dead-letters',
  ];
  const sources = [...tables.values()].flatMap(topicSourcesOf).map(({ topic }) => topic);
  return {
    write: { needs: 'rows', of: ['table', [...tables.keys()]] },
    publish: { needs: 'records', of: ['source topic', sources] },
    ingest: {
      needs: 'files',
      takes: ['asOf', 'mode', 'held'],
      of: ['entity', [...entities.keys()]],
    },
    wait: {},
    populate: { of: ['local table', [...localTables.keys()]] },
    expect: { needs: 'rows', of: ['result', results] },
  };
}

function stepProblems(step: Step, path: Problem['path'], verbs: Record<string, Verb>): Problem[] {
  const keys = Object.keys(step) as (keyof Step)[];
  const [name, ...others] = keys.filter((key) => key in verbs);
  if (!name || others.length > 0)
    return [{ path, message: `A step has one of ${Object.keys(verbs).join(', ')}.` }];
  const { needs, takes = [], of } = verbs[name]!;
  return [
    ...(needs && !keys.includes(needs)
      ? [{ path, message: `A step with ${name} needs ${needs}.` }]
      : []),
    ...keys
      .filter((key) => ![name, needs, ...takes].includes(key))
      .map((key) => ({ path: [...path, key], message: `A step with ${name} has no ${key}.` })),
    ...(of ? checkReference([...path, name], of[0], String(step[name]), of[1]) : []),
  ];
}

/** Throws one error that lists every fault with its line. */
export function readTestFile(
  file: string,
  topology: Topology,
): { tests: TopologyTest[]; lineOf(path: Problem['path']): number } {
  const verbs = verbsOf(topology);
  const { value, lineOf } = parseYaml(readFileSync(file, 'utf8'), file, {
    noun: 'the file',
    schema: fileSchema,
    prepare: (document) => {
      keepNumbersAsWritten(document);
      return [];
    },
    problems: ({ tests }) =>
      tests.flatMap(({ steps }, test) =>
        steps.flatMap((step, index) => stepProblems(step, ['tests', test, 'steps', index], verbs)),
      ),
  });
  return { tests: value.tests, lineOf };
}
