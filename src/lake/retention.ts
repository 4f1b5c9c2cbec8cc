import type { Commit } from './commit-log.js';
import { versionOfDataPath } from './data-file.js';
import type { Snapshot } from './snapshot.js';
import type { StageTable } from './stage-table.js';
import { StageTransaction } from './stage-transaction.js';
import { type Cursor, isInHistory } from './stage-view.js';

export interface Retention {
  readonly retentionMs: number;
  /** Where every reader in the topology stands. One that has read nothing is at `seq` 0. */
  readonly readers: readonly Cursor[];
}

/** A crash's leftovers that are older than this many commits go with the retention instead. */
const RECENT_COMMITS = 20;

const addedPaths = (commit: Commit): string[] =>
  commit.actions.flatMap(({ add }) => (add ? [add.path] : []));

/** The newest version whose commit removed files that may go now. */
export async function newOldestVersion(
  table: StageTable,
  head: Snapshot,
  { retentionMs, readers }: Retention,
): Promise<number> {
  let readSeq = Infinity;
  for (const reader of readers) {
    readSeq = Math.min(readSeq, (await isInHistory(table.log, head, reader)) ? reader.seq : 0);
  }
  let oldest = head.oldestKeptVersion;
  for await (const commit of table.log.from(oldest + 1, head.version)) {
    if (commit.timeMs + retentionMs > table.clock.now()) break;
    if (!commit.actions.some((action) => action.remove)) continue;
    // A compaction keeps its rows, so it waits for no reader.
    if (commit.kind !== 'compact' && readSeq < commit.seq) break;
    oldest = commit.version;
  }
  return oldest;
}

/** The files that the oldest kept version has, and those that a revert has brought back since. */
async function oldPathsInUse(table: StageTable, head: Snapshot): Promise<Set<string>> {
  const oldest = await table.at(head.oldestKeptVersion);
  const breaks = await table.breaksAfter(head, oldest.seq);
  return new Set([...oldest.files.map((file) => file.path), ...breaks.flatMap(addedPaths)]);
}

/** Removes files that no kept version has. A crash midway only leaves some for the next call. */
export async function removeUnusedFiles(table: StageTable, head: Snapshot): Promise<number> {
  const live = new Set(head.files.map((file) => file.path));
  let oldInUse: Set<string> | undefined;
  let removed = 0;
  for (const path of await table.storage.list()) {
    const version = versionOfDataPath(path);
    // A file for a later version may be about to be committed.
    if (version === undefined || version > head.version || live.has(path)) continue;
    if (version <= head.oldestKeptVersion) {
      oldInUse ??= await oldPathsInUse(table, head);
      if (oldInUse.has(path)) continue;
    } else if (
      version <= head.version - RECENT_COMMITS ||
      addedPaths(await table.log.get(version)).includes(path)
    ) {
      continue;
    }
    await table.storage.remove(path);
    removed++;
  }
  return removed;
}

/** Gives up old versions in a commit before any file goes, so that a revert can't race with it. */
export async function giveUpOldVersions(
  table: StageTable,
  head: Snapshot,
  retention: Retention,
): Promise<Snapshot> {
  const oldestKeptVersion = await newOldestVersion(table, head, retention);
  if (oldestKeptVersion === head.oldestKeptVersion) return head;
  return new StageTransaction(table, head).commit({ kind: 'sweep', oldestKeptVersion });
}
