/** Two statements that put the rows of a SELECT into a table, each in place of the row with its key. */
import { sqlName, sqlString } from '../../duckdb/sql-text.js';
import { type Load, onConflictSql } from '../target.js';

/**
 * Whether a load may be a MERGE, which came with PostgreSQL 15. That would pass over a user's insert
 * triggers for replaced rows, fail on rules, and replace the rows of tables that inherit. Without the
 * key's index, or in a table thought to be small, it would be a scan for each row.
 */
export const suitsMergeSql = ({ table, replacesBy }: Pick<Load, 'table' | 'replacesBy'>): string =>
  `SELECT current_setting('server_version_num')::int >= 150000 AND reltuples >= 10000
    AND NOT relhasrules AND NOT relhassubclass
    AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = _table.oid AND NOT tgisinternal)
    AND ARRAY(SELECT attname::text FROM pg_constraint, unnest(conkey) WITH ORDINALITY _key(number, place), pg_attribute
      WHERE conrelid = _table.oid AND contype = 'p' AND attrelid = conrelid AND attnum = number
      ORDER BY place) = ARRAY[${replacesBy!.map(sqlString)}]
  FROM pg_class _table WHERE oid = to_regclass(${sqlString(sqlName(table))})`;

/** A look-up for each row keeps their order, and never reads the whole table. */
export const BY_LOOK_UPS =
  'SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off';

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
