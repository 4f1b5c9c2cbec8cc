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
  /** The database's own client runs a statement. */
  time(sql: string): Promise<Usage>;
  /** The database's own loader fills the table `orders`, which has its primary key. */
  bulkLoad(orders: Orders): Promise<Usage>;
}

export interface Server {
  /** The name of its own bulk loader. */
  readonly loader: string;
  withDatabase<Result>(use: (database: BenchDatabase) => Promise<Result>): Promise<Result>;
}

const SQLITE_TUNING = 'PRAGMA page_size = 16384; PRAGMA cache_size = -512000; PRAGMA threads = 2';

function createTable(engine: Engine, { key }: Orders, ...constraints: string[]): string {
  const columns = Object.entries(columnsFor(key)).map(
    ([name, type]) => `${name} ${formsOf(parseColumnType(type)!)[engine]}`,
  );
  return `CREATE TABLE orders (${[...columns, ...constraints]})`;
}

const sqliteIn = (folder: string): Server => ({
  loader: 'sqlite3 .import',
  withDatabase(use) {
    const path = join(folder, `${randomUUID()}.db`);
    const time = (...commands: string[]): Promise<Usage> =>
      measureCommand('sqlite3', [path, SQLITE_TUNING, ...commands]);
    return use({
      url: `sqlite:${path}`,
      query: async (sql) => (await runTool('sqlite3', [path, sql])).trim(),
      time,
      bulkLoad(orders) {
        const load = `.import --csv --skip 1 '${orders.csv}' orders`;
        // An integer key is the table's own order. Any other is indexed faster afterwards.
        return orders.key === 'rising'
          ? time(createTable('sqlite', orders, 'PRIMARY KEY (order_id)'), load)
          : time(createTable('sqlite', orders), load, 'CREATE UNIQUE INDEX k ON orders (order_id)');
      },
    }).finally(() => rm(path, { force: true }));
  },
});

const postgresAt = (serverUrl: string): Server => ({
  loader: 'psql \\copy',
  async withDatabase(use) {
    const { url, drop } = await freshDatabase(serverUrl);
    const psql = ['--no-psqlrc', '--set=ON_ERROR_STOP=1', '--no-align', '--tuples-only', url];
    const query = async (sql: string): Promise<string> =>
      (await runTool('psql', [...psql, '-c', sql])).trim();
    const time = (...commands: string[]): Promise<Usage> =>
      measureCommand('psql', [
        ...[...psql, '--single-transaction'],
        ...commands.flatMap((command) => ['-c', command]),
      ]);
    // No side pays for what the one before it left unwritten.
    await query('CHECKPOINT');
    return use({
      url,
      query,
      time,
      // As PostgreSQL's manual advises, the key is added after the rows.
      bulkLoad: (orders) =>
        time(
          createTable('postgres', orders),
          `\\copy orders FROM '${orders.csv}' (FORMAT csv, HEADER, FREEZE)`,
          'ALTER TABLE orders ADD PRIMARY KEY (order_id)',
        ),
    }).finally(drop);
  },
});

export async function withServer<Result>(
  engine: Engine,
  folder: string,
  use: (server: Server) => Promise<Result>,
): Promise<Result> {
  if (engine === 'sqlite') return use(sqliteIn(folder));
  const postgres = await startPostgres();
  return use(postgresAt(postgres.url)).finally(() => postgres.stop());
}
