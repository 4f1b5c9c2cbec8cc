import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import type { DuckDBConnection, DuckDBInstance, DuckDBValue, JS } from '@duckdb/node-api';
import { LakeweirError, messageOf } from '../diagnostics/errors.js';
import { sqlString } from './sql-text.js';

export interface DuckDbOptions {
  /** The IANA zone of times without an offset. The machine's is never used. */
  readonly timezone: string;
  /** Where work that outgrows the memory limit goes. Processes may share it. */
  readonly spillFolder: string;
  /** Default 1,024. The process needs some hundred more. */
  readonly memoryLimitMb?: number;
}

const DEFAULT_MEMORY_LIMIT_MB = 1024;
/** A thread that reads CSV and writes Parquet holds buffers that can't spill. */
const MB_PER_THREAD = 128;
const DEFAULT_POOL_THREADS = 4;

/** The same work would fail again. */
export class LackOfMemoryError extends LakeweirError {}

/** DuckDB's own advice names settings that a user can't reach. */
function explainLackOfMemory(cause: unknown): never {
  if (!messageOf(cause).startsWith('Out of Memory Error')) throw cause;
  if (messageOf(cause).includes('max_temp_directory_size')) {
    throw new LakeweirError(
      "The data folder's disk has too little room for work that outgrows memory. Make room.",
      { cause },
    );
  }
  throw new LackOfMemoryError(
    'The work needs more memory than DuckDB may use, as when thousands of very long rows are compared. Do it in smaller parts.',
    { cause },
  );
}

/** An in-memory DuckDB with one connection. Statements must not overlap. */
export class DuckDb {
  /** For what the methods don't cover, such as appenders and column types. */
  readonly connection: DuckDBConnection;
  readonly #threads: number;
  readonly #instance: DuckDBInstance;

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection, threads: number) {
    this.#threads = threads;
    this.#instance = instance;
    this.connection = connection;
  }

  /** The library loads here, so importing this file costs nothing. */
  static async open(options: DuckDbOptions): Promise<DuckDb> {
    const { timezone, spillFolder, memoryLimitMb = DEFAULT_MEMORY_LIMIT_MB } = options;
    const { DuckDBInstance } = await import('@duckdb/node-api');
    await mkdir(spillFolder, { recursive: true });
    const threads = Math.min(availableParallelism(), Math.ceil(memoryLimitMb / MB_PER_THREAD));
    const instance = await DuckDBInstance.create(':memory:', {
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      allow_community_extensions: 'false',
      memory_limit: `${memoryLimitMb}MiB`,
      threads: String(threads),
      // DuckDB makes this folder when it first spills, and removes it on closing.
      temp_directory: resolve(spillFolder, `spill-${randomUUID()}`),
      // A cached file could outlive a replacement of the same name.
      enable_external_file_cache: 'false',
    });
    const database = new DuckDb(instance, await instance.connect(), threads);
    // The machine's locale would otherwise choose the calendar.
    await database.run(
      `SET GLOBAL TimeZone = ${sqlString(timezone)}; SET GLOBAL Calendar = 'gregorian'`,
    );
    return database;
  }

  /** How many statements may run `aside`. Each holds a thread of Node's pool, which files need too. */
  get statementsAtOnce(): number {
    const poolThreads = Number(process.env.UV_THREADPOOL_SIZE) || DEFAULT_POOL_THREADS;
    return Math.max(Math.min(this.#threads, poolThreads - 1), 1);
  }

  /** Resolves the number of rows that the last statement wrote, as with COPY or INSERT. */
  async run(sql: string, values?: DuckDBValue[]): Promise<number> {
    return (await this.connection.run(sql, values).catch(explainLackOfMemory)).rowsChanged;
  }

  /** A whole result, as plain values: a BIGINT is a bigint. */
  async rows<Row = Record<string, JS>>(sql: string, values?: DuckDBValue[]): Promise<Row[]> {
    const result = await this.connection.runAndReadAll(sql, values).catch(explainLackOfMemory);
    return result.getRowObjectsJS() as Row[];
  }

  /** A result of any size, some thousand rows at a time. Run nothing else until it ends. */
  async *stream<Row = JS[]>(sql: string): AsyncGenerator<Row[]> {
    const result = await this.connection.stream(sql);
    try {
      yield* result.yieldRowsJs() as AsyncIterable<Row[]>;
    } finally {
      // A result that is left half read would block the connection.
      result.closeSync();
    }
  }

  /** The names and DuckDB types of a query's columns, without running it. */
  describe(select: string): Promise<{ name: string; type: string }[]> {
    return this.rows(`SELECT column_name AS name, column_type AS type FROM (DESCRIBE ${select})`);
  }

  /** Leaves some of the cores to other work meanwhile. One thread always stays. */
  async sparing<Result>(cores: number, work: () => Promise<Result>): Promise<Result> {
    const threads = Math.min(this.#threads, Math.max(availableParallelism() - cores, 1));
    await this.run(`SET threads = ${threads}`);
    return work().finally(() => this.run(`SET threads = ${this.#threads}`));
  }

  /** Runs work on a connection of its own, whose statements may overlap those of others. */
  async aside<Result>(work: (database: Pick<DuckDb, 'rows'>) => Promise<Result>): Promise<Result> {
    const connection = await this.#instance.connect();
    const database = new DuckDb(this.#instance, connection, this.#threads);
    return work(database).finally(() => connection.closeSync());
  }

  close(): void {
    this.connection.closeSync();
    this.#instance.closeSync();
  }
}

/** Runs one piece of work on a DuckDB of its own. */
export async function withDuckDb<Result>(
  options: DuckDbOptions,
  work: (database: DuckDb) => Promise<Result>,
): Promise<Result> {
  const database = await DuckDb.open(options);
  try {
    return await work(database);
  } finally {
    database.close();
  }
}
