import { CommitLog } from '../lake/commit-log.js';
import { type Cursor, isInHistory } from '../lake/stage-view.js';
import { planPopulate } from './plan-populate.js';
import type { Origin, Run } from './run-record.js';
import type { Site } from './site.js';
import { type RunOptions, TableRun } from './table-run.js';
import type { StoredTable } from './table-store.js';

export interface PopulateRequest extends Omit<Origin, 'operation'> {
  /** A position in Stage, from a status. By default, its end. */
  readonly upTo?: number | undefined;
  readonly rebuild?: boolean | undefined;
  /** For a trigger: there is no run if the table has got this far. */
  readonly unlessAt?: Cursor | undefined;
}

/** Copies what is new. Undefined when a trigger asks and is paused, or has nothing to do. */
export function populate(
  site: Site,
  { id, requestedBy, upTo, rebuild, unlessAt }: PopulateRequest,
  options: RunOptions = {},
): Promise<Run | undefined> {
  const isNeedless = async (stored: StoredTable | undefined): Promise<boolean> => {
    if (requestedBy !== 'trigger' || !stored) return false;
    if (stored.lastRun.paused) return true;
    const cursor = stored.lastRun.top?.cursor;
    if (!unlessAt || cursor?.stageId !== unlessAt.stageId || cursor.seq < unlessAt.seq)
      return false;
    // A table that only seems to have arrived is run, so that its refusal is heard.
    const log = new CommitLog(site.storage);
    const head = await log.newest();
    return head !== undefined && isInHistory(log, head, cursor);
  };
  return new TableRun(
    site,
    {
      origin: { operation: 'populate', id, requestedBy },
      rebuilds: rebuild,
      isNeedless,
      plan: async ({ stored, view, duckDb, startedAtMs: insertedAtMs }) => {
        const top = stored?.lastRun.top;
        const planning = { table: site.table, duckDb, view, top, upTo, insertedAtMs };
        return { ...(await planPopulate(planning)), paused: false };
      },
    },
    options,
  ).execute();
}
