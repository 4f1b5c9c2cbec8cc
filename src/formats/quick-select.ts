/**
 * Has DuckDB read a file by itself, in one pass. The query fails on anything that it might read
 * otherwise than `TypedTable` does, and the file is then read row by row.
 */
import { open, writeFile } from 'node:fs/promises';
import { formsOf } from '../columns/type-forms.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName, sqlReadPath, sqlString } from '../duckdb/sql-text.js';
import type { TimeZone } from '../time/time-zone.js';
import { type ColumnReader, isNumeric, isTemporal } from './column-reader.js';
import { CsvParser } from './csv-parser.js';
import { CsvTable } from './csv-table.js';
import { isTotals } from './grid.js';
import type { Metamodel } from './metamodel.js';
import { ParquetTable } from './parquet-table.js';
import { yearLastFormats } from './time-spelling.js';
import type { TypedTable } from './typed-table.js';
import {
  exactlySql,
  familyOf,
  guessSql,
  isSqlFormat,
  matches,
  parseSql,
  type SqlValue,
  textSql,
} from './value-sql.js';

export interface QuickContext {
  readonly database: DuckDb;
  readonly metamodel: Metamodel;
  readonly zone: TimeZone;
  /** For a copy of a text that DuckDB can't read where it is. */
  readonly copyPath: string;
}

/** Where the rows come from, and each of their cells. */
interface Source {
  readonly from: string;
  readonly cells: readonly SqlValue[];
  /** Whether an empty text is a missing value. */
  readonly isEmptyNull: boolean;
}

const GIVE_UP = "error('not plain')";
/** What `String.prototype.trim` takes off. */
const WHITESPACE = sqlString(
  '\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff',
);
const SCAN_BYTES = 1 << 23;
const TAIL_BYTES = 16_384;

const trimmed = (text: string): string => `nullif(trim(${text}, ${WHITESPACE}), '')`;

const orGiveUp = (value: string, given: string): string =>
  value === given
    ? given
    : `coalesce(${value}, CASE WHEN ${given} IS NOT NULL THEN ${GIVE_UP} END)`;

