/** JSON Lines or an array as DuckDB reads them, once a scan has shown objects with their keys in one order. */
import { stat } from 'node:fs/promises';
import type { ColumnType } from '../columns/column-type.js';
import { sqlName, sqlReadPath } from '../duckdb/sql-text.js';
import { type ColumnReader, isNumeric } from './column-reader.js';
import { bytesAt } from './file-bytes.js';
import type { JsonTable } from './json-table.js';
import type { LinePart } from './line-matcher.js';
import { bytesPattern, type ScanOptions, scanLines } from './line-scan.js';
import {
  isPlainlyPointed,
  mayBePlain,
  plainPattern,
  type QuickContext,
  readablePath,
  SPACE,
  scannedFormat,
  type TextSource,
} from './quick-source.js';
import type { TableRow } from './table.js';
import type { ProvedText } from './text-slices.js';
import type { TypedTable } from './typed-table.js';

/** DuckDB takes a number by way of a double, which keeps this many digits. */
const DOUBLE_DIGITS = 15;
const UNESCAPED = '[^"\\\\\\0-\\x1f]*';
const CHARACTERS = `${UNESCAPED}(?:\\\\(?:["\\\\/bfnrt]|u[\\da-fA-F]{4})${UNESCAPED})*`;
const TEXT = `"${CHARACTERS}"|null`;
/** A number that DuckDB prints as it is written. */
const WHOLE = '0|-?[1-9]\\d{0,17}';
/** White space, or an escape that may be. */
const EDGE = `${SPACE}|\\\\[fnrt]|\\\\u(?:00[02aA].|1680|20[025].|3000|[fF][eE][fF][fF])`;
const SCALAR = `${TEXT}|true|false|-?(?:0|[1-9]\\d*)(?:\\.\\d+)?(?:[eE][+-]?\\d+)?`;

/** A list or an object that is deeper than this is read row by row. */
const MAX_DEPTH = 3;
/** Each has a long pattern. */
const MAX_NESTED_KEYS = 8;
/** In which an array's brackets are looked for. */
const EDGE_BYTES = 256;

/** How the objects lie in a file. */
interface Framing {
  readonly edges: Pick<ProvedText, 'opening' | 'closing' | 'separator'>;
  readonly format: string;
  readonly range?: ScanOptions;
  /** The pattern of what may lie between an object's tokens. */
  readonly gap: string;
  readonly lineEnd: string;
  readonly rowPattern?: string;
  /** The pattern of a line, given one that takes no text and rules out a blank line if it can. */
  around(object: string, isFilled: string): string;
}

const FILLED: LinePart = { plain: '(?=\\{)', any: '' };

const LINES: Framing = {
  format: 'newline_delimited',
  gap: ' ?',
  lineEnd: '\n',
  rowPattern: '[^\\r\\n]*\\r?\\n',
  edges: { opening: '', closing: '' },
  around: (object, isFilled) => `${isFilled}(?:${object})?\\r?\\n`,
};

/** Each item is a line for the scan, with its comma. Undefined unless the file is one array of objects. */
async function arrayFraming(path: string): Promise<Framing | undefined> {
  const { size } = await stat(path);
  const edgeAt = async (start: number): Promise<string> =>
    (await bytesAt(path, start, EDGE_BYTES)).toString('latin1');
  const opening = /^[ \t\r\n]*\[/.exec(await edgeAt(0))?.[0];
  const closing = /(?<=\})[ \t\r\n]*\][ \t\r\n]*$/.exec(
    await edgeAt(Math.max(size - EDGE_BYTES, 0)),
  )?.[0];
  if (!opening || !closing) return undefined;
  const gap = '[ \\t\\r\\n]*';
  return {
    format: 'array',
    range: { start: opening.length, end: size - closing.length },
    gap,
    lineEnd: ',',
    edges: { opening, closing, separator: /,\r?\n?$/ },
    // Threads' stretches are cut after a line feed, so an item must take its own.
    around: (object, isFilled) => `${gap}${isFilled}${object}${gap},(?:\\r?\\n|(?!\\r?\\n))`,
  };
}

/** Any value with lists and objects up to a depth. */
function valuePattern(gap: string, depth: number): string {
  if (depth === 0) return SCALAR;
  const value = `(?:${valuePattern(gap, depth - 1)})`;
  const items = (item: string, closing: string): string =>
    `${gap}(?:${item}${gap}(?:,${gap}(?!${closing})|(?=${closing})))*${closing}`;
  const member = `"${CHARACTERS}"${gap}:${gap}${value}`;
  return `${SCALAR}|\\[${items(value, '\\]')}|\\{${items(member, '\\}')}`;
}

/** The values without quotes that DuckDB reads exactly, if there are any. */
function barePattern(type: ColumnType, { zone }: QuickContext): string | undefined {
  if (type.kind === 'boolean') return 'true|false';
  if (!isNumeric(type)) return undefined;
  // JSON allows no leading zero, and DuckDB drops the sign of a whole zero.
  const number = `(?!-?0\\d|-0[^.])${plainPattern(type, zone, true)}`;
  if (type.kind !== 'decimal') return number;
  const wholeDigits = DOUBLE_DIGITS - type.scale;
  return wholeDigits > 0 ? `(?!-?\\d{${wholeDigits + 1}})${number}` : undefined;
}

