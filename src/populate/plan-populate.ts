import { LakeweirError } from '../diagnostics/errors.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlString } from '../duckdb/sql-text.js';
import { firstOutOfOrder, repeatedHashes } from '../lake/row-sets.js';
import { StageGapError } from '../lake/stage-errors.js';
import type { StageView } from '../lake/stage-view.js';
import { bookmarked, type Change, mergedRows, type NewRows, tableRows } from './change.js';
import { keyColumnsOf, type LocalTable, rebuildAdvice } from './local-table.js';
import type { Layer } from './run-record.js';
import { storedTime } from './stored-text.js';

export interface PopulatePlanning {
  readonly table: LocalTable;
  readonly duckDb: DuckDb;
  readonly view: StageView;
  readonly top: Layer | undefined;
  readonly upTo?: number | undefined;
  readonly insertedAtMs: number;
}

async function lowestSeq(duckDb: DuckDb, select: string): Promise<number | undefined> {
  const [row] = await duckDb.rows(`SELECT min(_seq) AS seq FROM (${select})`);
  return row!.seq === null ? undefined : Number(row!.seq);
}

/** For a key of one column. It stops at the first row that is out of order. */
async function keyRises({ table, duckDb }: PopulatePlanning, select: string): Promise<boolean> {
  if (table.key.length !== 1) return false;
  const key = keyColumnsOf(table)[0]!.from;
  return (await duckDb.rows(firstOutOfOrder(select, [key]))).length === 0;
}

/** Hashes are compared several times faster than keys. Two that collide only cost the shortcut. */
async function keysDiffer({ table, duckDb }: PopulatePlanning, select: string): Promise<boolean> {
  if (table.key.length === 0) return true;
  const key = keyColumnsOf(table).map(({ from }) => from);
  return (await duckDb.rows(`${repeatedHashes(select, key)} LIMIT 1`)).length === 0;
}

async function plan(planning: PopulatePlanning): Promise<Change> {
  const { table, duckDb, top, insertedAtMs } = planning;
  const { stageId, seq: newestSeq } = planning.view.cursor;
  const { upTo = newestSeq } = planning;
  const priorSeq = top?.cursor.seq ?? 0;
  // This throws when the table's position is in another history, even if nothing seems new.
  if (top) await planning.view.checkBookmark(top.cursor);
  if (upTo > newestSeq) {
    throw new LakeweirError(
      `Local table ${table.name}: Stage ends at ${newestSeq}, before ${upTo}. Take upTo from "lakeweir status ${table.name}".`,
    );
  }
  if (upTo <= priorSeq) return { top: await bookmarked(planning.view, top) };

  const view = planning.view.at({ stageId, seq: upTo });
  const changes = await view.changesSince(top?.cursor);
  const layer = { insertedAtMs, belowMs: top?.insertedAtMs, cursor: await view.bookmark() };
  const stamp = storedTime(insertedAtMs);
  const newRows = (stageRows: string, merges: boolean, atMost: number): NewRows => {
    const insertedAt = `TIMESTAMPTZ ${sqlString(stamp)}`;
    const select = (merges ? mergedRows : tableRows)(table, stageRows, insertedAt);
    return { select, merges, stamp, atMost };
  };

  if (table.keep === 'history') {
    const { undoneAfterSeq } = changes;
    const { sql } = await changes.staged();
    const fromSeq = top
      ? (undoneAfterSeq ?? priorSeq)
      : ((await lowestSeq(duckDb, sql)) ?? upTo + 1) - 1;
    return {
      removal: undoneAfterSeq === undefined ? undefined : { column: '_seq', value: `${fromSeq}` },
      rows: { ...newRows(sql, false, upTo - Math.max(priorSeq, fromSeq)), isScan: true },
      top: { ...layer, fromSeq, replaced: false },
    };
  }

  const replaced = changes.replaced || !top;
  const newTop = { ...layer, fromSeq: priorSeq, replaced };
  const all = await (replaced ? view.heldRows() : changes.staged());
  // Where no key repeats, there is no need to search for each one's latest row.
  const inKeyOrder = await keyRises(planning, all.sql);
  const isScan = inKeyOrder || (await keysDiffer(planning, all.sql));
  const { sql } = isScan ? all : await (replaced ? view.currentRows() : changes.current());
  const merges = !replaced && table.key.length > 0;
  const atMost = replaced ? await all.count() : upTo - priorSeq;
  const rows = { ...newRows(sql, merges, atMost), inKeyOrder, isScan };
  return { removal: replaced ? 'all' : undefined, rows, top: newTop };
}

/** What brings a table up to date with its source. A gap is refused, never skipped. */
export async function planPopulate(planning: PopulatePlanning): Promise<Change> {
  try {
    return await plan(planning);
  } catch (error) {
    if (!(error instanceof StageGapError)) throw error;
    const { table, upTo } = planning;
    throw new LakeweirError(
      `Local table ${table.name} can't be populated without a gap. ${error.message}\n` +
        `${upTo === undefined ? 'Restore Stage from a backup' : 'Leave out upTo'}, or ${rebuildAdvice(table)}.`,
    );
  }
}
