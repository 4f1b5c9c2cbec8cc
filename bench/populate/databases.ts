import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseColumnType } from '../../src/columns/column-type.js';
import { formsOf } from '../../src/columns/type-forms.js';
import { flush } from '../../src/lake/durable-files.js';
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
  /** Writes out what earlier work left, so that the next timed work doesn't pay for it. */
  settle(): Promise<unknown>;
  /** The database's own client runs a statement. */
  time(sql: string): Promise<Usage>;
  /** The database's own loader fills the table `orders`, which has its primary key. */
  bulkLoad(orders: Orders): Promise<Usage>;
  /** The same, from a file that the database has written in its own format. */
  binaryLoad?(orders: Orders): Promise<Usage>;
  /** It fills the table with some orders, and is timed as it adds others, which replace those of their keys. */
  bulkMerge(held: Orders, changes: Orders): Promise<Usage>;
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
    const load = ({ csv }: Orders): string => `.import --csv --skip 1 '${csv}' orders`;
    return use({
      url: `sqlite:${path}`,
      query: async (sql) => (await runTool('sqlite3', [path, sql])).trim(),
      time,
      settle: async () => {},
      bulkLoad(orders) {
        // An integer key is the table's own order. Any other is indexed faster afterwards.
        return orders.key === 'rising'
          ? time(createTable('sqlite', orders, 'PRIMARY KEY (order_id)'), load(orders))
          : time(
              createTable('sqlite', orders),
              load(orders),
              'CREATE UNIQUE INDEX k ON orders (order_id)',
            );
      },
      // A key that replaces by itself spares the rows a table in between.
      async bulkMerge(held, changes) {
        await time(
          createTable('sqlite', held, 'PRIMARY KEY (order_id) ON CONFLICT REPLACE'),
          load(held),
        );
        return time(load(changes));
      },
    }).finally(() => rm(path, { force: true }));
  },
});

/** For each kind of key, the fastest of MERGE, an upsert, and an UPDATE with an INSERT. */
function postgresMerge({ key }: Orders): string[] {
  const names = Object.keys(columnsFor(key));
  const updatesFrom = (table: string): string[] =>
    names.slice(1).map((name) => `${name} = ${table}.${name}`);
  const merge = `MERGE INTO orders USING changes ON orders.order_id = changes.order_id
    WHEN MATCHED THEN UPDATE SET ${updatesFrom('changes')}
    WHEN NOT MATCHED THEN INSERT VALUES (${names.map((name) => `changes.${name}`)})`;
  const upsert = `INSERT INTO orders SELECT * FROM changes ORDER BY order_id
    ON CONFLICT (order_id) DO UPDATE SET ${updatesFrom('excluded')}`;
  return key === 'rising' ? ['ANALYZE changes', "SET work_mem = '128MB'", merge] : [upsert];
}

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
    const settle = (): Promise<unknown> => query('CHECKPOINT');
    await settle();
    // As PostgreSQL's manual advises, the key is added after the rows.
    const bulkLoad = (orders: Orders, path = orders.csv, format = 'csv, HEADER'): Promise<Usage> =>
      time(
        createTable('postgres', orders),
        `\\copy orders FROM '${path}' (FORMAT ${format}, FREEZE)`,
        'ALTER TABLE orders ADD PRIMARY KEY (order_id)',
      );
    return use({
      url,
      query,
      time,
      settle,
      bulkLoad,
      async binaryLoad(orders) {
        const path = `${orders.csv}.pgcopy`;
        if (!existsSync(path)) {
          await bulkLoad(orders);
          await time(`\\copy orders TO '${path}' (FORMAT binary)`, 'DROP TABLE orders');
          await flush(path);
          await settle();
        }
        return bulkLoad(orders, path, 'binary');
      },
      async bulkMerge(held, changes) {
        await bulkLoad(held);
        await settle();
        return time(
          'CREATE TEMP TABLE changes (LIKE orders)',
          `\\copy changes FROM '${changes.csv}' (FORMAT csv, HEADER)`,
          ...postgresMerge(changes),
        );
      },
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
