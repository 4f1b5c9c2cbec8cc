import { LakeweirError } from '../diagnostics/errors.js';
import { sqlName } from '../duckdb/sql-text.js';
import { sameValues } from '../lake/row-sets.js';
import { StageGapError } from '../lake/stage-errors.js';
import type { StageView } from '../lake/stage-view.js';
import { bookmarked, type Change, type NewRows, tableRows } from './change.js';
import { keyColumnsOf, type LocalTable } from './local-table.js';
import type { Layer, Run } from './run-record.js';
import { storedTime } from './stored-text.js';

export interface ClearPlanning {
  readonly table: LocalTable;
  readonly view: StageView;
  /** All of the table's, oldest first. */
  readonly runs: readonly Run[];
  readonly afterMicros: bigint;
}

export interface ClearChange extends Change {
  readonly undoneRuns: number;
}

/** The layers under a run's top one, and that one, oldest first. */
function layersOf(runs: readonly Run[], top: Layer | undefined): Layer[] {
  const byTime = new Map(runs.map((run) => [run.top?.insertedAtMs, run.top]));
  const layers: Layer[] = [];
  for (let layer = top; layer; layer = byTime.get(layer.belowMs)) layers.push(layer);
  return layers.reverse();
}

/** Each row comes back with the `_inserted_at` of the first of the layers that had reached it. */
function restoredRows(table: LocalTable, stageRows: string, layers: readonly Layer[]): NewRows {
  const list = (numbers: number[]): string => `unnest(string_split('${numbers}', ','))::BIGINT`;
  const stamped = `SELECT _row.*, _layer._micros FROM (${stageRows}) _row ASOF JOIN (
      SELECT ${list(layers.map((layer) => layer.cursor.seq))} AS _last,
             ${list(layers.map((layer) => layer.insertedAtMs))} * 1000 AS _micros
    ) _layer ON _row._seq <= _layer._last`;
  const select = tableRows(table, stamped, 'make_timestamptz(_micros)');
  return { select, merges: false, atMost: layers.at(-1)!.cursor.seq };
}

/** The layers that a table has, and those that it should have, after the ones that they share. */
interface Fork {
  readonly wanted: readonly Layer[];
  readonly shared: Layer | undefined;
  readonly undone: readonly Layer[];
  /** An earlier clear took these off, and is itself undone. */
  readonly redone: readonly Layer[];
}

async function clearHistory({ table, view }: ClearPlanning, fork: Fork): Promise<Change> {
  const { wanted, shared, undone, redone } = fork;
  const top = wanted.at(-1);
  const at = (seq: number): StageView['cursor'] => ({ stageId: view.cursor.stageId, seq });
  // The next populate must be able to load again whatever goes.
  if (undone.length > 0) {
    await (await view.changesSince(top?.cursor ?? at(undone[0]!.fromSeq))).staged();
  }
  const keptSeq = [...undone, ...redone].reduce(
    (seq, layer) => Math.min(seq, layer.fromSeq),
    Infinity,
  );
  const removal = shared ? ({ column: '_seq', value: `${keptSeq}` } as const) : 'all';
  if (!top || keptSeq >= top.cursor.seq) return { removal, top };
  const changes = await view.at(top.cursor).changesSince(at(Math.max(keptSeq, wanted[0]!.fromSeq)));
  return { removal, rows: restoredRows(table, (await changes.staged()).sql, wanted), top };
}

async function clearCurrent({ table, view }: ClearPlanning, fork: Fork): Promise<Change> {
  const { wanted, undone, redone } = fork;
  const top = wanted.at(-1);
  if (!top) return { removal: 'all', top };
  const writers = wanted.slice(wanted.findLastIndex((layer) => layer.replaced));
  if (redone.length > 0 || undone.some((layer) => layer.replaced)) {
    const { sql } = await view.at(top.cursor).currentRows();
    return { removal: 'all', rows: restoredRows(table, sql, writers), top };
  }

  const removal = { column: '_inserted_at', value: storedTime(top.insertedAtMs) } as const;
  if (table.key.length === 0) return { removal, top };
  const changes = await view.at(undone.at(-1)!.cursor).changesSince(top.cursor);
  const key = keyColumnsOf(table).map((column) => column.from);
  const held = await view.at(top.cursor).heldRows();
  // Only the changed keys are searched for their latest row, however many others there are.
  const displaced = `SELECT _then.* FROM (${held.sql}) _then
    SEMI JOIN (${(await changes.current()).sql}) _changed ON ${sameValues('_then', '_changed', key)}
    QUALIFY _then._seq = max(_then._seq) OVER (PARTITION BY ${key.map((name) => `_then.${sqlName(name)}`)})
      AND NOT _then._deleted`;
  return { removal, rows: restoredRows(table, displaced, writers), top };
}

/** The change that brings back the table as it was after a number of its runs, or why none can. */
async function planReturn(planning: ClearPlanning, runCount: number): Promise<Change | string> {
  const { table, view, runs } = planning;
  const [then, now] = [runs[runCount - 1], runs.at(-1)];
  if (then?.top && then.mark !== now?.mark) return 'The table was rebuilt since.';
  const [wanted, held] = [layersOf(runs, then?.top), layersOf(runs, now?.top)];
  const sharedCount = wanted.filter(
    (layer, depth) => layer.insertedAtMs === held[depth]?.insertedAtMs,
  ).length;
  const [undone, redone] = [held.slice(sharedCount), wanted.slice(sharedCount)];
  if (undone.length + redone.length === 0) return { top: now?.top };
  const fork = { wanted, shared: wanted[sharedCount - 1], undone, redone };
  try {
    for (const top of [now?.top, then?.top]) if (top) await view.checkBookmark(top.cursor);
    const change = await (table.keep === 'history' ? clearHistory : clearCurrent)(planning, fork);
    return { ...change, top: await bookmarked(view, change.top) };
  } catch (error) {
    if (!(error instanceof StageGapError)) throw error;
    return error.message;
  }
}

/** Stage gives up its oldest rows first, so the runs that can be returned to are the last ones. */
async function earliestReturn(planning: ClearPlanning, failedCount: number): Promise<Run> {
  const later = planning.runs
    .map((run, index) => ({ run, count: index + 1 }))
    .slice(failedCount)
    .filter(({ run, count }) => run.operation === 'populate' || count === planning.runs.length);
  let [low, high] = [0, later.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (typeof (await planReturn(planning, later[middle]!.count)) === 'string') low = middle + 1;
    else high = middle;
  }
  return later[high]!.run;
}

/** What takes a table back to a time. A time that is a run's `_inserted_at` names that run. */
export async function planClear(planning: ClearPlanning): Promise<ClearChange> {
  const { table, runs, afterMicros } = planning;
  const micros = (timeMs: number): bigint => BigInt(timeMs) * 1000n;
  const stands = (run: Run): boolean =>
    micros(run.committedAtMs) <= afterMicros || micros(run.startedAtMs) === afterMicros;
  const runCount = runs.findLastIndex(stands) + 1;
  const change = await planReturn(planning, runCount);
  if (typeof change !== 'string') return { ...change, undoneRuns: runs.length - runCount };
  const earliest = new Date((await earliestReturn(planning, runCount)).committedAtMs);
  throw new LakeweirError(
    `Local table ${table.name} can't be taken back to that time. ${change}\n` +
      `Nothing was changed. The earliest time that works is ${earliest.toISOString()}.`,
  );
}
