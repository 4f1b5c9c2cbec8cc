/**
 * Has DuckDB read a file by itself. The query fails on anything that it might read otherwise than
 * `TypedTable` does.
 */
import { formsOf } from '../columns/type-forms.js';
import { sqlName, sqlString } from '../duckdb/sql-text.js';
import { type ColumnReader, isNumeric, isTemporal } from './column-reader.js';
import { csvSource } from './csv-source.js';
import { CsvTable } from './csv-table.js';
import { jsonSource } from './json-source.js';
import { JsonTable } from './json-table.js';
import type { Metamodel } from './metamodel.js';
import { ParquetTable } from './parquet-table.js';
import {
  fieldRead,
  guardedRead,
  isPlainlyPointed,
  type QuickCell,
  type QuickContext,
  type Scan,
  type TextSource,
} from './quick-source.js';
import type { Table } from './table.js';
import type { ProvedText } from './text-slices.js';
import type { TypedTable } from './typed-table.js';
import {
  exactlySql,
  familyOf,
  guessSql,
  isSqlFormat,
  matches,
  parseSql,
  strptimeSql,
  textSql,
  trimmedSql,
} from './value-sql.js';

/** How a column's value comes about. Each step is a query of its own, so that it is computed once. */
interface Steps {
  /** Named expressions. Each sees those before it. */
  readonly steps: readonly string[];
  /** NULL where DuckDB can't vouch for it. */
  readonly value: string;
  /** Not NULL where the cell holds something. */
  readonly given: string;
}

/** The SELECTs of a text, or of a file with some of its lines. */
interface TextSelects {
  /** It may be limited to the first rows. */
  select(path: string, rows?: number): string;
  /** It does not fail. Its `_row` counts from 0, and `_is_doubted` marks what `select` would fail on. */
  guardedSelect(path: string): string;
}

export interface QuickText {
  readonly text: ProvedText;
  readonly selects: TextSelects;
}

/** Each SELECT has the metamodel's typed columns, `_file` and `_row`, which is null unless it is said to count. */
export type QuickRows = { readonly select: string; readonly isNumbered: boolean } | QuickText;

const ROW_NUMBER = 'file_row_number';

const orGiveUp = ({ value, given }: Steps): string =>
  value === given
    ? given
    : `coalesce(${value}, CASE WHEN ${given} IS NOT NULL THEN error('not plain') END)`;

const isDoubted = ({ value, given }: Steps): string =>
  `CASE WHEN ${value} IS NULL THEN ${given} IS NOT NULL ELSE false END`;

/** A cell after `trim` and `nullValues`. */
function cleanedSql(
  cell: string,
  { column }: ColumnReader,
  { nullValues = [] }: Metamodel,
): string {
  let text = cell;
  if (column.type.kind !== 'string') {
    text = `CASE WHEN ${cell} >= '!' THEN ${cell} ELSE ${trimmedSql(cell)} END`;
  } else if (column.trim !== false) {
    text = `CASE WHEN ${cell} >= '!' AND ${cell} < '~' AND unicode(${cell}[-1]) BETWEEN 33 AND 126 THEN ${cell}
      WHEN ${cell} = '' THEN '' ELSE ${trimmedSql(cell)} END`;
  }
  for (const nullValue of nullValues) text = `nullif(${text}, ${sqlString(nullValue)})`;
  return text;
}

/** A number's text with a decimal point. What might be read otherwise becomes no number at all. */
function pointedSql(text: string, reader: ColumnReader, typed: TypedTable): string {
  const style = typed.styleOf(reader);
  if (style !== undefined) {
    const [mark, group] = style === 0 ? '.,' : ',.';
    const isGrouped = matches(text, `[+-]?[1-9]\\d{0,2}(?:[${group}]\\d{3})+(?:[${mark}]\\d+)?`);
    const pointed = (sql: string): string => (mark === '.' ? sql : `replace(${sql}, ',', '.')`);
    return `CASE WHEN NOT contains(${text}, '${group}') THEN ${pointed(text)} WHEN ${isGrouped} THEN ${pointed(`replace(${text}, '${group}', '')`)} WHEN ${text} IS NOT NULL THEN '?' END`;
  }
  if (isPlainlyPointed(reader, typed)) return text;
  return `CASE WHEN contains(${text}, '.') AND ${matches(text, '[+-]?[1-9]\\d{0,2}\\.\\d{3}.*')} THEN '?' ELSE ${text} END`;
}

function textSteps(
  found: QuickCell,
  at: number,
  typed: TypedTable,
  { metamodel, zone }: QuickContext,
): Steps | undefined {
  const reader = typed.readers[at]!;
  const { type } = reader.column;
  // The whole file would decide on the same style, since a value with no reading in it fails the query.
  const format = reader.formatIn(typed.styleOf(reader));
  if (format !== undefined && !isSqlFormat(format)) return undefined;
  const guessOf = (sql: string): string =>
    guessSql(sql, type, format, reader.column.format !== undefined);
  const [cell, text, guess] = [`_cell${at}`, `_text${at}`, `_guess${at}`];
  const cleaned = cleanedSql(cell, reader, metamodel);
  const tidied = isNumeric(type) ? pointedSql(cleaned, reader, typed) : cleaned;
  // Most cells need no tidying, so it waits until one has failed without.
  const isBare =
    type.kind !== 'string' &&
    !metamodel.nullValues &&
    (!isNumeric(type) || isPlainlyPointed(reader, typed));
  const steps = [
    `${found.type === 'BLOB' ? `decode(${found.sql})` : textSql(found)} AS ${cell}`,
    `${isBare ? cell : tidied} AS ${text}`,
    `${found.provedFormat ? strptimeSql(text, found.provedFormat) : guessOf(text)} AS ${guess}`,
  ];
  const value = parseSql({ text, guess, format }, type, zone);
  if (!isBare) return { steps, value, given: text };
  const tidy = { text: 'tidy', guess: guessOf('tidy'), format };
  const retry = `list_transform([${tidied}], lambda tidy: ${parseSql(tidy, type, zone)})[1]`;
  const ifFilled = (sql: string): string => `CASE WHEN ${text} <> '' THEN ${sql} END`;
  return { steps, value: `coalesce(${value}, ${ifFilled(retry)})`, given: ifFilled(tidied) };
}

