/** A delimited file as DuckDB reads it, once a scan has ruled out all that its reader would hide. */
import { stat } from 'node:fs/promises';
import { sqlReadPath, sqlString } from '../duckdb/sql-text.js';
import type { CsvTable } from './csv-table.js';
import { bytesAt } from './file-bytes.js';
import { isTotals } from './grid.js';
import type { LinePart } from './line-matcher.js';
import { bytesPattern, type LineForm, scanLines } from './line-scan.js';
import {
  type FieldRead,
  isPlainlyPointed,
  mayBePlain,
  plainPattern,
  type QuickContext,
  readablePath,
  SPACE,
  scannedFormat,
  type TextSource,
} from './quick-source.js';
import { lastLines } from './text-lines.js';
import type { ProvedText } from './text-slices.js';
import type { TypedTable } from './typed-table.js';
import { trimmedSql } from './value-sql.js';

const TAIL_BYTES = 16_384;
/** DuckDB's own are so large that each is fresh memory. */
const BUFFER_BYTES = 8_000_000;
const BYTE_ORDER_MARK = '\ufeff';
const IN_QUOTES = '[^"]*(?:""[^"]*)*';

/** Where the rows are, without the empty lines at the end. */
interface Body {
  readonly start: number;
  readonly end: number;
  readonly lineEnd: string;
}

/** Undefined for a file that ends with its header. */
async function bodyOf(path: string, table: CsvTable): Promise<Body | undefined> {
  const mark = String(await bytesAt(path, 0, 3)) === BYTE_ORDER_MARK ? BYTE_ORDER_MARK : '';
  const headerBytes = Buffer.byteLength(mark + table.headerText);
  const lineEnd = /^\r?\n|^\r/.exec(String(await bytesAt(path, headerBytes, 2)))?.[0];
  if (lineEnd === undefined) return undefined;
  const { size } = await stat(path);
  const tail = String(await bytesAt(path, Math.max(size - TAIL_BYTES, 0), TAIL_BYTES));
  let emptyBytes = 0;
  while (tail.endsWith(lineEnd, tail.length - emptyBytes)) emptyBytes += lineEnd.length;
  return { start: headerBytes + lineEnd.length, end: size - emptyBytes, lineEnd };
}

/** Makes a hole of the last row, if that is one of totals. */
async function withTotalsHole(text: ProvedText, table: CsvTable): Promise<ProvedText> {
  const [, last] = await lastLines(text, 2, (line) => table.rowsIn(line).length > 0);
  if (!last || !isTotals(table.rowsIn(last.text)[0]!.cells)) return text;
  const { start, end } = last;
  const earlier = text.holes.filter((hole) => hole.start < start);
  return { ...text, holes: [...earlier, { start, end, isTotals: true }] };
}

/** Any one row, as `CsvParser` splits it. */
function rowPatternOf(delimiter: string, lineEnd: string): string {
  const field = `(?: *"${IN_QUOTES}"(?!")|(?! *"))[^${bytesPattern(delimiter)}\\r\\n]*`;
  return `${field}(?:${bytesPattern(delimiter)}${field})*${bytesPattern(lineEnd)}`;
}

function fieldParts(table: CsvTable, typed: TypedTable, context: QuickContext): LinePart[] {
  const { positions, unnamed } = typed.layout!;
  const bare = `[^${bytesPattern(table.delimiter)}\\r\\n]*`;
  // DuckDB takes a quote after two spaces for a part of the value.
  const any = `(?! *")${bare}| ?"${IN_QUOTES}" ?`;
  // Most texts start and end with a character that settles it.
  const trimmed = (text: string): string => `(?=[!-~]|(?!${SPACE}))${text}(?<=[!-~]|(?<!${SPACE}))`;
  const isInValues = /[\w.:+-]/.test(table.delimiter);
  return table.header.names.map((_, position): LinePart => {
    if (unnamed.includes(position)) return { any: '|""' };
    const reader = typed.readers[positions.indexOf(position)];
    if (!reader || !mayBePlain(reader, typed, context.metamodel)) return { any };
    const { type, trim } = reader.column;
    if (type.kind === 'string') {
      const plain = `|(?!")${trimmed(bare.replace(/\*$/, '+'))}|"${trimmed(IN_QUOTES)}"`;
      return { any, plain: trim === false ? any : plain };
    }
    if (isInValues) return { any };
    const formatted = scannedFormat(reader, typed);
    if (formatted) {
      const { format, pattern } = formatted;
      // DuckDB would keep the spaces around such a text.
      const unquoted = format.includes(table.delimiter) ? '' : `${pattern}|`;
      return { any, plain: `${unquoted}"${pattern}"|""|` };
    }
    const value = plainPattern(type, context.zone, isPlainlyPointed(reader, typed));
    // DuckDB's casts pass over spaces, but for a boolean's.
    const padding = type.kind === 'boolean' ? '' : ' *';
    return {
      any,
      plain: `${padding}${value}${padding}|"${value}"|${table.quotesEverything ? '""|' : ''}`,
    };
  });
}