/** Each chunk is valid until the next. A stream's fresh buffers would cost more than the scan. */
async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafeSlow(SCAN_BYTES);
  const file = await open(path);
  try {
    for (let read = await file.read(buffer); read.bytesRead > 0; read = await file.read(buffer)) {
      yield buffer.subarray(0, read.bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** What DuckDB's reader hides: `""`, which it can't tell from nothing, and `"a" "b"`, which it joins. */
async function scanQuotes(
  path: string,
  delimiter: string,
): Promise<{ hasEmpty: boolean; hasSplit: boolean }> {
  const edge = `\\x${delimiter.charCodeAt(0).toString(16).padStart(2, '0')}\\r\\n`;
  const [empty, split] = [new RegExp(`""(?<=[${edge}] ?"")(?!")`), /" +"(?<=[^"]"(?:"")* +")/];
  const found = { hasEmpty: false, hasSplit: false };
  let overlap = '';
  for await (const chunk of chunksOf(path)) {
    if (overlap.includes('"') || chunk.includes(0x22)) {
      const text = overlap + chunk.toString('latin1');
      found.hasEmpty ||= empty.test(text);
      found.hasSplit ||= split.test(text.replace(new RegExp(`[${edge}]" +"`, 'g'), ''));
    }
    overlap = chunk.toString('latin1', Math.max(chunk.length - 64, 0));
  }
  return found;
}

async function mayEndInTotals(path: string, delimiter: string): Promise<boolean> {
  const file = await open(path);
  try {
    const start = Math.max((await file.stat()).size - TAIL_BYTES, 0);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(TAIL_BYTES), 0, TAIL_BYTES, start);
    const last = buffer
      .toString('utf8', 0, bytesRead)
      .split(/[\r\n]/)
      .findLast((line) => /[\p{L}\d]/u.test(line));
    const rows = new CsvParser(delimiter).push(`${last}\n\n`, false);
    return rows.some(({ cells }) => isTotals(cells));
  } finally {
    await file.close();
  }
}

/** The file's text from its header on. */
async function* fromHeader({ content, headerOffset }: CsvTable): AsyncGenerator<string> {
  let passed = 0;
  for await (const piece of content.text()) {
    yield piece.slice(Math.max(headerOffset - passed, 0));
    passed += piece.length;
  }
}

async function csvSource(
  table: CsvTable,
  typed: TypedTable,
  context: QuickContext,
): Promise<Source | undefined> {
  const { content, delimiter, header } = table;
  if (!/^[\t!#-~]$/.test(delimiter)) return undefined;
  let { path } = content;
  if (content.isGzipped || content.encoding !== 'utf-8' || table.headerOffset > 0) {
    path = context.copyPath;
    await writeFile(path, fromHeader(table));
  }
  if (context.metamodel.totalsRow !== 'keep' && (await mayEndInTotals(path, delimiter)))
    return undefined;
  const { hasEmpty, hasSplit } = await scanQuotes(path, delimiter);
  if (hasSplit) return undefined;

  const fields = header.names.map((_, at) => `_field${at}`);
  const read = (nullText: string): string =>
    `read_csv(${sqlReadPath(path)}, auto_detect = false, hive_partitioning = false, compression = 'none',
      header = true, delim = ${sqlString(delimiter)}, quote = '"', escape = '"', comment = '', strict_mode = true,
      allow_quoted_nulls = false, nullstr = ${nullText}, columns = {${fields.map((field) => `${field}: 'VARCHAR'`).join(', ')}})`;
  // DuckDB lets a row have surplus fields if they are null, so none may be: no field is a bare line end.
  const withoutNulls = read('chr(10)');
  const isEmptyNull = !hasEmpty || table.quotesEverything;
  if (!isEmptyNull) await context.database.run(`SELECT count(*) FROM ${withoutNulls}`);

  const texts = isEmptyNull ? fields : fields.map((field) => `coalesce(${field}, '')`);
  const all = (test: (text: string, at: number) => string): string => texts.map(test).join(' AND ');
  const oddities = typed.layout!.unnamed.map((at) => `${texts[at]} <> ''`);
  if (fields.length > 1)
    oddities.push(all((text, at) => `${text} = ${sqlString(header.names[at]!)}`));
  const isBlank = all((text) => `${trimmed(text)} IS NULL`);
  // Most rows start with a character that settles it.
  const filter = `CASE WHEN ${oddities.join(' OR ') || 'false'} THEN ${GIVE_UP} WHEN _field0 >= '!' AND _field0 < '~' THEN true ELSE NOT (${isBlank}) END`;
  return {
    from: `${isEmptyNull ? withoutNulls : read("''")} WHERE ${filter}`,
    cells: fields.map((sql) => ({ sql, type: 'VARCHAR' })),
    isEmptyNull,
  };
}

/** A cell after `trim` and `nullValues`. */
function cleanedSql(
  cell: string,
  { column }: ColumnReader,
  source: Source,
  { nullValues = [] }: Metamodel,
): string {
  const isString = column.type.kind === 'string';
  const empty = `WHEN ${cell} = '' THEN ${isString && !source.isEmptyNull ? "''" : 'NULL'}`;
  // DuckDB takes a quote after two spaces for a part of the value.
  const padded = `WHEN prefix(${cell}, '  ') AND prefix(ltrim(${cell}), '"') THEN ${GIVE_UP}`;
  let text = `CASE WHEN ${cell} >= '!' THEN ${cell} ELSE ${trimmed(cell)} END`;
  if (isString && column.trim === false) text = `CASE ${empty} ${padded} ELSE ${cell} END`;
  else if (isString) {
    text = `CASE WHEN ${cell} >= '!' AND ${cell} < '~' AND unicode(${cell}[-1]) BETWEEN 33 AND 126 THEN ${cell} ${empty} ${padded} ELSE ${trimmed(cell)} END`;
  }
  for (const nullValue of nullValues) text = `nullif(${text}, ${sqlString(nullValue)})`;
  return text;
}

/** Whether `1.234` has a decimal point in this column, if the whole file proves to be plain. */
function isPlainlyPointed({ style }: ColumnReader, { readers, table }: TypedTable): boolean {
  if (style !== undefined) return style === 0;
  const isCommaInSight = readers.some((peer) => isNumeric(peer.column.type) && peer.style === 1);
  return (table.delimiter ?? ',') === ',' && !isCommaInSight;
}

/** A number's text with a decimal point. What might be read otherwise becomes no number at all. */
function pointedSql(text: string, reader: ColumnReader, typed: TypedTable): string {
  if (reader.style !== undefined) {
    const [mark, group] = reader.style === 0 ? '.,' : ',.';
    const isGrouped = matches(text, `[+-]?[1-9]\\d{0,2}(?:[${group}]\\d{3})+(?:[${mark}]\\d+)?`);
    const pointed = (sql: string): string => (mark === '.' ? sql : `replace(${sql}, ',', '.')`);
    return `CASE WHEN NOT contains(${text}, '${group}') THEN ${pointed(text)} WHEN ${isGrouped} THEN ${pointed(`replace(${text}, '${group}', '')`)} WHEN ${text} IS NOT NULL THEN '?' END`;
  }
  if (isPlainlyPointed(reader, typed)) return text;
  return `CASE WHEN contains(${text}, '.') AND ${matches(text, '[+-]?[1-9]\\d{0,2}\\.\\d{3}.*')} THEN '?' ELSE ${text} END`;
}

/**
 * A SELECT of the metamodel's typed columns and `_file`, or undefined if the file needs reading row
 * by row. The table must have observed its first rows.
 */
export async function quickSelect(
  typed: TypedTable,
  context: QuickContext,
): Promise<string | undefined> {
  const { table, readers, layout } = typed;
  const { metamodel, zone } = context;
  if (
    readers.some(
      ({ column }) =>
        column.format !== undefined && table instanceof CsvTable && !isSqlFormat(column.format),
    )
  )
    return undefined;
  let source: Source | undefined;
  if (table instanceof CsvTable) source = await csvSource(table, typed, context);
  if (table instanceof ParquetTable)
    source = { from: table.source, cells: table.values, isEmptyNull: false };
  if (!source) return undefined;

  // Each step is a query of its own, so that its results are computed once.
  const [cells, texts, guesses, values]: [string[], string[], string[], string[]] = [
    [],
    [],
    [],
    [],
  ];
  for (const [at, reader] of readers.entries()) {
    const { name, type } = reader.column;
    const found = source.cells[layout!.positions[at]!];
    if (!found) {
      values.push(`CAST(NULL AS ${formsOf(type).duckdb}) AS ${sqlName(name)}`);
      continue;
    }
    const [cell, text, guess] = [`_cell${at}`, `_text${at}`, `_guess${at}`];
    const family = familyOf(found.type);
    let value: string;
    if (family === 'text') {
      const format =
        reader.column.format ?? yearLastFormats(reader.witness ?? '')?.[reader.style ?? 0];
      if (format !== undefined && !isSqlFormat(format)) return undefined;
      const cleaned = cleanedSql(cell, reader, source, metamodel);
      const asText = textSql(found);
      cells.push(`${found.type === 'BLOB' ? `decode(${found.sql})` : asText} AS ${cell}`);
      const tidied = isNumeric(type) ? pointedSql(cleaned, reader, typed) : cleaned;
      const isBare =
        type.kind !== 'string' &&
        !metamodel.nullValues &&
        (!isNumeric(type) || isPlainlyPointed(reader, typed));
      // Most cells need no tidying, so it waits until one has failed without.
      texts.push(`${isBare ? cell : tidied} AS ${text}`);
      guesses.push(`${guessSql(text, type, format)} AS ${guess}`);
      value = parseSql({ text, guess, format }, type, zone);
      if (isBare) {
        const retried = parseSql(
          { text: 'tidy', guess: guessSql('tidy', type, format), format },
          type,
          zone,
        );
        const retry = `list_transform([${tidied}], lambda tidy: ${orGiveUp(retried, 'tidy')})[1]`;
        values.push(
          `coalesce(${value}, CASE WHEN ${text} <> '' THEN ${retry} END) AS ${sqlName(name)}`,
        );
        continue;
      }
    } else {
      if (metamodel.nullValues || (reader.column.format !== undefined && family !== 'time'))
        return undefined;
      if (family === 'time' && !isTemporal(type)) return undefined;
      cells.push(`${found.sql} AS ${text}`);
      value = exactlySql({ sql: text, type: found.type }, type, zone);
    }
    values.push(`${orGiveUp(value, text)} AS ${sqlName(name)}`);
  }
  if (cells.length === 0) return undefined;
  const steps = [texts, guesses].reduce(
    (inner, step) => `SELECT ${['*', ...step].join(', ')} FROM (${inner})`,
    `SELECT ${cells.join(', ')} FROM ${source.from}`,
  );
  return `SELECT ${values.join(', ')}, ${sqlString(typed.name)} AS _file FROM (${steps})`;
}
