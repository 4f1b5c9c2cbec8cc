import { z } from 'zod';
import { quoted } from '../diagnostics/wording.js';
import { columnType, comment, named, section } from './schema-parts.js';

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
  type: columnType.describe("The column's type."),
  aliases: z
    .array(text)
    .optional()
    .describe('Other [headers](files.md#headers) that mean this column.'),
  trim: z
    .boolean()
    .optional()
    .describe('Takes white space off both ends. On unless `false`, which only a string heeds.'),
  format: z
    .string()
    .min(1)
    .optional()
    .describe(
      'How a date or timestamp is [spelled](files.md#spellings). Any other spelling is then refused.',
    ),
  default: z
    .union([z.string(), z.number(), z.boolean()])
    .optional()
    .describe(
      'The value where there is none. For any type but `string` it may be an expression, such as `current_date`.',
    ),
  transform: expression
    .optional()
    .describe(
      'An expression whose result becomes the value. It sees every column typed and defaulted, but not transformed. The file need not have the column.',
    ),
  required: z
    .boolean()
    .optional()
    .describe('The value may not be null or `""`. Key columns are always required.'),
  check: expression
    .optional()
    .describe('A row is bad if this expression is false. Null passes, as in SQL.'),
  comment,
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
  columns: columns
    .prefault({})
    .describe(
      'Each is a [type](#types), or a mapping of [rules](files.md#column-rules). Required unless there is a `source`.',
    ),
  encoding: encoding
    .optional()
    .describe(
      'Such as `windows-1252` or `shift_jis`; by default UTF-8. A byte-order mark outranks it.',
    ),
  delimiter: z
    .string()
    .regex(/^[^"\r\n]$/, 'A delimiter is one character other than a quote. A tab is "\\t".')
    .optional()
    .describe('Any one character. By default it is found.'),
  decimalMark: z
    .enum(['.', ','])
    .optional()
    .describe('By default it is [found](files.md#spellings).'),
  nullValues: z.array(text).optional().describe('Texts that mean no value, such as `[N/A, "-"]`.'),
  sheet: text.optional().describe('The worksheet of an xlsx file. By default it is found.'),
  totalsRow: z
    .enum(['skip', 'keep'])
    .optional()
    .describe(
      'For a last row that holds only numbers and a label like `Total`. By default it is a bad row.',
    ),
  extraColumns: z
    .enum(['error', 'ignore'])
    .default('error')
    .describe("For a file's columns that the entity lacks."),
  maxBadRows: z
    .int()
    .nonnegative()
    .default(0)
    .describe('How many bad rows of a batch go to `dead-letters` before the batch fails.'),
  where: expression.optional().describe('A row is filtered unless this expression is true.'),
  deleteWhen: expression
    .optional()
    .describe('A row that meets this expression removes its key from the current rows.'),
};
