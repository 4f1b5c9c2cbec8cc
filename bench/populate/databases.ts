import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseColumnType } from '../../src/columns/column-type.js';
import { formsOf } from '../../src/columns/type-forms.js';
import { freshDatabase, startPostgres } from '../../test/services/postgres.js';
import { runTool } from '../../test/services/tool.js';
import { measureCommand, type Usage } from '../harness/usage.js';
import { columnsFor, type Orders } from './orders.js';

export type Engine = 'sqlite' | 'postgres';

/** An empty database, for one side. */
export interface BenchDatabase {
  readonly url: string;
  /** The first row, with | between its values. */
  query(sql: string): Promise<string>;
  /** The database's own loader fills the table `orders`, which has its primary key. */
  bulkLoad(orders: Orders): Promise<Usage>;
}

export const LOADERS: Record<Engine, string> = {
  sqlite: 'sqlite3 .import',
  postgres: 'psql \\copy',
};

function createTable(engine: Engine, { key }: Orders): string {
  const columns = Object.entries(columnsFor(key)).map(
    ([name, type]) => `${name} ${formsOf(parseColumnType(type)!)[engine]}`,
  );
  return `CREATE TABLE orders (${columns}, PRIMARY KEY (order_id))`;
}

type Use<Result> = (database: BenchDatabase) => Promise<Result>;

async function withSqlite<Result>(folder: string, use: Use<Result>): Promise<Result> {
  const path = join(folder, `${randomUUID()}.db`);
  return use({
    url: `sqlite:${path}`,
    query: async (sql) => (await runTool('sqlite3', [path, sql])).trim(),
    bulkLoad: (orders) =>
      measureCommand('sqlite3', [
        path,
        `PRAGMA page_size = 16384; PRAGMA cache_size = -512000; ${createTable('sqlite', orders)}`,
        `.import --csv --skip 1 '${orders.csv}' orders`,
      ]),
  }).finally(() => rm(path, { force: true }));
}

async function withPostgres<Result>(use: Use<Result>): Promise<Result> {
  const server = await startPostgres();
  try {
    const { url, drop } = await freshDatabase(server.url);
    const psql = ['--no-psqlrc', '--set=ON_ERROR_STOP=1', '--no-align', '--tuples-only', url];
    return await use({
      url,
      query: async (sql) => (await runTool('psql', [...psql, '-c', sql])).trim(),
      bulkLoad: (orders) =>
        measureCommand('psql', [
          ...[...psql, '--single-transaction', '-c', createTable('postgres', orders)],
          ...['-c', `\\copy orders FROM '${orders.csv}' (FORMAT csv, HEADER, FREEZE)`],
        ]),
    }).finally(drop);
  } finally {
    await server.stop();
  }
}

export const withDatabase = <Result>(
  engine: Engine,
  folder: string,
  use: Use<Result>,
): Promise<Result> => (engine === 'sqlite' ? withSqlite(folder, use) : withPostgres(use));
