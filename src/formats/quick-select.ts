/**
 * Has DuckDB read a file by itself. The query fails on anything that it might read otherwise than
 * `TypedTable` does, and the file is then read row by row.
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
  isPlainlyPointed,
  type QuickCell,
  type QuickContext,
  type QuickSource,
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
  readonly value: string;
}

/** Its SELECTs have the metamodel's typed columns, `_file` and `_row`. */
export interface QuickRows {
  readonly select: string;
  /** Otherwise `_row` is null. */
  readonly isNumbered: boolean;
  /** For slices: the file, and a SELECT from one like it. */
  readonly text?: (ProvedText & { selectFrom(from: string): string }) | undefined;
}

const ROW_NUMBER = 'file_row_number';

const orGiveUp = (value: string, given: string): string =>
  value === given
    ? given
    : `coalesce(${value}, CASE WHEN ${given} IS NOT NULL THEN error('not plain') END)`;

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
  if (!isBare) return { steps, value: orGiveUp(value, text) };
  const tidy = { text: 'tidy', guess: guessOf('tidy'), format };
  const retry = `list_transform([${tidied}], lambda tidy: ${orGiveUp(parseSql(tidy, type, zone), 'tidy')})[1]`;
  return { steps, value: `coalesce(${value}, CASE WHEN ${text} <> '' THEN ${retry} END)` };
}

function stepsOf(
  found: QuickCell | undefined,
  at: number,
  typed: TypedTable,
  context: QuickContext,
): Steps | undefined {
  const { type, format } = typed.readers[at]!.column;
  if (!found) return { steps: [], value: `CAST(NULL AS ${formsOf(type).duckdb})` };
  const cell = `_cell${at}`;
  const steps = [`${found.sql} AS ${cell}`];
  if (found.isExact) return { steps, value: cell };
  const family = familyOf(found.type);
  const isCount = family === 'number' && format !== undefined && /INT/.test(found.type);
  if (family === 'text' || isCount) return textSteps(found, at, typed, context);
  const isOfItsKind = family === 'time' ? isTemporal(type) : format === undefined;
  if (context.metamodel.nullValues || !isOfItsKind) return undefined;
  const value = exactlySql({ sql: cell, type: found.type }, type, context.zone);
  return { steps, value: orGiveUp(value, cell) };
}

export const hasQuickWay = (table: Table): boolean =>
  table instanceof CsvTable || table instanceof JsonTable || table instanceof ParquetTable;

async function sourceOf(
  typed: TypedTable,
  context: QuickContext,
): Promise<QuickSource | undefined> {
  const { table, readers, layout } = typed;
  if (table instanceof ParquetTable) {
    const { source: from, values, header } = table;
    // A column of that name would hide the number.
    const isNumbered = !header.names.some((name) => name.toLowerCase() === ROW_NUMBER);
    const row = isNumbered ? ROW_NUMBER : undefined;
    return { from, row, cells: layout!.positions.map((at) => values[at]) };
  }
  const isUnknown = (format?: string): boolean => format !== undefined && !isSqlFormat(format);
  if (readers.some(({ column }) => isUnknown(column.format))) return undefined;
  if (table instanceof CsvTable) return csvSource(table, typed, context);
  return table instanceof JsonTable ? jsonSource(table, typed, context) : undefined;
}

/** Undefined if the file needs reading row by row. The table must have observed its first rows. */
export async function quickSelect(
  typed: TypedTable,
  context: QuickContext,
): Promise<QuickRows | undefined> {
  const source = await sourceOf(typed, context);
  if (!source?.cells.some(Boolean)) return undefined;
  const columns = source.cells.map((cell, at) => stepsOf(cell, at, typed, context));
  if (!columns.every((column) => column !== undefined)) return undefined;
  const step = (depth: number): string[] => columns.flatMap(({ steps }) => steps[depth] ?? []);
  const values = columns.map(
    ({ value }, at) => `${value} AS ${sqlName(typed.readers[at]!.column.name)}`,
  );
  const { row, text } = source;
  const selectFrom = (from: string): string => {
    const rows = [step(1), step(2)].reduce(
      (inner, named) => `SELECT ${['*', ...named].join(', ')} FROM (${inner})`,
      `SELECT ${step(0).join(', ')}, ${row ?? 'NULL'} AS _row FROM ${from}`,
    );
    return `SELECT ${values.join(', ')}, ${sqlString(typed.name)} AS _file, _row FROM (${rows})`;
  };
  return {
    select: selectFrom(source.from),
    isNumbered: row !== undefined,
    text: text && { ...text, selectFrom },
  };
}
