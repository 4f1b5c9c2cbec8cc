/** Two statements that put the rows of a SELECT into a table, each in place of the row with its key. */
import { sqlName } from '../../duckdb/sql-text.js';
import { type Load, onConflictSql } from '../target.js';

/** The first `server_version_num` that has MERGE. */
export const MERGE_VERSION = 150_000;

const namesOf = ({ columns }: Load): string[] => columns.map(({ name }) => sqlName(name));

/** Faster than an upsert, which logs each new row twice in case another session adds its key. */
export function mergeSql(load: Load, select: string): string {
  const key = load.replacesBy!.map(sqlName);
  const names = namesOf(load);
  const updates = names
    .filter((name) => !key.includes(name))
    .map((name) => `${name} = _new.${name}`);
  return `MERGE INTO ${sqlName(load.table)} _held USING (${select}) _new
    ON ${key.map((name) => `_held.${name} = _new.${name}`).join(' AND ')}
    WHEN MATCHED THEN UPDATE SET ${updates}
    WHEN NOT MATCHED THEN INSERT (${names}) VALUES (${names.map((name) => `_new.${name}`)})`;
}

export const upsertSql = (load: Load, select: string): string =>
  `INSERT INTO ${sqlName(load.table)} (${namesOf(load)}) ${select} ${onConflictSql(load)}`;
