import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import pg from 'pg';
import { afterAll, onTestFinished } from 'vitest';
import { clearLocalTable, populateLocalTable, viewLocalTable } from '../../src/app/local-tables.js';
import { localTableStatus } from '../../src/app/populate-feature.js';
import { readerCursors } from '../../src/app/reader-cursors.js';
import { Workspace } from '../../src/app/workspace.js';
import { createLogger } from '../../src/diagnostics/logger.js';
import { DuckDb } from '../../src/duckdb/duckdb.js';
import { sqlString } from '../../src/duckdb/sql-text.js';
import { stageStorage } from '../../src/lake/lake-folders.js';
import { Stage } from '../../src/lake/stage.js';
import type { Cursor } from '../../src/lake/stage-view.js';
import type { TextRow } from '../../src/populate/target.js';
import type { ViewQuery } from '../../src/populate/view-query.js';
import { type Clock, systemClock } from '../../src/time/clock.js';
import { loadTopology } from '../../src/topology/load-topology.js';
import { postgres } from '../services/available.js';
import { freshDatabase } from '../services/postgres.js';
import { Project, uniqueName } from '../support/project.js';

/** A database as its owner reaches it, without Lakeweir. */
export interface OwnDatabase {
  readonly url: string;
  sql(text: string): Promise<unknown[][]>;
}

export interface TargetUnderTest {
  readonly target: string;
  readonly missing: boolean;
  create(folder: string): Promise<OwnDatabase>;
}

export const SQLITE: TargetUnderTest = {
  target: 'SQLite',
  missing: false,
  async create(folder) {
    mkdirSync(join(folder, 'db'));
    const path = join(folder, 'db', 'shop.db');
    const sql = async (text: string): Promise<unknown[][]> => {
      const database = new DatabaseSync(path, { timeout: 5000 });
      try {
        return database.prepare(text, { returnArrays: true }).all() as unknown as unknown[][];
      } finally {
        database.close();
      }
    };
    return { url: `sqlite:${path}`, sql };
  },
};

let server: ReturnType<typeof freshDatabase> | undefined;
afterAll(async () => (await server)?.drop());

/** Each test gets a schema, which is far quicker to make than a database. */
export const POSTGRES: TargetUnderTest = {
  target: 'PostgreSQL',
  missing: !postgres,
  async create() {
    server ??= freshDatabase(postgres!);
    const schema = uniqueName();
    const options = `-c search_path=${schema} -c TimeZone=Asia/Kathmandu -c DateStyle=German -c extra_float_digits=-3`;
    const url = `${(await server).url}?options=${encodeURIComponent(options)}`;
    const sql = async (text: string): Promise<unknown[][]> => {
      const client = new pg.Client({ connectionString: url });
      await client.connect();
      return (await client.query({ text, rowMode: 'array' }).finally(() => client.end())).rows;
    };
    await sql(`CREATE SCHEMA ${schema}`);
    return { url, sql };
  },
};

export const TARGETS = [SQLITE, POSTGRES].filter(({ missing }) => !missing);

export const STOCK = { key: ['sku'], columns: { sku: 'string', qty: 'int' } };
export const START_MS = Date.UTC(2026, 2, 4);

/** A negative quantity is a delete. */
export type StockRow = readonly [sku: string, qty: number];

export interface ShopSettings {
  readonly entity?: object;
  readonly table?: object;
  readonly topology?: object;
}

export function viewedRows(workspace: Workspace, query: ViewQuery = {}): Promise<TextRow[]> {
  return viewLocalTable(workspace, 'shelf', query, async (view) => {
    const rows: TextRow[] = [];
    for await (const page of view.pages()) rows.push(...page);
    return rows;
  });
}

/** The entity `stock` and its local table `shelf`, with a clock that moves only when told. */
export class Shop {
  readonly project = new Project();
  readonly clock: Clock = { ...systemClock, now: () => this.nowMs };
  nowMs = START_MS;
  database!: OwnDatabase;
  workspace!: Workspace;
  stage!: Stage;
  #duckDb: DuckDb | undefined;

