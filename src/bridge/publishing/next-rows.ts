import { sqlName } from '../../duckdb/sql-text.js';
import type { Commit, CommitLog } from '../../lake/commit-log.js';
import { sameValues } from '../../lake/row-sets.js';
import type { Snapshot } from '../../lake/snapshot.js';
import type { StageShape } from '../../lake/stage-shape.js';
import type { StageView } from '../../lake/stage-view.js';
import { type Milestone, milestoneOf } from './published-state.js';

/** The rows to publish between one milestone and the next. */
export interface Stretch {
  readonly end: Milestone;
  /** A SELECT of staged rows, in no promised order. */
  readonly sql: string;
}

/** A long run of appends is taken in parts, so that sorting it takes bounded room. */
const MAX_APPENDED_ROWS = 1_000_000;

async function revertsAfter(log: CommitLog, head: Snapshot, version: number): Promise<Commit[]> {
  const reverts: Commit[] = [];
  for (let link = head.lastBreak; link && link.version > version;) {
    const commit = await log.get(link.version);
    if (commit.kind === 'revert') reverts.push(commit);
    link = commit.priorBreak;
  }
  return reverts;
}

/**
 * The commit up to which the next rows go: a run of appends, or one batch that follows an overwrite
 * or a revert. So what is published doesn't depend on how far the worker is behind.
 */
async function nextEnd(
  log: CommitLog,
  head: Snapshot,
  base: Milestone,
): Promise<Commit | undefined> {
  const reverts = await revertsAfter(log, head, base.commit);
  const isUndone = (seq: number): boolean =>
    reverts.some((revert) => seq > revert.restoredSeq! && seq <= revert.seq);
  let end: Commit | undefined;
  for await (const commit of log.from(base.commit + 1, head.version)) {
    if (commit.seq === commit.priorSeq || isUndone(commit.seq)) continue;
    if (commit.kind === 'overwrite' || isUndone(base.seq)) return end ?? commit;
    end = commit;
    if (end.seq - base.seq >= MAX_APPENDED_ROWS) break;
  }
  return end;
}

/** Rows are compared by value. Without a key they count as a multiset, whose later copies are the new ones. */
function rowsLacking({ columns, key }: StageShape, rows: string, known: string): string {
  const names = columns.map(({ name }) => name);
  const numbered = (select: string): string =>
    key.length > 0
      ? select
      : `SELECT *, row_number() OVER (PARTITION BY ${names.map(sqlName).join(', ')} ORDER BY _seq) AS _copy
         FROM (${select})`;
  const compared = key.length > 0 ? names : [...names, '_copy'];
  return `SELECT _new.* FROM (${numbered(rows)}) _new
    ANTI JOIN (${numbered(known)}) _old ON ${sameValues('_new', '_old', compared)}`;
}

/** For a reader that comes after replaced files were removed: Stage as it was just after that. */
async function oldestKept(log: CommitLog, view: StageView): Promise<Stretch> {
  const { stageId, oldestKeptVersion: commit } = view.head;
  const reverts = await revertsAfter(log, view.head, commit);
  const seq = Math.min((await log.get(commit)).seq, ...reverts.map((each) => each.restoredSeq!));
  const end = { stageId, seq, commit };
  return { end, sql: (await view.at(end).heldRows()).sql };
}

/** Undefined when nothing that still stands was staged since the base. May throw a StageGapError. */
export async function nextStretch(
  shape: StageShape,
  log: CommitLog,
  view: StageView,
  base: Milestone,
): Promise<Stretch | undefined> {
  const before = view.at(base);
  if (base.commit < 0 && view.head.oldestKeptVersion > 0) return oldestKept(log, view);
  const last = await nextEnd(log, view.head, base);
  if (!last) return undefined;
  const end = milestoneOf(last);
  const changes = await view.at(end).changesSince(base);
  if (!changes.replaced) return { end, sql: (await changes.staged()).sql };
  const [current, known] = [await changes.current(), await before.currentRows()];
  return { end, sql: rowsLacking(shape, current.sql, known.sql) };
}
