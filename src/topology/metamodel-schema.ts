import { z } from 'zod';
import { quoted } from '../diagnostics/wording.js';
import { columnType, named, section } from './schema-parts.js';

/** A YAML number is a double, which holds this many digits for certain. */
const SAFE_DIGITS = 15;

const expression = z
  .string('An expression is DuckDB SQL, as text. Put it in quotes.')
  .trim()
  .min(1, 'The expression is empty.');

/** YAML takes a header like 2026, or a marker like -999, for a number. */
const text = z.union([z.string(), z.int().transform(String)], 'Put the text in quotes.');

const digitsOf = (value: number): number =>
  Math.abs(value)
    .toExponential()
    .replace(/\.|e.*/g, '').length;

const columnRules = section({
  type: columnType,
  aliases: z.array(text).optional(),
  trim: z.boolean().optional(),
  format: z.string().min(1).optional(),
  default: z.union([z.string(), z.number(), z.boolean()]).optional(),
  transform: expression.optional(),
  required: z.boolean().optional(),
  check: expression.optional(),
  comment: z.string().optional(),
}).transform(({ default: fallback, ...rules }, context) => {
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  const { kind } = rules.type;
  if (rules.format !== undefined && kind !== 'date' && kind !== 'timestamp') {
    refuse('format', 'Only a date or a timestamp has a format. For numbers, see decimalMark.');
  }
  const mayBeChanged =
    kind === 'string'
      ? fallback !== undefined && typeof fallback !== 'string'
      : typeof fallback === 'number' && digitsOf(fallback) > SAFE_DIGITS;
  if (mayBeChanged)
    refuse('default', 'Put the default in quotes, so that YAML keeps it as written.');
  return { ...rules, default: fallback === undefined ? undefined : String(fallback) };
});

const columns = named(
  z.preprocess((given) => (typeof given === 'string' ? { type: given } : given), columnRules),
).transform((entries, context) => {
  const owners = new Map(entries.map(([name]) => [name, name]));
  for (const [name, { aliases = [] }] of entries) {
    for (const [at, alias] of aliases.entries()) {
      const owner = owners.get(alias.trim()) ?? name;
      const message = `${quoted(alias)} already means column ${owner}.`;
      if (owner !== name)
        context.addIssue({ code: 'custom', path: [name, 'aliases', at], message });
      owners.set(alias.trim(), owner);
    }
  }
  return entries.map(([name, rules]) => ({ name, ...rules }));
});

const encoding = z.string().transform((label, context) => {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    const message = `Unknown encoding ${quoted(label)}. Use a name like windows-1252, utf-16le or shift_jis.`;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  }
});

/** The keys of an entity that say what its files hold and how they are read. */
export const metamodelShape = {
  /** None when the entity has a `source`. */
  columns: columns.prefault({}),
  encoding: encoding.optional(),
  delimiter: z
    .string()
    .regex(/^[^"\r\n]$/, 'A delimiter is one character other than a quote. A tab is "\\t".')
    .optional(),
  decimalMark: z.enum(['.', ',']).optional(),
  nullValues: z.array(text).optional(),
  sheet: text.optional(),
  totalsRow: z.enum(['skip', 'keep']).optional(),
  extraColumns: z.enum(['error', 'ignore']).default('error'),
  maxBadRows: z.int().nonnegative().default(0),
  where: expression.optional(),
  deleteWhen: expression.optional(),
};
