import type { Database, Target } from './target.js';

/** Each library loads only when it is used. Reading creates no file. */
async function openTarget(database: Database, purpose: 'read' | 'write'): Promise<Target> {
  return database.kind === 'postgres'
    ? (await import('./postgres/postgres-target.js')).PostgresTarget.open(database.url.reveal())
    : (await import('./sqlite/sqlite-target.js')).SqliteTarget.open(database.path, purpose);
}

/** Runs one piece of work on a connection of its own, so that a dropped one is never used again. */
export async function withTarget<Result>(
  database: Database,
  purpose: 'read' | 'write',
  work: (target: Target) => Promise<Result>,
): Promise<Result> {
  const target = await openTarget(database, purpose);
  try {
    return await work(target);
  } finally {
    await target.close();
  }
}