  static async open(target: TargetUnderTest, settings: ShopSettings = {}): Promise<Shop> {
    const shop = new Shop();
    onTestFinished(() => shop.close());
    shop.database = await target.create(shop.project.folder);
    shop.#duckDb = await DuckDb.open({ timezone: 'UTC', spillFolder: shop.project.folder });
    await shop.configure(settings);
    return shop;
  }

  async configure({ entity = STOCK, table, topology }: ShopSettings): Promise<void> {
    const { project, clock } = this;
    const shelf = { source: 'stock', database: this.database.url, ...table };
    // Commands run on the real clock, long after this one.
    const logRetention = '36500d';
    project.setTopology({
      logRetention,
      entities: { stock: entity },
      localTables: { shelf },
      ...topology,
    });
    await this.workspace?.close();
    this.workspace = new Workspace({
      topology: loadTopology(join(project.folder, 'lakeweir.yaml')),
      dataFolder: join(project.folder, '.lakeweir'),
      logger: createLogger('silent'),
      clock,
    });
    this.stage = new Stage({
      shape: this.workspace.topology.entities.get('stock')!,
      storage: stageStorage(this.workspace.dataFolder, 'stock'),
      database: this.#duckDb!,
      clock,
    });
  }

  async close(): Promise<void> {
    await this.workspace?.close();
    this.#duckDb?.close();
    this.#duckDb = undefined;
  }

  /** Moves the clock on by a second, and returns the new time. */
  tick(): string {
    this.nowMs += 1000;
    return new Date(this.nowMs).toISOString();
  }

  /** Commits a SELECT of the entity's columns, and resolves where Stage stood before. */
  async stageSelect(
    kind: 'append' | 'overwrite',
    select: string,
    deleted = 'false',
  ): Promise<Cursor> {
    const { head, cursor } = await this.stage.view();
    await this.stage.transact(head, async (transaction) => {
      await transaction.write(
        `SELECT *, DATE '2026-03-04' AS as_of_date, 'f' AS _file, ${deleted} AS _deleted FROM (${select})`,
      );
      await transaction.commit({ kind });
    });
    return cursor;
  }

  stageRows(kind: 'append' | 'overwrite', rows: readonly StockRow[]): Promise<Cursor> {
    const values = [['', 0] as const, ...rows].map(([sku, qty]) => `(${sqlString(sku)}, ${qty})`);
    const select = `SELECT * FROM (VALUES ${values}) t(sku, qty) WHERE sku <> ''`;
    return this.stageSelect(kind, select, 'qty < 0');
  }

  stageMany(kind: 'append' | 'overwrite', count: number): Promise<Cursor> {
    return this.stageSelect(kind, `SELECT 'k' || i AS sku, i AS qty FROM range(${count}) t(i)`);
  }

  async revert(cursor: Cursor): Promise<void> {
    await this.stage.revert((await this.stage.view()).at(cursor), []);
  }

  /** As if the retention had passed. By default the table's position is respected. */
  async sweep(readers?: Cursor[]): Promise<void> {
    readers ??= await readerCursors(this.workspace, 'stock');
    await this.stage.sweep({ retentionMs: 0, readers });
  }

  populate(
    options: Parameters<typeof populateLocalTable>[2] = {},
  ): ReturnType<typeof populateLocalTable> {
    this.tick();
    return populateLocalTable(this.workspace, 'shelf', options);
  }

  clear(after: string, version?: number): ReturnType<typeof clearLocalTable> {
    this.tick();
    return clearLocalTable(this.workspace, 'shelf', { after, version });
  }

  status(): ReturnType<typeof localTableStatus> {
    return localTableStatus(this.workspace, 'shelf');
  }

  view(query: ViewQuery = {}): Promise<TextRow[]> {
    return viewedRows(this.workspace, query);
  }

  stock(): Promise<unknown[][]> {
    return this.database.sql('SELECT sku, qty FROM shelf ORDER BY sku, qty');
  }

  async count(): Promise<number> {
    return Number((await this.database.sql('SELECT count(*) FROM shelf'))[0]);
  }
}
