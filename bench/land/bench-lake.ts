/** What the cases of this suite share. */
import { deepStrictEqual } from 'node:assert';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { DuckDb } from '../../src/duckdb/duckdb.js';
import { sqlString, sqlWritePath } from '../../src/duckdb/sql-text.js';
import { flush } from '../../src/lake/durable-files.js';
import { landFolder } from '../../src/lake/lake-folders.js';
import { Project } from '../harness/project.js';
import type { Round } from '../harness/sides.js';
import type { CaseResult, SuiteOptions } from '../harness/suite.js';
import { measureCommand, type Usage } from '../harness/usage.js';
import { checksumOf, columnsOf, duckDbTypesOf, firstOrders, type Orders } from './orders.js';

export interface Bench extends SuiteOptions {
  readonly database: DuckDb;
}

export type Case = (bench: Bench) => Promise<Omit<CaseResult, 'case'>>;

export const ROUNDS = 3;
/** At most half as long again as the bare engine. */
export const NEAR_BARE = 1 / 1.5;

export const script = (name: string): string => join(import.meta.dirname, name);
export const scaled = ({ scale }: Bench, count: number): number => Math.ceil(count * scale);

/** Flushed, so that no side pays for writing the input. */
export async function writeRows(
  { database }: Bench,
  select: string,
  path: string,
  options = 'FORMAT csv',
): Promise<void> {
  await database.run(`COPY (${select}) TO ${sqlWritePath(path)} (${options})`);
  await flush(path);
}

/** A project with the entity `orders`. Its files are whole when they land, so they needn't settle. */
export async function createLake(
  { scratch }: Bench,
  orders: Orders,
  settings: object = {},
): Promise<{ project: Project; land: string }> {
  const entity = { key: ['order_id'], settle: '1ms', columns: columnsOf(orders), ...settings };
  const project = await Project.create(scratch, { entities: { orders: entity } });
  const land = landFolder(join(project.folder, '.lakeweir'), 'orders');
  await mkdir(land, { recursive: true });
  return { project, land };
}

/** The one row of a query on the lake. */
export const queryRow = async (project: Project, sql: string): Promise<unknown> =>
  JSON.parse((await project.command('query', sql, '--json')).stdout);

type BareFormat = 'csv' | 'json' | 'parquet';

export function typedRead(orders: Orders, format: BareFormat, path: string, more = ''): string {
  const types = duckDbTypesOf(orders).map(([name, type]) => `${name}: '${type}'`);
  const options = {
    csv: `, auto_detect = false, header = true, escape = '"', columns = {${types}}`,
    json: `, auto_detect = false, columns = {${types}}`,
    parquet: '',
  };
  return `read_${format}(${sqlString(path)}${options[format]}${more})`;
}

export const bareCopy = (select: string, path: string): Promise<Usage> =>
  measureCommand(process.execPath, [
    script('bare-duckdb.js'),
    `COPY (${select}) TO ${sqlWritePath(path)}`,
  ]);

/** The first orders of a kind, and the proof that a side has loaded just those. */
export class Expected {
  readonly #bench: Bench;
  readonly #orders: Orders;
  readonly #checksum: unknown;

  private constructor(bench: Bench, orders: Orders, checksum: unknown) {
    this.#bench = bench;
    this.#orders = orders;
    this.#checksum = checksum;
  }

  static async of(bench: Bench, orders: Orders, count: number): Promise<Expected> {
    const [checksum] = await bench.database.rows(checksumOf(orders, firstOrders(orders, count)));
    return new Expected(bench, orders, checksum);
  }

  async checkStage(project: Project, condition = 'true'): Promise<void> {
    const rows = `FROM stage.orders WHERE ${condition}`;
    deepStrictEqual(await queryRow(project, checksumOf(this.#orders, rows)), this.#checksum);
  }

  /** A peer that writes Parquet files to the empty folder it is given. Its first run is checked. */
  peer(load: (folder: string) => Promise<Usage>, output = 'out.parquet'): Round {
    const { scratch, database } = this.#bench;
    return async (round) => {
      const folder = await mkdtemp(join(scratch, 'peer-'));
      const usage = await load(folder);
      const checksum = checksumOf(this.#orders, `FROM ${sqlString(join(folder, output))}`);
      if (round === 0) deepStrictEqual(await database.rows(checksum), [this.#checksum]);
      await rm(folder, { recursive: true });
      return usage;
    };
  }

  /** DuckDB's typed COPY to Parquet, with no check, digest or flush. A `path` may be a pattern. */
  bareDuckDb(format: BareFormat, path: string, options?: string, filter = ''): Round {
    const rows = `FROM ${typedRead(this.#orders, format, path, options)} ${filter}`;
    return this.peer((folder) => bareCopy(rows, join(folder, 'out.parquet')));
  }
}
