import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { OutageError } from '../../diagnostics/errors.js';
import { scratchFolderOf } from '../../lake/lake-folders.js';
import type { Snapshot } from '../../lake/snapshot.js';
import type { Stage } from '../../lake/stage.js';
import { StageConflictError } from '../../lake/stage-errors.js';
import { sqlOneFile } from '../../lake/stage-transaction.js';
import type { Cursor } from '../../lake/stage-view.js';
import type { Site } from '../site.js';
import type { RowBuffer } from './row-buffer.js';

export interface StagingSite extends Site {
  /** Runs the work while no other process writes to this Stage or its scratch folder. */
  withLock(work: () => Promise<void>): Promise<void>;
  /** Removes replaced files that nobody needs any more. It never rejects. */
  sweep(stage: Stage): Promise<void>;
}

const SWEEP_INTERVAL_MS = 600_000;

/** Appends to the Stage of an entity that a stream feeds, and keeps that Stage tidy. */
export class StageWriter {
  /** Stage as this writer last saw it. */
  head: Snapshot;
  /** The end of `head`. */
  bookmark: Cursor;
  readonly #site: StagingSite;
  readonly #stage: Stage;
  readonly #scratchFolder: string;
  #sweptMs = Number.NEGATIVE_INFINITY;

  constructor(site: StagingSite, stage: Stage, head: Snapshot, bookmark: Cursor) {
    this.#site = site;
    this.#stage = stage;
    this.head = head;
    this.bookmark = bookmark;
    this.#scratchFolder = scratchFolderOf(site.dataFolder, site.entity.name);
  }

  /** Commits the rows with the offsets after them. An OutageError means: start again from Stage. */
  append(rows: RowBuffer, offsets: Record<string, number>): Promise<void> {
    const { entity } = this.#site;
    const changed = `Entity ${entity.name}: another process has changed Stage.`;
    return this.#site.withLock(async () => {
      const { head } = await this.#stage.view();
      // A worker that has lost the task may still have committed, and these rows may be among its.
      if (!isDeepStrictEqual(head.offsets, this.head.offsets)) throw new OutageError(changed);
      await mkdir(this.#scratchFolder, { recursive: true });
      try {
        const select = await rows.saveAs(join(this.#scratchFolder, 'rows.csv'));
        this.head = await this.#stage.transact(head, async (transaction) => {
          await transaction.write(
            `SELECT *, ${sqlOneFile(entity.source!)} AS _file, false AS _deleted FROM (${select})`,
          );
          return transaction.commit({ kind: 'append', offsets });
        });
        const { stageId, seq, version, commitId: id } = this.head;
        this.bookmark = { stageId, seq, origin: { version, id } };
        await this.#stage.compact();
      } catch (cause) {
        throw cause instanceof StageConflictError ? new OutageError(changed, { cause }) : cause;
      } finally {
        await this.#clearScratch();
      }
    });
  }

  /** The first call also removes what a crash left. */
  async sweepIfDue(): Promise<void> {
    const { clock, storage } = this.#site;
    if (Math.abs(clock.now() - this.#sweptMs) < SWEEP_INTERVAL_MS) return;
    this.#sweptMs = clock.now();
    await this.#site.withLock(async () => {
      await this.#clearScratch();
      await storage.discardUnfinishedWrites();
      await this.#site.sweep(this.#stage);
    });
  }

  #clearScratch(): Promise<void> {
    return rm(this.#scratchFolder, { recursive: true, force: true });
  }
}
