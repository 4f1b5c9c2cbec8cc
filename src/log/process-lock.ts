import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SqliteFile, sqliteFault } from '../sqlite/sqlite-file.js';

/**
 * Takes a named lock in a folder and returns how to release it; undefined if another holder has it.
 * The lock is an open SQLite transaction, which the system ends however the process dies.
 */
export function tryLock(folder: string, name: string): (() => void) | undefined {
  mkdirSync(folder, { recursive: true });
  const lock = new SqliteFile(join(folder, encodeURIComponent(name)));
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
    return () => lock.close();
  } catch (error) {
    lock.close();
    if (sqliteFault(error) === 'busy') return undefined;
    throw error;
  }
}