/** The first part takes no text. It is plain where a row can't be blank. */
function lineForm(table: CsvTable, fields: readonly LinePart[], lineEnd: string): LineForm {
  const [delimiter, end] = [bytesPattern(table.delimiter), bytesPattern(lineEnd)];
  const header = table.header.names
    .map((name) => ['', ...(name.match(/[^ "]+/g) ?? []).map(bytesPattern), ''].join('[ "]*'))
    .join(delimiter);
  const blank = table.delimiter === '\t' ? `"|${SPACE}` : `[${delimiter}"]|${SPACE}`;
  const filled = { plain: `(?!(?:${blank})*?[\\r\\n])`, any: '' };
  return {
    parts: [filled, ...fields],
    lineEnd,
    line([isFilled, ...patterns]) {
      const row = patterns.join(delimiter);
      // DuckDB skips an empty line, unless it takes it for the one field of a row.
      return isFilled + (fields.length > 1 ? `(?:(?!${header})${row})?` : row) + end;
    },
  };
}

function isFilledSql(fields: readonly FieldRead[]): string {
  const tests = fields.flatMap(({ as, cell: { sql } }) =>
    // Most texts start with a character that settles it.
    as === 'VARCHAR'
      ? [`${sql} >= '!' AND ${sql} < '~'`, `${trimmedSql(sql)} IS NOT NULL`]
      : `${sql} IS NOT NULL`,
  );
  return `CASE ${tests.map((test) => `WHEN ${test} THEN true`).join(' ')} ELSE false END`;
}

const readCsvSql = (
  path: string,
  { delimiter, quotesEverything }: CsvTable,
  fields: readonly FieldRead[],
): string =>
  `read_csv(${sqlReadPath(path)}, auto_detect = false, hive_partitioning = false,
    buffer_size = ${BUFFER_BYTES}, compression = 'none', header = true, delim = ${sqlString(delimiter)}, quote = '"',
    escape = '"', comment = '', strict_mode = true, allow_quoted_nulls = ${quotesEverything},
    columns = {${fields.map(({ as }, at) => `_field${at}: '${as}'`).join(', ')}})`;

/** Undefined if the file needs reading row by row. */
export async function csvSource(
  table: CsvTable,
  typed: TypedTable,
  context: QuickContext,
): Promise<TextSource | undefined> {
  const { delimiter } = table;
  if (!/^[\t!#-~]$/.test(delimiter)) return undefined;
  const path = await readablePath(table.content, table.headerOffset, context);
  const body = await bodyOf(path, table);
  if (!body) return undefined;
  const form = lineForm(table, fieldParts(table, typed, context), body.lineEnd);
  const rowPattern = rowPatternOf(delimiter, body.lineEnd);
  const scanned = await scanLines(path, form, { ...body, judge: context.judgeOf(rowPattern) });
  if (!scanned) return undefined;

  const { marks, holes } = scanned;
  const [isNeverBlank, ...isPlain] = scanned.isPlain;
  const isRowPerLine = isNeverBlank === true && isPlain.length > 1;
  const { positions } = typed.layout!;
  const opening = await bytesAt(path, 0, body.start);
  const text = { path, marks, holes, rowPattern, isRowPerLine, opening, closing: '' };
  return {
    text: context.metamodel.totalsRow === 'keep' ? text : await withTotalsHole(text, table),
    scan(read) {
      const fields = isPlain.map((plain, at) =>
        read(`_field${at}`, typed, plain ? typed.readers[positions.indexOf(at)] : undefined),
      );
      const filter = isRowPerLine ? '' : `WHERE ${isFilledSql(fields)}`;
      return {
        from: (file) => `${readCsvSql(file, table, fields)} ${filter}`,
        cells: positions.map((position) => fields[position]?.cell),
      };
    },
  };
}
