import type { Cursor } from '../lake/stage-view.js';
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
  const isNeedless = (stored: StoredTable | undefined): boolean => {
    if (requestedBy !== 'trigger' || !stored) return false;
    const cursor = stored.lastRun.top?.cursor;
    const hasArrived =
      unlessAt && cursor?.stageId === unlessAt.stageId && cursor.seq >= unlessAt.seq;
    return stored.lastRun.paused || hasArrived === true;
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
