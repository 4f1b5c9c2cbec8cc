import type { CommitLog } from './commit-log.js';
import { filesToCompact } from './compaction.js';
import type { DataFile } from './data-file.js';
import {
  giveUpOldVersions,
  newOldestVersion,
  type Retention,
  removeUnusedFiles,
} from './retention.js';
import { rowsOfFiles } from './row-sets.js';
import type { Snapshot } from './snapshot.js';
import { type StageOptions, StageTable } from './stage-table.js';
import { StageTransaction } from './stage-transaction.js';
import { StageView } from './stage-view.js';

/** One entity's staged rows. Any number of processes may read and write. Calls must not overlap. */
export class Stage {
  readonly log: CommitLog;
  readonly #table: StageTable;

  constructor(options: StageOptions) {
    this.#table = new StageTable(options);
    this.log = this.#table.log;
  }

  /** Stage as it is now. Throws when the entity has changed in a way that Stage can't follow. */
  async view(): Promise<StageView> {
    return new StageView(this.#table, await this.#table.latest());
  }

  /** Runs `work`, which commits or doesn't, and removes whatever it leaves uncommitted. */
  async transact<Result>(
    base: Snapshot,
    work: (transaction: StageTransaction) => Promise<Result>,
  ): Promise<Result> {
    const transaction = new StageTransaction(this.#table, base);
    try {
      return await work(transaction);
    } finally {
      await transaction.discard();
    }
  }

  /** Commits the rows of an earlier view as Stage's, with their `_seq`. */
  async revert(earlier: StageView, journal: readonly unknown[]): Promise<Snapshot> {
    const { head, cursor } = earlier;
    const files = await earlier.files();
    const whole = files.filter((file) => file.lastSeq <= cursor.seq);
    const without = (some: readonly DataFile[], others: readonly DataFile[]): DataFile[] => {
      const paths = new Set(others.map((file) => file.path));
      return some.filter((file) => !paths.has(file.path));
    };
    return this.transact(head, async (transaction) => {
      const range = { afterSeq: 0, upToSeq: cursor.seq };
      const cut = await rowsOfFiles(this.#table, head.metaData, without(files, whole), range);
      await transaction.rewrite(cut.sql);
      return transaction.commit({
        kind: 'revert',
        restoredSeq: cursor.seq,
        removed: without(head.files, whole),
        restored: without(whole, head.files),
        journal,
      });
    });
  }

  /** Merges small files where that pays, and resolves how many. No reader sees a change. */
  async compact(): Promise<number> {
    let merged = 0;
    for (;;) {
      const head = await this.#table.latest();
      const removed = filesToCompact(head.files);
      if (removed.length === 0) return merged;
      await this.transact(head, async (transaction) => {
        await transaction.rewrite((await rowsOfFiles(this.#table, head.metaData, removed)).sql);
        await transaction.commit({ kind: 'compact', removed });
      });
      merged += removed.length;
    }
  }

  /** Whether a sweep could give up a version. If not, the readers' cursors needn't be fetched. */
  async hasExpiredFiles(retentionMs: number): Promise<boolean> {
    const head = await this.#table.latest();
    const oldest = await newOldestVersion(this.#table, head, { retentionMs, readers: [] });
    return oldest > head.oldestKeptVersion;
  }

  /** Removes replaced files that nobody needs any more, and a crash's leftovers. Resolves how many. */
  async sweep(retention: Retention): Promise<number> {
    const head = await giveUpOldVersions(this.#table, await this.#table.latest(), retention);
    return removeUnusedFiles(this.#table, head);
  }
}
