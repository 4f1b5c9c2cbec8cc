import { LakeweirError, newerFormat } from '../diagnostics/errors.js';
import type { Clock } from '../time/clock.js';
import type { LocalTable } from './local-table.js';
import { type Run, STORE_FORMAT } from './run-record.js';
import type { Parameter, Target } from './target.js';

const TABLES = '_lakeweir_tables';
const RUNS = '_lakeweir_runs';
const LOCK_POLL_MS = 25;

/** A table that Lakeweir made, and that is still there. */
export interface StoredTable {
  readonly mark: string;
  readonly definition: LocalTable;
  readonly lastRun: Run;
}

/** Lakeweir's records of one local table, which are kept in its database. */
export class TableStore {
  readonly target: Target;
  readonly #name: string;
  #exists = false;

  constructor(target: Target, name: string) {
    this.target = target;
    this.#name = name;
  }

  /** Begins the transaction of a run, once no other run has the table. */
  async begin(clock: Clock, signal: AbortSignal): Promise<void> {
    const lock = async (name: string): Promise<void> => {
      while (!(await this.target.tryBegin(name))) {
        await clock.sleep(LOCK_POLL_MS, signal);
        signal.throwIfAborted();
      }
    };
    if (!(await this.#isSetUp())) {
      await lock(RUNS);
      await this.target.run(
        `CREATE TABLE IF NOT EXISTS ${TABLES} (local_table text PRIMARY KEY, record text NOT NULL)`,
      );
      await this.target.run(
        `CREATE TABLE IF NOT EXISTS ${RUNS} (local_table text, committed_at_ms bigint,
           id text NOT NULL, record text NOT NULL,
           PRIMARY KEY (local_table, committed_at_ms), UNIQUE (local_table, id))`,
      );
      await this.target.run('COMMIT');
    }
    await lock(this.#name);
  }

  /** Undefined when the table doesn't exist. Refuses one that Lakeweir did not create. */
  async table(): Promise<StoredTable | undefined> {
    // Without the lock, a rebuild may commit between the reads. Its mark then shows in the second.
    for (let mark = await this.target.markOf(this.#name); mark !== undefined;) {
      const [stored] = await this.#records<Omit<StoredTable, 'lastRun'>>(TABLES, '');
      const lastRun = await this.lastRun();
      if (stored?.mark === mark && lastRun?.mark === mark) return { ...stored, lastRun };
      const again = await this.target.markOf(this.#name);
      if (again === mark) {
        throw new LakeweirError(
          `Local table ${this.#name}: ${this.target.place} has a table of that name which ` +
            'Lakeweir did not create, and will not touch. Give the local table another name or database.',
        );
      }
      mark = again;
    }
    return undefined;
  }

  /** Of a dropped table too. */
  async lastRun(): Promise<Run | undefined> {
    return (await this.latestRuns(1))[0];
  }

  /** Newest first. */
  latestRuns(limit: number): Promise<Run[]> {
    return this.#records(RUNS, `ORDER BY committed_at_ms DESC LIMIT ${limit}`);
  }

  async findRun(id: string): Promise<Run | undefined> {
    return (await this.#records<Run>(RUNS, 'AND id = $2', id))[0];
  }

  /** Oldest first. */
  runsAfter(committedAtMs: number, limit = Number.MAX_SAFE_INTEGER): Promise<Run[]> {
    const rest = `AND committed_at_ms > $2 ORDER BY committed_at_ms LIMIT ${limit}`;
    return this.#records(RUNS, rest, String(committedAtMs));
  }

  async record(run: Run, definition: LocalTable): Promise<void> {
    const stored = (record: object): string => JSON.stringify({ format: STORE_FORMAT, ...record });
    await this.target.run(
      `INSERT INTO ${TABLES} VALUES ($1, $2) ON CONFLICT (local_table)
       DO UPDATE SET record = excluded.record WHERE ${TABLES}.record <> excluded.record`,
      [this.#name, stored({ mark: run.mark, definition })],
    );
    await this.target.run(`INSERT INTO ${RUNS} VALUES ($1, $2, $3, $4)`, [
      this.#name,
      String(run.committedAtMs),
      run.id,
      stored(run),
    ]);
  }

  async #isSetUp(): Promise<boolean> {
    this.#exists ||= (await this.target.markOf(RUNS)) !== undefined;
    return this.#exists;
  }

  async #records<Stored>(from: string, rest: string, ...more: Parameter[]): Promise<Stored[]> {
    if (!(await this.#isSetUp())) return [];
    const rows = await this.target.rows(
      `SELECT record FROM ${from} WHERE local_table = $1 ${rest}`,
      [this.#name, ...more],
    );
    return rows.map(([text]) => {
      const { format, ...record } = JSON.parse(text!);
      if (!(format <= STORE_FORMAT)) throw newerFormat(`Local table ${this.#name}`);
      return record;
    });
  }
}
