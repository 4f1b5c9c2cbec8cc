import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import {
  codeOf,
  LakeweirError,
  messageOf,
  newerFormat,
  OutageError,
} from '../../diagnostics/errors.js';
import type { Clock } from '../../time/clock.js';

const FORMAT_VERSION = 1;
const BUSY_RETRY_MS = 5;

const SCHEMA = `
  CREATE TABLE topics (
    name TEXT PRIMARY KEY, partitions INTEGER NOT NULL, retention_ms REAL NOT NULL, input INTEGER NOT NULL);
  CREATE TABLE partitions (
    topic TEXT, partition INTEGER, start INTEGER NOT NULL, end INTEGER NOT NULL, time_ms INTEGER NOT NULL,
    PRIMARY KEY (topic, partition)) WITHOUT ROWID;
  CREATE TABLE segments (
    topic TEXT NOT NULL, partition INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL,
    time_ms INTEGER NOT NULL, records BLOB NOT NULL);
  CREATE UNIQUE INDEX segments_by_end ON segments (topic, partition, end);
  CREATE TABLE tasks (
    job TEXT, partition INTEGER, epoch INTEGER NOT NULL, next_offset INTEGER,
    PRIMARY KEY (job, partition)) WITHOUT ROWID;
  CREATE TABLE positions (
    topic TEXT, partition INTEGER, job TEXT, next_offset INTEGER NOT NULL,
    PRIMARY KEY (topic, partition, job)) WITHOUT ROWID;
  CREATE TABLE state_pages (id INTEGER PRIMARY KEY, job TEXT NOT NULL, partition INTEGER NOT NULL, bytes BLOB NOT NULL);
  CREATE INDEX state_pages_by_task ON state_pages (job, partition);
  PRAGMA user_version = ${FORMAT_VERSION};`;

/** The SQLite file of the embedded log, which several processes share. */
export class LogFile {
  readonly #path: string;
  readonly #database: Database.Database;
  readonly #clock: Clock;
  /** Made once, since making one takes longer than a short read. */
  readonly #transaction: Database.Transaction<(work: () => unknown) => unknown>;
  readonly #statements = new Map<string, Database.Statement>();

  private constructor(path: string, clock: Clock) {
    this.#path = path;
    this.#clock = clock;
    // SQLite's own waiting would block the event loop.
    this.#database = new Database(path, { timeout: 0 });
    this.#transaction = this.#database.transaction((work) => work());
  }

  static async open(folder: string, clock: Clock): Promise<LogFile> {
    mkdirSync(folder, { recursive: true });
    const file = new LogFile(join(folder, 'log.db'), clock);
    const database = file.#database;
    const version = (): unknown => database.pragma('user_version', { simple: true });
    await file.#whenFree(() => {
      database.exec(
        'PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL',
      );
      database.pragma(`journal_size_limit = ${64 * 2 ** 20}`);
    });
    if ((await file.read(version)) === 0) {
      await file.write(() => version() === 0 && database.exec(SCHEMA));
    }
    if ((await file.read(version)) !== FORMAT_VERSION) {
      file.close();
      throw newerFormat(file.#path);
    }
    return file;
  }

  sql<Result = unknown>(text: string): Database.Statement<unknown[], Result> {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#database.prepare(text);
      this.#statements.set(text, statement);
    }
    return statement as Database.Statement<unknown[], Result>;
  }

  /** Runs the work on one snapshot. */
  read<T>(work: () => T): Promise<T> {
    return this.#whenFree(() => this.#transaction.deferred(work) as T);
  }

  /** Runs the work in one durable transaction, once other writers let it. */
  write<T>(work: () => T): Promise<T> {
    return this.#whenFree(() => this.#transaction.immediate(work) as T);
  }

  close(): void {
    this.#database.close();
  }

  async #whenFree<T>(attempt: () => T): Promise<T> {
    for (;;) {
      if (!this.#database.open) throw new OutageError(`${this.#path} is closed.`);
      try {
        return attempt();
      } catch (error) {
        const code = codeOf(error) ?? '';
        if (!code.startsWith('SQLITE_')) throw error;
        if (!code.startsWith('SQLITE_BUSY')) {
          const Kind = /^SQLITE_(FULL|IOERR)/.test(code) ? OutageError : LakeweirError;
          throw new Kind(`${this.#path}: ${messageOf(error)}.`, { cause: error });
        }
      }
      await this.#clock.sleep(BUSY_RETRY_MS);
    }
  }
}
