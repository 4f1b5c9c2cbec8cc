import type { Cursor } from '../lake/stage-view.js';
import { countRows } from './change.js';
import { checkUnchanged } from './local-table.js';
import { planPopulate } from './plan-populate.js';
import { RunFolder, type Running } from './run-folder.js';
import { lastInsertedAt } from './run-record.js';
import { type Site, withSource, withStore } from './site.js';

export interface LocalTableStatus {
  readonly localTable: string;
  readonly source: string;
  readonly lastInsertedAt: string;
  /** How many rows a populate would insert now. */
  readonly newRecords: number;
  /** The position in Stage up to which they were counted. */
  readonly upTo: number;
  readonly running: Running | null;
  /** A clear has stopped the trigger until the next manual populate. */
  readonly paused: boolean;
}

/** It changes nothing and never waits for a run. It rejects where a populate would be refused. */
export async function statusOf(site: Site): Promise<LocalTableStatus> {
  const { table } = site;
  const live = (await RunFolder.findAll(site.folder)).filter(({ isAlive }) => isAlive);
  const stored = await withStore(site, 'read', (store) => store.table());
  if (stored) checkUnchanged(stored.definition, table);
  const { top, paused = false, id } = stored?.lastRun ?? {};
  return withSource(site, async (view, duckDb) => {
    const { rows } = await planPopulate({ table, duckDb, view, top, insertedAtMs: 0 });
    return {
      localTable: table.name,
      source: table.source,
      lastInsertedAt: lastInsertedAt(top),
      newRecords: await countRows(duckDb, rows),
      upTo: view.cursor.seq,
      running: live.find(({ running }) => running.id !== id)?.running ?? null,
      paused,
    };
  });
}

/** How far the table has read its source. */
export async function cursorOf(site: Site): Promise<Cursor> {
  const stored = await withStore(site, 'read', (store) => store.table());
  return stored?.lastRun.top?.cursor ?? { stageId: '', seq: 0 };
}
