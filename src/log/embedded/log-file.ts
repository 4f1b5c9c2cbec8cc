import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { LakeweirError, messageOf, newerFormat, OutageError } from '../../diagnostics/errors.js';
import { SqliteFile, sqliteFault } from '../../sqlite/sqlite-file.js';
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
  /** For the work that `read` and `write` run. */
  readonly sql: SqliteFile;
  readonly #path: string;
  readonly #clock: Clock;

  private constructor(path: string, clock: Clock) {
    this.#path = path;
    this.#clock = clock;
    // SQLite's own waiting would block the event loop.
    this.sql = new SqliteFile(path, { timeout: 0 });
  }

  static async open(folder: string, clock: Clock): Promise<LogFile> {
    mkdirSync(folder, { recursive: true });
    const file = new LogFile(join(folder, 'log.db'), clock);
    const database = file.sql;
    const version = (): unknown => database.column('PRAGMA user_version')[0];
    await file.#whenFree(() => {
      database.exec(
        'PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL',
      );
      database.exec(`PRAGMA journal_size_limit = ${64 * 2 ** 20}`);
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

  /** Runs the work on one snapshot. */
  read<T>(work: () => T): Promise<T> {
    return this.#whenFree(() => this.sql.transact('DEFERRED', work));
  }

  /** Runs the work in one durable transaction, once other writers let it. */
  write<T>(work: () => T): Promise<T> {
    return this.#whenFree(() => this.sql.transact('IMMEDIATE', work));
  }

  close(): void {
    this.sql.close();
  }

  async #whenFree<T>(attempt: () => T): Promise<T> {
    for (;;) {
      if (!this.sql.isOpen) throw new OutageError(`${this.#path} is closed.`);
      try {
        return attempt();
      } catch (error) {
        const fault = sqliteFault(error);
        if (!fault) throw error;
        if (fault !== 'busy') {
          const Kind = fault === 'full' || fault === 'io' ? OutageError : LakeweirError;
          throw new Kind(`${this.#path}: ${messageOf(error)}.`, { cause: error });
        }
      }
      await this.#clock.sleep(BUSY_RETRY_MS);
    }
  }
}
