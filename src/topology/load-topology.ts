import { readFileSync } from 'node:fs';
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import type { z } from 'zod';
import { codeOf, LakeweirError, messageOf } from '../diagnostics/errors.js';
import type { Problem } from './schema-parts.js';
import { type Topology, topologyProblems, topologySchema } from './topology-schema.js';

type Environment = Readonly<Record<string, string | undefined>>;

interface Fault {
  readonly position: number;
  readonly message: string;
}

const MAX_FAULTS_SHOWN = 20;
const EXPECTED: Record<string, string> = {
  object: 'a mapping of keys to values',
  record: 'a mapping of names to their settings',
  array: 'a list, like [a, b]',
  string: 'text',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
};

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `It must be ${issue.values.join(' or ')}.`;
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.input === undefined) return 'It is missing.';
  return `It must be ${EXPECTED[issue.expected] ?? issue.expected}.`;
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  const inner = (issues: readonly z.core.$ZodIssue[]): Problem[] =>
    issues.flatMap((each) => problemsOf({ ...each, path: [...issue.path, ...each.path] }));
  if (issue.code === 'invalid_key') return inner(issue.issues);
  if (issue.code === 'invalid_union') {
    // The form that the user meant is the one that got past its outermost type.
    const meant = issue.errors.find((issues) =>
      issues.every(
        ({ code, path }) =>
          path.length > 0 || (code !== 'invalid_type' && code !== 'invalid_value'),
      ),
    );
    if (meant) return inner(meant);
  }
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]!] : issue.path;
  return [{ path, message: issue.message }];
}

/** Where the path's last part that the file has is written. */
function positionOf(document: Document, path: Problem['path']): number {
  let node: unknown = document.contents;
  let position = 0;
  for (const part of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part)
      : undefined;
    node = isSeq(node) ? node.items[Number(part)] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written)) position = written.range?.[0] ?? position;
  }
  return position;
}

/** Fills in `${NAME}` and `${NAME:-default}`, after parsing, so that a value stays a value. */
function substitute(document: Document, environment: Environment): Fault[] {
  const faults: Fault[] = [];
  visit(document, {
    Scalar(role, node) {
      if (role === 'key' || typeof node.value !== 'string') return;
      node.value = node.value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name, fallback) => {
        const value = environment[name] || fallback;
        const message = `The environment variable ${name} is not set.`;
        if (value === undefined) faults.push({ position: node.range?.[0] ?? 0, message });
        return value ?? '';
      });
    },
  });
  return faults;
}

/** The path of a setting to leave out, so that its variables need not be set. `*` is any name. */
type Omitted = readonly string[];

function omit(node: unknown, [first, ...rest]: Omitted): void {
  if (!isMap(node)) return;
  if (rest.length === 0) node.delete(first);
  else if (first === '*') for (const { value } of node.items) omit(value, rest);
  else omit(node.get(first), rest);
}

/** A kind of YAML file. */
export interface YamlKind<Value> {
  /** Such as "the topology". */
  readonly noun: string;
  readonly schema: z.ZodType<Value>;
  /** Changes the document before its values are built. */
  prepare(document: Document): Fault[];
  /** What the schema alone can't see. */
  problems(value: Value): Problem[];
}

function check<Value>(document: Document, kind: YamlKind<Value>): { value: Value } | Fault[] {
  // Compiling a parser costs more than the one use saves.
  const parsed = kind.schema.safeParse(document.toJS(), { error: plainMessage, jitless: true });
  const problems = parsed.success
    ? kind.problems(parsed.data)
    : parsed.error.issues.flatMap(problemsOf);
  if (parsed.success && problems.length === 0) return { value: parsed.data };
  return problems.map(({ path, message }) => ({
    position: positionOf(document, path),
    message: `${path.join('.') || kind.noun}: ${message}`,
  }));
}

const QUOTE_IT = 'Put text that starts with a sign, such as * ! | or >, in quotes.';
/** Where the yaml package goes on to quote the text, which may be a password. */
const QUOTED_TEXT = /(?<=characters|tag|token|stream|document): .*/s;

function syntaxFaults(document: Document, text: string, lineCounter: LineCounter): Fault[] {
  // Text that starts with ! would be taken for a tag, and its value left empty.
  const tags = document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED');
  const faults = [...document.errors, ...tags].map(({ pos: [position], message }) => {
    const line = text.split('\n')[lineCounter.linePos(position).line - 1] ?? '';
    const advice = /^[^{[#]*[{[].*\$\{/.test(line)
      ? ` Inside […] or {…}, put \${NAME} in quotes.`
      : QUOTED_TEXT.test(message)
        ? ` ${QUOTE_IT}`
        : '';
    return { position, message: `${message.replace(QUOTED_TEXT, '')}.${advice}` };
  });
  visit(document, {
    Alias(_, node) {
      if (node.resolve(document)) return;
      faults.push({ position: node.range![0], message: `The alias has no anchor. ${QUOTE_IT}` });
    },
  });
  return faults;
}

/** Throws one error that lists every fault with its line. `file` is only for messages. */
export function parseYaml<Value>(
  text: string,
  file: string,
  kind: YamlKind<Value>,
): { value: Value; lineOf(path: Problem['path']): number } {
  const lineCounter = new LineCounter();
  // Pretty errors quote the line, which may hold a secret.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const unreadable = syntaxFaults(document, text, lineCounter).slice(0, 1);
  const early = unreadable.length > 0 ? unreadable : kind.prepare(document);
  let result: { value: Value } | Fault[];
  try {
    result = early.length > 0 ? early : check(document, kind);
  } catch (error) {
    // The yaml package counts aliases only when it builds the values.
    if (!(error instanceof ReferenceError)) throw error;
    result = [{ position: 0, message: `${error.message}.` }];
  }
  if (!Array.isArray(result))
    return { ...result, lineOf: (path) => lineCounter.linePos(positionOf(document, path)).line };
  const lines = result
    .sort((one, other) => one.position - other.position)
    .slice(0, MAX_FAULTS_SHOWN)
    .map(
      ({ position, message }) => `${file} line ${lineCounter.linePos(position).line}, ${message}`,
    );
  throw new LakeweirError(lines.join('\n'));
}

export const parseTopology = (
  text: string,
  file: string,
  environment: Environment = process.env,
  without: readonly Omitted[] = [],
): Topology =>
  parseYaml(text, file, {
    noun: 'the topology',
    schema: topologySchema,
    problems: topologyProblems,
    prepare(document) {
      for (const path of without) omit(document.contents, path);
      return substitute(document, environment);
    },
  }).value;

export function loadTopology(
  file: string,
  environment: Environment = process.env,
  without: readonly Omitted[] = [],
): Topology {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new LakeweirError(
      codeOf(error) === 'ENOENT'
        ? `There is no topology at ${file}. Start one with "lakeweir init", or name one with --topology.`
        : `Can't read the topology ${file}: ${messageOf(error)}`,
    );
  }
  return parseTopology(text, file, environment, without);
}
