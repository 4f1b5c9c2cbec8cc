import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { codeOf, LakeweirError } from '../../diagnostics/errors.js';

/**
 * Keeps other processes from a job, and returns how to release it. The lock is an open SQLite
 * transaction, which the system ends however the process dies.
 */
export function lockJob(folder: string, job: string): () => void {
  mkdirSync(join(folder, 'locks'), { recursive: true });
  const lock = new Database(join(folder, 'locks', encodeURIComponent(job)), { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
  } catch (error) {
    lock.close();
    if (codeOf(error) !== 'SQLITE_BUSY') throw error;
    throw new LakeweirError(
      `Another worker is already running ${job} on ${folder}. Stop it first, or use Kafka to run several.`,
    );
  }
  return () => lock.close();
}