function stepsOf(
  found: QuickCell | undefined,
  at: number,
  typed: TypedTable,
  context: QuickContext,
): Steps | undefined {
  const { type, format } = typed.readers[at]!.column;
  const none = `CAST(NULL AS ${formsOf(type).duckdb})`;
  if (!found) return { steps: [], value: none, given: none };
  const cell = `_cell${at}`;
  const steps = [`${found.sql} AS ${cell}`];
  if (found.isExact) {
    const given = `_given${at}`;
    if (!found.given) return { steps, value: cell, given: cell };
    return { steps: [`${steps[0]}, ${found.given} AS ${given}`], value: cell, given };
  }
  const family = familyOf(found.type);
  const isCount = family === 'number' && format !== undefined && /INT/.test(found.type);
  if (family === 'text' || isCount) return textSteps(found, at, typed, context);
  const isOfItsKind = family === 'time' ? isTemporal(type) : format === undefined;
  if (context.metamodel.nullValues || !isOfItsKind) return undefined;
  const value = exactlySql({ sql: cell, type: found.type }, type, context.zone);
  return { steps, value, given: cell };
}

export const hasQuickWay = (table: Table): boolean =>
  table instanceof CsvTable || table instanceof JsonTable || table instanceof ParquetTable;

/** A SELECT from what follows FROM, whose `_row` is `row`. Undefined if a column needs reading row by row. */
function selectOf(
  cells: Scan['cells'],
  row: string,
  typed: TypedTable,
  context: QuickContext,
  isGuarded = false,
): ((from: string) => string) | undefined {
  const columns = cells.map((cell, at) => stepsOf(cell, at, typed, context));
  if (!cells.some(Boolean) || !columns.every((column) => column !== undefined)) return undefined;
  const step = (depth: number): string[] => columns.flatMap(({ steps }) => steps[depth] ?? []);
  const values = columns.map(
    (column, at) =>
      `${isGuarded ? column.value : orGiveUp(column)} AS ${sqlName(typed.readers[at]!.column.name)}`,
  );
  if (isGuarded) values.push(`${columns.map(isDoubted).join(' OR ')} AS _is_doubted`);
  return (from) => {
    const rows = [step(1), step(2)].reduce(
      (inner, named) => `SELECT ${['*', ...named].join(', ')} FROM (${inner})`,
      `SELECT ${step(0).join(', ')}, ${row} AS _row FROM ${from}`,
    );
    return `SELECT ${values.join(', ')}, ${sqlString(typed.name)} AS _file, _row FROM (${rows})`;
  };
}

function parquetRows(
  table: ParquetTable,
  typed: TypedTable,
  context: QuickContext,
): QuickRows | undefined {
  const { source, values, header } = table;
  // A column of that name would hide the number.
  const isNumbered = !header.names.some((name) => name.toLowerCase() === ROW_NUMBER);
  const cells = typed.layout!.positions.map((at) => values[at]);
  const selectFrom = selectOf(cells, isNumbered ? ROW_NUMBER : 'NULL', typed, context);
  return selectFrom && { select: selectFrom(source), isNumbered };
}

function textRows(
  { text, scan }: TextSource,
  typed: TypedTable,
  context: QuickContext,
): QuickRows | undefined {
  const strict = scan(fieldRead);
  const selectFrom = selectOf(strict.cells, 'NULL', typed, context);
  if (!selectFrom) return undefined;
  const selects: TextSelects = {
    select: (path, rows) =>
      selectFrom(
        rows === undefined ? strict.from(path) : `(FROM ${strict.from(path)} LIMIT ${rows})`,
      ),
    guardedSelect(path) {
      const { cells, from } = scan(guardedRead);
      return selectOf(cells, 'row_number() OVER () - 1', typed, context, true)!(from(path));
    },
  };
  return { text, selects };
}

/** Undefined if the file needs reading row by row. The table must have observed its first rows. */
export async function quickSelect(
  typed: TypedTable,
  context: QuickContext,
): Promise<QuickRows | undefined> {
  const { table, readers } = typed;
  if (table instanceof ParquetTable) return parquetRows(table, typed, context);
  const isUnknown = (format?: string): boolean => format !== undefined && !isSqlFormat(format);
  if (readers.some(({ column }) => isUnknown(column.format))) return undefined;
  const source =
    table instanceof CsvTable
      ? await csvSource(table, typed, context)
      : await jsonSource(table as JsonTable, typed, context);
  return source && textRows(source, typed, context);
}
