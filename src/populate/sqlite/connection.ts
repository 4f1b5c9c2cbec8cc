import { isAscii } from 'node:buffer';
import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'better-sqlite3';
import { MAX_PRECISION } from '../../columns/column-type.js';
import { codeOf } from '../../diagnostics/errors.js';
import type { Load, Parameter, TextRow } from '../target.js';
import { isScattered, LineInserter } from './line-inserter.js';

const BUSY_TIMEOUT_MS = 5000;
const UPSERT_CACHE_KIB = 256_000;
const ROWS_PER_PAGE = 2000;
const DECIMAL_BIAS = 10n ** BigInt(MAX_PRECISION);

const named = (parameters: readonly Parameter[]): object =>
  Object.fromEntries(parameters.map((value, index) => [index + 1, value]));

const asText = (row: unknown[]): TextRow =>
  row.map((value) => (value === null ? null : String(value)));

/** Text that sorts as a decimal does among those of its scale. */
const decimalOrder = (text: unknown): string | null =>
  typeof text === 'string'
    ? String(BigInt(text.replace('.', '')) + DECIMAL_BIAS).padStart(MAX_PRECISION + 1, '0')
    : null;

/** Every call here blocks, so it lives on a thread of its own. */
export class Connection {
  #database!: Database.Database;
  #inserter: LineInserter | undefined;
  #result: Iterator<unknown[]> | undefined;

  open(path: string, purpose: 'read' | 'write'): void {
    if (purpose === 'write') mkdirSync(dirname(path), { recursive: true });
    const file = purpose === 'write' || existsSync(path) ? path : ':memory:';
    this.#database = new Database(file, { timeout: BUSY_TIMEOUT_MS });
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
      if (!codeOf(error)?.startsWith('SQLITE_BUSY')) throw error;
      return false;
    } finally {
      this.#database.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }

  run(sql: string, parameters: readonly Parameter[]): number {
    return this.#database.prepare(sql).run(named(parameters)).changes;
  }

  rows(sql: string, parameters: readonly Parameter[]): TextRow[] {
    return this.#select(sql).all(named(parameters)).map(asText);
  }

  startResult(sql: string, parameters: readonly Parameter[]): void {
    this.#result = this.#select(sql).iterate(named(parameters));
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
    if (isScattered(load)) this.#database.pragma(`cache_size = -${UPSERT_CACHE_KIB}`);
    this.#inserter = new LineInserter(this.#database, load);
  }

  insert(lines: Uint8Array): number {
    // After some errors SQLite rolls back, and the lines that were already sent must not commit.
    if (!this.#database.inTransaction) throw new Error('The transaction has ended.');
    const bytes = Buffer.from(lines.buffer, lines.byteOffset, lines.length);
    // ASCII needs only a copy.
    return this.#inserter!.insert(bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8'));
  }

  close(): void {
    this.#result?.return?.();
    this.#database.close();
  }

  #select(sql: string): Database.Statement<[object], unknown[]> {
    return this.#database.prepare<[object], unknown[]>(sql).raw().safeIntegers();
  }
}
