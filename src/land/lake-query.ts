import { dirname, sep } from 'node:path';
import { type Column, type ColumnType, parseColumnType } from '../columns/column-type.js';
import { formsOf } from '../columns/type-forms.js';
import { LakeweirError, messageOf } from '../diagnostics/errors.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName, sqlReadPath, sqlString } from '../duckdb/sql-text.js';
import { jsonLineSql } from '../formats/json-line-sql.js';
import { Stage } from '../lake/stage.js';
import type { Site } from './site.js';

/** These run a statement that they are given as text, so what it is can't be seen beforehand. */
const RUNS_TEXT = /"function_name":"(query|json_execute_serialized_sql)"/i;

/** The column type that prints a DuckDB type's values without loss. Text does for the rest. */
function printedAs(duckdbType: string): ColumnType {
  if (/^U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?$/.test(duckdbType)) return { kind: 'long' };
  if (/^(FLOAT|DOUBLE)$/.test(duckdbType)) return { kind: 'double' };
  if (/^TIMESTAMP(_M?S| WITH TIME ZONE)?$/.test(duckdbType)) return { kind: 'timestamp' };
  const sameName = /^(BOOLEAN|DATE|DECIMAL)/.test(duckdbType) && duckdbType.toLowerCase();
  return (sameName && parseColumnType(sameName)) || { kind: 'string' };
}

/** Makes each entity's two views, and resolves the folders that they read. */
async function createViews(database: DuckDb, sites: readonly Site[]): Promise<string[]> {
  const folders = new Set<string>();
  await database.run('CREATE SCHEMA stage');
  for (const { entity, storage, clock } of sites) {
    const view = await new Stage({ shape: entity, storage, database, clock }).view();
    const [current, held] = [await view.currentRows(), await view.heldRows()];
    await database.run(
      `CREATE VIEW main.${sqlName(entity.name)} AS SELECT * EXCLUDE (_deleted) FROM (${current.sql});
       CREATE VIEW stage.${sqlName(entity.name)} AS ${held.sql}`,
    );
    const paths = await storage.localPaths(view.head.files.map((file) => file.path));
    for (const path of paths) folders.add(dirname(path));
  }
  return [...folders];
}

/** From here on the database opens nothing outside the folders, and no setting can change. */
async function confine(database: DuckDb, folders: readonly string[]): Promise<void> {
  // DuckDB checks a path both as a pattern and as what that matches.
  const allowed = folders.flatMap((each) => [sqlString(each + sep), sqlReadPath(each)]);
  await database.run(
    `SET allowed_directories = [${allowed.join(', ')}]::VARCHAR[];
     SET enable_external_access = false;
     SET lock_configuration = true`,
  );
}

async function* printRows(database: DuckDb, sql: string): AsyncGenerator<Buffer> {
  const [parsed] = await database.rows(`SELECT json_serialize_sql(${sqlString(sql)}) AS tree`);
  const runner = RUNS_TEXT.exec(String(parsed!.tree))?.[1];
  if (runner) throw new LakeweirError(`${runner}() can't be used here. Write its SELECT out.`);
  // `query` takes a single SELECT and nothing else, and as a subquery that can't write.
  const result = `FROM query(${sqlString(sql)})`;
  const columns = (await database.describe(result)).map(
    ({ name, type }): Column => ({ name, type: printedAs(type) }),
  );
  const cast = columns.map(({ name, type }) =>
    type.kind === 'long'
      ? sqlName(name)
      : `${sqlName(name)}::${formsOf(type).duckdb} AS ${sqlName(name)}`,
  );
  const lines = `SELECT ${jsonLineSql(columns)} FROM (SELECT ${cast.join(', ')} ${result})`;
  for await (const rows of database.stream<[string]>(lines)) {
    yield Buffer.from(rows.map(([line]) => `${line}\n`).join(''));
  }
}

/** Runs one SELECT on a database of its own, and yields JSON Lines. It can only read Stage. */
export async function* queryLake(
  database: DuckDb,
  sites: readonly Site[],
  sql: string,
): AsyncGenerator<Buffer> {
  await confine(database, await createViews(database, sites));
  try {
    yield* printRows(database, sql);
  } catch (cause) {
    if (cause instanceof LakeweirError) throw cause;
    // DuckDB goes on to quote the statement around the user's.
    const [message = ''] = messageOf(cause).split('\n\nLINE ');
    throw new LakeweirError(
      message.includes('Expected a single SELECT')
        ? 'A query is one SELECT. It can read the lake, and change nothing.'
        : message,
      { cause },
    );
  }
}
