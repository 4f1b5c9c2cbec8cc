import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { codeOf } from '../diagnostics/errors.js';

/**
 * Takes a named lock in a folder and returns how to release it; undefined if another holder has it.
 * The lock is an open SQLite transaction, which the system ends however the process dies.
 */
export function tryLock(folder: string, name: string): (() => void) | undefined {
  mkdirSync(folder, { recursive: true });
  const lock = new Database(join(folder, encodeURIComponent(name)), { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
    return () => lock.close();
  } catch (error) {
    lock.close();
    if (codeOf(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
}
