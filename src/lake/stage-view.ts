import type { Commit, CommitLog, CommitMark } from './commit-log.js';
import type { DataFile } from './data-file.js';
import { latestRows, type RowSet, rowsOfFiles } from './row-sets.js';
import type { Snapshot } from './snapshot.js';
import { StageGapError } from './stage-errors.js';
import type { StageTable } from './stage-table.js';

/** How far a reader has got. `seq` 0 is the start of any Stage. */
export interface Cursor {
  readonly stageId: string;
  readonly seq: number;
  /**
   * The commit that used `seq`. A cursor that is stored must have it, as a restored Stage gives the
   * same numbers to other rows. Those that Lakeweir 0.1.0 stored have none.
   */
  readonly origin?: CommitMark | undefined;
}

/** Whether what a reader has had is still a part of this Stage's history. */
export async function isInHistory(
  log: CommitLog,
  head: Cursor,
  { stageId, seq, origin }: Cursor,
): Promise<boolean> {
  if (seq === 0) return true;
  return stageId === head.stageId && seq <= head.seq && (!origin || log.has(origin));
}

/** What happened between a cursor and a view. */
export interface Changes {
  /** An overwrite or a revert took rows away, so `current()` stands for everything. */
  readonly replaced: boolean;
  /** When set, a revert undid the rows that the reader has with a higher `_seq`. */
  readonly undoneAfterSeq: number | undefined;
  /**
   * Brings a copy of the current rows up to date. With `replaced`, it is all the current rows.
   * Otherwise it is each changed key's latest row, where `_deleted` means that the key goes.
   */
  current(): Promise<RowSet>;
  /**
   * Every row staged since the cursor and not reverted, overwritten ones and deletes included.
   * Throws a StageGapError when some were removed, unless there was no cursor.
   */
  staged(): Promise<RowSet>;
}

/** The breaks, newest first, that no later revert has undone. */
function standing(breaks: readonly Commit[]): Commit[] {
  let restoredSeq = Infinity;
  return breaks.filter((commit) => {
    if (commit.priorSeq >= restoredSeq) return false;
    restoredSeq = commit.restoredSeq ?? restoredSeq;
    return true;
  });
}

/** Stage as it was at one cursor. Later commits don't change it. */
export class StageView {
  readonly cursor: Cursor;
  /** The snapshot from which the view was taken. */
  readonly head: Snapshot;
  readonly #table: StageTable;

  constructor(table: StageTable, head: Snapshot, seq = head.seq) {
    this.#table = table;
    this.head = head;
    this.cursor = { stageId: head.stageId, seq };
  }

  /** Stage at an earlier cursor. Its rows throw a StageGapError unless it `isRestorable`. */
  at(cursor: Cursor): StageView {
    this.#check(cursor);
    return new StageView(this.#table, this.head, cursor.seq);
  }

  /** The view's cursor, fit to be stored. */
  async bookmark(): Promise<Cursor> {
    const origin = await this.#table.log.originOf(this.cursor.seq, this.head.version);
    return { ...this.cursor, origin };
  }

  /** Throws a StageGapError unless a stored cursor lies in the history that leads to this view. */
  async checkBookmark(cursor: Cursor): Promise<void> {
    this.#check(cursor);
    if (await isInHistory(this.#table.log, this.cursor, cursor)) return;
    throw new StageGapError(
      `Entity ${this.#table.shape.name}: Stage came back from an older backup, and has had other ` +
        `rows since than those that were read up to the position ${cursor.seq}.`,
    );
  }

  async isRestorable(): Promise<boolean> {
    return this.cursor.seq === 0 || (await this.#holder()) >= this.head.oldestKeptVersion;
  }

  /** The files with the view's rows. After a compaction the last may hold later rows too. */
  async files(): Promise<DataFile[]> {
    if (this.cursor.seq === 0) return [];
    const files = await this.#filesOf(await this.#holder());
    return files.filter((file) => file.firstSeq <= this.cursor.seq);
  }

  /** All that Stage holds: earlier rows of a key, and deletes, too. */
  async heldRows(): Promise<RowSet> {
    return this.#rows(await this.files(), 0);
  }

  /** Each key's latest row, unless that is a delete. */
  async currentRows(): Promise<RowSet> {
    return latestRows(this.#table, await this.heldRows(), false);
  }

  /** Without a cursor, the reader is new and starts with whatever is still kept. */
  async changesSince(cursor: Cursor | undefined): Promise<Changes> {
    if (cursor) this.#check(cursor);
    const afterSeq = cursor?.seq ?? 0;
    const unseen = await this.#table.breaksAfter(this.head, afterSeq);
    const breaks = standing(unseen.filter((commit) => commit.priorSeq < this.cursor.seq));
    const overwrites = breaks.filter((commit) => commit.kind === 'overwrite');
    const restoredSeq = breaks.findLast((commit) => commit.kind === 'revert')?.restoredSeq;
    const undoneAfterSeq = (restoredSeq ?? afterSeq) < afterSeq ? restoredSeq : undefined;
    const replaced = overwrites.length > 0 || undoneAfterSeq !== undefined;
    return {
      replaced,
      undoneAfterSeq,
      current: async () =>
        replaced
          ? this.currentRows()
          : latestRows(this.#table, await this.#rows(await this.files(), afterSeq), afterSeq > 0),
      staged: async () => {
        const files = [await this.files()];
        for (const { version, priorSeq } of overwrites) {
          if (priorSeq <= afterSeq || (!cursor && version <= this.head.oldestKeptVersion)) break;
          files.unshift(await this.#filesOf(version - 1));
        }
        return this.#rows(files.flat(), afterSeq);
      },
    };
  }

  /**
   * The newest version that still has all the view's rows. Appends and compactions lose none, nor
   * does a revert to a later point.
   */
  async #holder(): Promise<number> {
    const { seq } = this.cursor;
    let holder = this.head.version;
    let restoredSeq = Infinity;
    for (const commit of await this.#table.breaksAfter(this.head, seq)) {
      if (commit.priorSeq >= restoredSeq) continue;
      const keepsRows = commit.restoredSeq !== undefined && commit.restoredSeq >= seq;
      restoredSeq = keepsRows ? commit.restoredSeq : Infinity;
      if (!keepsRows) holder = commit.version - 1;
    }
    return holder;
  }

  async #filesOf(version: number): Promise<DataFile[]> {
    if (version < this.head.oldestKeptVersion) {
      throw new StageGapError(
        `Entity ${this.#table.shape.name}: the rows of Stage version ${version} were replaced, ` +
          'and their files were removed after the retention.',
      );
    }
    return [...(version === this.head.version ? this.head : await this.#table.at(version)).files];
  }

  #rows(files: readonly DataFile[], afterSeq: number): Promise<RowSet> {
    const range = { afterSeq, upToSeq: this.cursor.seq };
    return rowsOfFiles(this.#table, this.head.metaData, files, range);
  }

  #check({ stageId, seq }: Cursor): void {
    if (seq === 0 || (stageId === this.cursor.stageId && seq <= this.cursor.seq)) return;
    const fault =
      stageId === this.cursor.stageId
        ? `ends at _seq ${this.cursor.seq}, before the position ${seq}`
        : `was made anew since the position ${seq} was saved`;
    throw new StageGapError(`Entity ${this.#table.shape.name}: Stage ${fault}.`);
  }
}
