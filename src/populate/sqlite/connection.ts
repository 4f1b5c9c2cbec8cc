import { isAscii } from 'node:buffer';
import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { MAX_PRECISION } from '../../columns/column-type.js';
import { asBuffer, SqliteFile, sqliteFault } from '../../sqlite/sqlite-file.js';
import type { Load, Parameter, TextRow } from '../target.js';
import { isScattered, LineInserter } from './line-inserter.js';

const BUSY_TIMEOUT_MS = 5000;
const UPSERT_CACHE_KIB = 256_000;
const ROWS_PER_PAGE = 2000;
const DECIMAL_BIAS = 10n ** BigInt(MAX_PRECISION);

const named = (parameters: readonly Parameter[]): Record<string, Parameter> =>
  Object.fromEntries(parameters.map((value, index) => [index + 1, value]));

const asText = (row: object): TextRow =>
  (row as unknown[]).map((value) => (value === null ? null : String(value)));

/** Text that sorts as a decimal does among those of its scale. */
const decimalOrder = (text: unknown): string | null =>
  typeof text === 'string'
    ? String(BigInt(text.replace('.', '')) + DECIMAL_BIAS).padStart(MAX_PRECISION + 1, '0')
    : null;

/** Every call here blocks, so it lives on a thread of its own. */
export class Connection {
  #database!: SqliteFile;
  #inserter: LineInserter | undefined;
  #result: Iterator<object> | undefined;

  open(path: string, purpose: 'read' | 'write'): void {
    if (purpose === 'write') mkdirSync(dirname(path), { recursive: true });
    const file = purpose === 'write' || existsSync(path) ? path : ':memory:';
    this.#database = new SqliteFile(file, {
      timeout: BUSY_TIMEOUT_MS,
      allowUnknownNamedParameters: true,
      // Even a write gives back a row id, which may be a key of 64 bits.
      readBigInts: true,
      returnArrays: true,
    });
    this.#database.function('decimal_order', { deterministic: true }, decimalOrder);
    this.#database.exec('PRAGMA threads = 2; PRAGMA cache_size = -32000');
  }

  /** SQLite has one lock for a whole file. With WAL, readers never wait for it. */
  tryBegin(): boolean {
    try {
      this.#database.exec(
        `PRAGMA busy_timeout = 50; PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;
         PRAGMA synchronous = FULL; PRAGMA journal_size_limit = ${64 * 2 ** 20}; BEGIN IMMEDIATE`,
      );
      return true;
    } catch (error) {
      if (sqliteFault(error) !== 'busy') throw error;
      return false;
    } finally {
      this.#database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }

  run(sql: string, parameters: readonly Parameter[]): number {
    return Number(this.#database.prepare(sql).run(named(parameters)).changes);
  }

  rows(sql: string, parameters: readonly Parameter[]): TextRow[] {
    return this.#database.prepare(sql).all(named(parameters)).map(asText);
  }

  startResult(sql: string, parameters: readonly Parameter[]): void {
    this.#result = this.#database.prepare(sql).iterate(named(parameters));
  }

  /** Empty at the end. */
  nextPage(): TextRow[] {
    const page: TextRow[] = [];
    while (page.length < ROWS_PER_PAGE) {
      const { done, value } = this.#result!.next();
      if (done) break;
      page.push(asText(value));
    }
    return page;
  }

  startLoad(load: Omit<Load, 'lines'>): void {
    // Such rows each need another page of the key's index, so that should stay in memory.
    if (isScattered(load)) this.#database.exec(`PRAGMA cache_size = -${UPSERT_CACHE_KIB}`);
    this.#inserter = new LineInserter(this.#database, load);
  }

  insert(lines: Uint8Array): number {
    // After some errors SQLite rolls back, and the lines that were already sent must not commit.
    if (!this.#database.isTransaction) throw new Error('The transaction has ended.');
    const bytes = asBuffer(lines);
    // ASCII needs only a copy.
    return this.#inserter!.insert(bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8'));
  }

  close(): void {
    this.#result?.return?.();
    this.#database.close();
  }
}
