import { CommitLog } from '../lake/commit-log.js';
import { RunFolder } from '../populate/run-folder.js';
import { lastInsertedAt } from '../populate/run-record.js';
import { withStore } from '../populate/site.js';
import { siteOf } from './local-table-sites.js';
import type { RunsReport } from './reports.js';
import type { Workspace } from './workspace.js';

/** A local table's latest runs, newest first. Unlike its status, this reads no row of Stage. */
export async function localTableRuns(
  workspace: Workspace,
  name: string,
  limit: number,
): Promise<RunsReport> {
  const site = siteOf(workspace, name);
  const live = (await RunFolder.findAll(site.folder)).filter(({ isAlive }) => isAlive);
  const { stored, runs } = await withStore(site, 'read', async (store) => ({
    stored: await store.table(),
    runs: await store.latestRuns(limit),
  }));
  const { top, paused = false, id } = stored?.lastRun ?? {};
  const head = await new CommitLog(site.storage).newest();
  return {
    lastInsertedAt: lastInsertedAt(top),
    running: live.find(({ running }) => running.id !== id)?.running ?? null,
    paused,
    behind: Math.max((head?.seq ?? 0) - (top?.cursor.seq ?? 0), 0),
    runs: runs.map(
      ({ id, operation, requestedBy, startedAtMs, committedAtMs, inserted, removed }) => ({
        ...{ id, operation, requestedBy, inserted, removed },
        committedAt: new Date(committedAtMs).toISOString(),
        durationMs: committedAtMs - startedAtMs,
      }),
    ),
  };
}