/** A column that is not plain is read as text, so one that may hold fractions or booleans has to be plain. */
function valuePart(reader: ColumnReader, typed: TypedTable, context: QuickContext): LinePart {
  const { type, trim } = reader.column;
  // In a string column, a number is never one of the `nullValues`.
  const any = type.kind === 'string' && context.metamodel.nullValues ? TEXT : `${TEXT}|${WHOLE}`;
  if (!mayBePlain(reader, typed, context.metamodel)) return { any };
  if (type.kind === 'string') {
    const trimmed = `"(?!${EDGE})${CHARACTERS}(?<!${EDGE})"|null|${WHOLE}`;
    return { any, plain: trim === false ? any : trimmed };
  }
  const text =
    scannedFormat(reader, typed)?.pattern ??
    plainPattern(type, context.zone, isPlainlyPointed(reader, typed));
  const quoted = `"${text}"|null`;
  const bare = barePattern(type, context);
  const plain = bare ? `${bare}|${quoted}` : quoted;
  return { any: bare ? plain : any, plain };
}

async function firstRows(table: JsonTable): Promise<readonly TableRow[]> {
  for await (const rows of table.rows()) if (rows.length > 0) return rows;
  return [];
}

const nestedKeys = ({ names, cells }: TableRow): string[] =>
  names.filter((_, at) => typeof cells[at] === 'object' && cells[at]?.kind === 'json');

/** Undefined if the file needs reading row by row. */
export async function jsonSource(
  table: JsonTable,
  typed: TypedTable,
  context: QuickContext,
): Promise<TextSource | undefined> {
  const fits = ({ names }: TableRow): boolean => {
    const { fault, unnamed } = typed.layoutOf(names);
    return !fault && unnamed.length === 0;
  };
  const rows = (await firstRows(table)).filter(fits);
  const keys = rows.reduce<readonly string[]>(
    (most, { names }) => (names.length > most.length ? names : most),
    [],
  );
  const { positions } = typed.layoutOf(keys);
  const firstColumn = keys.findIndex((_, at) => positions.includes(at));
  // DuckDB needs names that are not empty, and that differ in more than case.
  const areNames = new Set(['', ...keys.map((key) => key.toLowerCase())]).size > keys.length;
  if (firstColumn < 0 || !areNames) return undefined;
  const nested = new Set(rows.flatMap(nestedKeys));
  if (nested.size > MAX_NESTED_KEYS) return undefined;

  const readers = keys.map((_, at) => typed.readers[positions.indexOf(at)]);
  const path = await readablePath(
    table.content,
    0,
    context,
    table.content.markedEncoding !== undefined,
  );
  const framing = (await arrayFraming(path)) ?? LINES;
  const { gap, lineEnd, rowPattern } = framing;
  const parts = readers.map((reader, at) =>
    reader
      ? valuePart(reader, typed, context)
      : { any: valuePattern(gap, nested.has(keys[at]!) ? MAX_DEPTH : 0) },
  );
  const line = ([isFilled, ...values]: readonly string[]): string => {
    const members = values.map((value, at) => {
      const member = `${at > 0 ? `,${gap}` : ''}${bytesPattern(JSON.stringify(keys[at]))}${gap}:${gap}${value}${gap}`;
      // An object with none of the columns is a bad row.
      return at === 0 || at === firstColumn ? member : `(?:${member})?`;
    });
    return framing.around(`\\{${gap}${members.join('')}\\}`, isFilled!);
  };
  const scanned = await scanLines(
    path,
    { parts: [FILLED, ...parts], lineEnd, line },
    { ...framing.range, judge: rowPattern === undefined ? undefined : context.judgeOf(rowPattern) },
  );
  if (!scanned) return undefined;

  const [isRowPerLine, ...isPlain] = scanned.isPlain;
  const { marks, holes } = scanned;
  return {
    text: { ...framing.edges, path, marks, holes, rowPattern, isRowPerLine: isRowPerLine === true },
    scan(read) {
      const fields = positions.map((position, column) => {
        if (position < 0) return undefined;
        const plain = isPlain[position] ? typed.readers[column] : undefined;
        return { position, ...read(`_field${position}`, typed, plain) };
      });
      const present = fields.filter((field) => field !== undefined);
      const types = present.map(({ position, as }) => `${sqlName(keys[position]!)}: '${as}'`);
      return {
        from: (
          file,
        ) => `read_json(${sqlReadPath(file)}, format = '${framing.format}', records = true,
            hive_partitioning = false, compression = 'uncompressed', columns = {${types.join(', ')}})
          _lines(${present.map(({ position }) => `_field${position}`).join(', ')})`,
        cells: fields.map((field) => field?.cell),
      };
    },
  };
}
