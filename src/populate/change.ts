import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName } from '../duckdb/sql-text.js';
import type { StageView } from '../lake/stage-view.js';
import type { LocalTable } from './local-table.js';
import type { Layer } from './run-record.js';

/** The rows whose column is above a value. */
export interface RowsAbove {
  readonly column: '_seq' | '_inserted_at';
  readonly value: string;
}

export interface NewRows {
  /** A DuckDB SELECT of the table's columns and `_inserted_at`. */
  readonly select: string;
  /** The SELECT also has `_gone`. Such a row deletes its key, and any other replaces its key's. */
  readonly merges: boolean;
  /** Their `_inserted_at`, where all have the same. */
  readonly stamp?: string;
  /** They are known to come in the order of their key. */
  readonly inKeyOrder?: boolean;
  /** The SELECT neither joins nor sorts, so one thread keeps ahead of a database. */
  readonly isScan?: boolean;
  /** There are no more than this. */
  readonly atMost: number;
}

/** What a run does to a table: it removes, then writes. */
export interface Change {
  readonly removal?: 'all' | RowsAbove | undefined;
  readonly rows?: NewRows | undefined;
  /** The layer on top afterwards. */
  readonly top: Layer | undefined;
}

/** A history keeps a delete that `where` can't judge, since a delete may have only its key. */
function belongs({ keep, where = 'true' }: LocalTable): string {
  return keep === 'history'
    ? `coalesce((${where}\n), _deleted)`
    : `(NOT _deleted AND coalesce((${where}\n), false))`;
}

/** The Stage rows that belong in a table, as its columns. `insertedAt` is an expression. */
export function tableRows(table: LocalTable, stageRows: string, insertedAt: string): string {
  const columns = table.columns.map(({ name, from }) => `${sqlName(from)} AS ${sqlName(name)}`);
  return `SELECT ${columns.join(', ')}, ${insertedAt} AS _inserted_at
    FROM (SELECT * FROM (${stageRows}) WHERE ${belongs(table)})`;
}

/** Every changed key, with only its key where it no longer belongs in the table. */
export function mergedRows(table: LocalTable, stageRows: string, insertedAt: string): string {
  const columns = table.columns.map(({ name, from }) => {
    const value = sqlName(from);
    return `${table.key.includes(name) ? value : `if(_gone, NULL, ${value})`} AS ${sqlName(name)}`;
  });
  return `SELECT ${columns.join(', ')}, _gone, ${insertedAt} AS _inserted_at
    FROM (SELECT *, NOT ${belongs(table)} AS _gone FROM (${stageRows}))`;
}

/** A layer that 0.1.0 stored gains what it takes to notice a restored Stage. */
export async function bookmarked(
  view: StageView,
  top: Layer | undefined,
): Promise<Layer | undefined> {
  if (!top || top.cursor.origin) return top;
  return { ...top, cursor: await view.at(top.cursor).bookmark() };
}

/** How many rows would be written. */
export async function countRows(duckDb: DuckDb, rows: NewRows | undefined): Promise<number> {
  if (!rows) return 0;
  const [row] = await duckDb.rows(
    `SELECT count(*) AS count FROM (${rows.select}) ${rows.merges ? 'WHERE NOT _gone' : ''}`,
  );
  return Number(row!.count);
}
