/** A delimited file as DuckDB reads it, once a scan has ruled out all that its reader would hide. */
import { stat } from 'node:fs/promises';
import { sqlReadPath, sqlString } from '../duckdb/sql-text.js';
import { CsvParser } from './csv-parser.js';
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
import type { Mark } from './stretch-scan.js';
import type { Hole } from './text-slices.js';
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
  /** Where the last row starts, if it looks like one of totals. */
  readonly totalsStart?: number;
}

/** Undefined for a file that ends with its header, or whose totals are no line below another. */
async function bodyOf(
  path: string,
  table: CsvTable,
  findsTotals: boolean,
): Promise<Body | undefined> {
  const mark = String(await bytesAt(path, 0, 3)) === BYTE_ORDER_MARK ? BYTE_ORDER_MARK : '';
  const headerBytes = Buffer.byteLength(mark + table.headerText);
  const lineEnd = /^\r?\n|^\r/.exec(String(await bytesAt(path, headerBytes, 2)))?.[0];
  if (lineEnd === undefined) return undefined;
  const { size } = await stat(path);
  const tailStart = Math.max(size - TAIL_BYTES, 0);
  const tailBytes = await bytesAt(path, tailStart, TAIL_BYTES);
  const tail = String(tailBytes);
  let emptyBytes = 0;
  while (tail.endsWith(lineEnd, tail.length - emptyBytes)) emptyBytes += lineEnd.length;
  const last = tail.split(/[\r\n]/).findLast((line) => /[\p{L}\d]/u.test(line));
  const lastRows = new CsvParser(table.delimiter).push(`${last}\n\n`, false);
  const body = { start: headerBytes + lineEnd.length, end: size - emptyBytes, lineEnd };
  if (!findsTotals || !lastRows.some(({ cells }) => isTotals(cells))) return body;
  const before = tailBytes.lastIndexOf(lineEnd + last);
  const totalsStart = tailStart + before + lineEnd.length;
  return before >= 0 && totalsStart > body.start ? { ...body, totalsStart } : undefined;
}

/** Any one row, as `CsvParser` splits it. */
function rowPattern(delimiter: string, lineEnd: string): string {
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
  const body = await bodyOf(path, table, context.metamodel.totalsRow !== 'keep');
  if (!body) return undefined;
  const { start, end, lineEnd, totalsStart } = body;
  const form = lineForm(table, fieldParts(table, typed, context), lineEnd);
  const row = rowPattern(delimiter, lineEnd);
  const scanned = await scanLines(path, form, {
    start,
    end: totalsStart ?? end,
    sifting: context.sifting(row),
  });
  if (!scanned) return undefined;

  const [isNeverBlank, ...isPlain] = scanned.isPlain;
  const isRowPerLine = isNeverBlank === true && isPlain.length > 1;
  const [marks, holes]: [Mark[], Hole[]] = [[...scanned.marks], [...scanned.holes]];
  if (totalsStart !== undefined) {
    // Below blank lines alone, it would be an ordinary row.
    if (!isNeverBlank) return undefined;
    marks.push({ position: end, lines: marks.at(-1)!.lines + 1 });
    holes.push({ start: totalsStart, end, isTotals: true });
  }
  const { positions } = typed.layout!;
  const opening = await bytesAt(path, 0, start);
  return {
    text: { path, marks, holes, row, isRowPerLine, opening, closing: '' },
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
