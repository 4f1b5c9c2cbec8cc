import { formsOf } from '../columns/type-forms.js';
import { sqlName, sqlReadPath } from '../duckdb/sql-text.js';
import { type DataFile, totalRows } from './data-file.js';
import type { MetaData } from './delta-actions.js';
import { allColumns, fieldNames } from './stage-shape.js';
import type { StageTable } from './stage-table.js';

export interface RowSet {
  /**
   * A SELECT of the entity's columns, then `as_of_date`, `_file`, `_staged_at`, `_seq` and
   * `_deleted`, in no promised order. Any DuckDB can run it. It names its files, so later commits
   * don't change its rows.
   */
  readonly sql: string;
  /** Where it can, this reads no data. */
  count(): Promise<number>;
}

export interface SeqRange {
  readonly afterSeq: number;
  readonly upToSeq: number;
}

const EVERY_SEQ: SeqRange = { afterSeq: 0, upToSeq: Infinity };

function countedRows(table: StageTable, sql: string, known?: number): RowSet {
  const count = async (): Promise<number> => {
    const [row] = await table.database.rows(`SELECT count(*) AS count FROM (${sql})`);
    return Number(row!.count);
  };
  return { sql, count: known === undefined ? count : async () => known };
}

/** The rows of some files within a range. Files outside it are not opened. */
export async function rowsOfFiles(
  table: StageTable,
  metaData: MetaData | undefined,
  candidates: readonly DataFile[],
  { afterSeq, upToSeq }: SeqRange = EVERY_SEQ,
): Promise<RowSet> {
  const files = candidates.filter((file) => file.lastSeq > afterSeq && file.firstSeq <= upToSeq);
  const isWhole = files.every((file) => file.firstSeq > afterSeq && file.lastSeq <= upToSeq);
  const filter = isWhole ? '' : ` WHERE _seq > ${afterSeq} AND _seq <= ${upToSeq}`;
  const selectOf = (width: number): string => {
    const present = new Set(fieldNames(metaData).slice(0, width));
    const columns = allColumns(table.shape).map(({ name, type }) =>
      present.has(name) ? sqlName(name) : `NULL::${formsOf(type).duckdb} AS ${sqlName(name)}`,
    );
    return `SELECT ${columns.join(', ')}`;
  };

  const selects: string[] = [];
  for (const width of new Set(files.map((file) => file.width))) {
    const stored = files.filter((file) => file.width === width).map((file) => file.path);
    const paths = (await table.storage.localPaths(stored)).map(sqlReadPath).join(', ');
    selects.push(
      `${selectOf(width)} FROM read_parquet([${paths}], hive_partitioning = false)${filter}`,
    );
  }
  const sql = selects.join(' UNION ALL ') || `${selectOf(0)} WHERE false`;
  return countedRows(table, sql, isWhole ? totalRows(files) : undefined);
}

/** The condition that two rows agree in some columns, nulls included. */
export const sameValues = (left: string, right: string, names: readonly string[]): string =>
  names
    .map(sqlName)
    .map((name) => `${left}.${name} IS NOT DISTINCT FROM ${right}.${name}`)
    .join(' AND ');

/** A SELECT of each `_hash` of these columns that several rows have. Sorting takes half the time of grouping. */
export const repeatedHashes = (select: string, names: readonly string[]): string =>
  `SELECT DISTINCT _hash FROM (SELECT hash(${names.map(sqlName)}) AS _hash FROM (${select}))
   QUALIFY _hash = lag(_hash) OVER (ORDER BY _hash)`;

/** A SELECT that is empty if these columns, which have no nulls, rise from each row to the next. */
export function firstOutOfOrder(select: string, names: readonly string[]): string {
  const values = names.length === 1 ? sqlName(names[0]!) : `row(${names.map(sqlName)})`;
  return `SELECT 1 FROM (${select}) QUALIFY ${values} <= lag(${values}) OVER () LIMIT 1`;
}

/** Each key's row with the highest `_seq`. Without a key, every row. */
export function latestRows(table: StageTable, rows: RowSet, keepsDeletes: boolean): RowSet {
  const { key } = table.shape;
  if (key.length === 0) return rows;
  // Most keys have one row, so this join is far smaller than a window over all the rows.
  const repeated = `SELECT ${key.map(sqlName).join(', ')}, max(_seq) AS _latest
    FROM (${rows.sql}) GROUP BY ALL HAVING count(*) > 1`;
  return countedRows(
    table,
    `SELECT _row.* FROM (${rows.sql}) _row ANTI JOIN (${repeated}) _repeated
     ON ${sameValues('_row', '_repeated', key)} AND _row._seq < _repeated._latest
     ${keepsDeletes ? '' : 'WHERE NOT _row._deleted'}`,
  );
}
