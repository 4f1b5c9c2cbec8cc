import { LakeweirError, messageOf, UsageError } from '../diagnostics/errors.js';
import type { StageView } from '../lake/stage-view.js';
import { formatInstant, parseInstant } from '../time/iso-time.js';
import { countRows } from './change.js';
import { checkUnchanged } from './local-table.js';
import { type ClearChange, planClear } from './plan-clear.js';
import { lastInsertedAt, type Origin, type Run } from './run-record.js';
import { type Site, withSource, withStore } from './site.js';
import { type Planning, type RunOptions, type RunPlan, TableRun } from './table-run.js';
import type { TableStore } from './table-store.js';
import { countRemoval } from './table-writer.js';

export interface ClearRequest extends Omit<Origin, 'operation'> {
  /** An ISO 8601 instant with an offset. */
  readonly after: string;
  /** From a preview. The clear is refused if the table has changed since. */
  readonly version?: number | undefined;
}

/** What a clear would do. */
export interface ClearPreview {
  readonly localTable: string;
  readonly after: string;
  readonly undoneRuns: number;
  readonly removed: number;
  readonly restored: number;
  /** What it would be afterwards. */
  readonly lastInsertedAt: string;
  /** Changes whenever the table's rows do. */
  readonly version: number;
}

/** A time without an offset is refused: a guess that is hours off would undo the wrong runs. */
function parseAfter(text: string): bigint {
  try {
    return parseInstant(text);
  } catch (error) {
    throw new UsageError(
      `${messageOf(error)}.\nNothing was changed. Write the time as YYYY-MM-DDThh:mm:00.000Z, or with an offset such as +01:00 in place of Z.`,
    );
  }
}

async function plan(
  { table }: Site,
  store: TableStore,
  view: StageView,
  afterMicros: bigint,
): Promise<ClearChange> {
  return planClear({ table, view, runs: await store.runsAfter(0), afterMicros });
}

export function previewClear(site: Site, after: string): Promise<ClearPreview> {
  const afterMicros = parseAfter(after);
  const { name } = site.table;
  return withStore(site, 'read', async (store) => {
    const stored = await store.table();
    if (stored) checkUnchanged(stored.definition, site.table);
    return withSource(site, async (view, duckDb) => {
      const change = stored && (await plan(site, store, view, afterMicros));
      return {
        localTable: name,
        after: formatInstant(afterMicros),
        undoneRuns: change?.undoneRuns ?? 0,
        removed: await countRemoval(store.target, name, change?.removal),
        restored: await countRows(duckDb, change?.rows),
        lastInsertedAt: lastInsertedAt(change?.top),
        version: stored?.lastRun.top?.insertedAtMs ?? 0,
      };
    });
  });
}

/** Takes the table back to what it was at a time. If that changes it, its trigger pauses. */
export async function clear(
  site: Site,
  request: ClearRequest,
  options: RunOptions = {},
): Promise<Run> {
  const { id, requestedBy, version } = request;
  const afterMicros = parseAfter(request.after);
  const after = formatInstant(afterMicros);
  const planRun = async ({ store, stored, view }: Planning): Promise<RunPlan> => {
    const { top, paused = false } = stored?.lastRun ?? {};
    if (version !== undefined && version !== (top?.insertedAtMs ?? 0)) {
      throw new LakeweirError(
        `Local table ${site.table.name} has changed since the counts were shown, so nothing was cleared. Ask again.`,
      );
    }
    const change = stored ? await plan(site, store, view, afterMicros) : { top };
    return { ...change, after, paused: paused || change.top?.insertedAtMs !== top?.insertedAtMs };
  };
  const origin = { operation: 'clear', id, requestedBy } as const;
  return (await new TableRun(site, { origin, plan: planRun }, options).execute())!;
}
