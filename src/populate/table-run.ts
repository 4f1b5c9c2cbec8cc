import { join } from 'node:path';
import { LakeweirError, messageOf, OutageError } from '../diagnostics/errors.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import type { StageView } from '../lake/stage-view.js';
import type { Change } from './change.js';
import { checkUnchanged } from './local-table.js';
import { settleDeadRuns } from './recovery.js';
import { RunFolder, type Running } from './run-folder.js';
import type { Origin, Run } from './run-record.js';
import { type Site, withSource, withStore } from './site.js';
import type { StoredTable, TableStore } from './table-store.js';
import { TableWriter } from './table-writer.js';

const REPORT_MS = 250;
const REPORTS_PER_EVENT = 4;

export interface RunOptions {
  /** Rolls the run back. */
  readonly signal?: AbortSignal | undefined;
  /** Called a few times a second, once the run has lasted a moment. */
  readonly onProgress?: ((running: Running) => void) | undefined;
}

export interface Planning {
  readonly store: TableStore;
  /** Undefined when the table is yet to be created. */
  readonly stored: StoredTable | undefined;
  readonly view: StageView;
  readonly duckDb: DuckDb;
  readonly startedAtMs: number;
}

export type RunPlan = Change & Pick<Run, 'paused' | 'after'>;

/** What sets a populate and a clear apart. */
export interface RunKind {
  readonly origin: Origin;
  /** Drops the table first, whatever it was made from. */
  readonly rebuilds?: boolean | undefined;
  /** Whether to leave no trace at all. */
  isNeedless?(stored: StoredTable | undefined): Promise<boolean>;
  plan(planning: Planning): Promise<RunPlan>;
}

/** One populate or clear: one transaction for its rows and its record, and its events. */
export class TableRun {
  readonly #site: Site;
  readonly #kind: RunKind;
  readonly #signal: AbortSignal;
  readonly #onProgress: RunOptions['onProgress'];
  #underWay: { folder: RunFolder; running: Running } | undefined;
  #mayBeCommitted = false;

  constructor(site: Site, kind: RunKind, { signal, onProgress }: RunOptions) {
    this.#site = site;
    this.#kind = kind;
    this.#signal = signal ?? new AbortController().signal;
    this.#onProgress = onProgress;
  }

  /** Resolves the earlier run if its id was applied before, and undefined if it was needless. */
  async execute(): Promise<Run | undefined> {
    try {
      return await withStore(this.#site, 'write', (store) => this.#inStore(store));
    } catch (error) {
      throw await this.#fail(error);
    }
  }

  async #inStore(store: TableStore): Promise<Run | undefined> {
    const { table, clock } = this.#site;
    const { origin, rebuilds, isNeedless } = this.#kind;
    await store.begin(clock, this.#signal);
    await settleDeadRuns(this.#site, store);
    let run = await store.findRun(origin.id);
    if (!run) {
      const stored = await store.table();
      if (await isNeedless?.(stored)) return undefined;
      if (stored && !rebuilds) checkUnchanged(stored.definition, table);
      run = await this.#write(store, stored);
      this.#signal.throwIfAborted();
    }
    await store.target.run('COMMIT').catch((error) => {
      // A database that answers with an error has rolled back. One that is away may have committed.
      this.#mayBeCommitted = error instanceof OutageError;
      throw error;
    });
    this.#mayBeCommitted = true;
    await this.#publishCompleted(store);
    return run;
  }

  async #write(store: TableStore, found: StoredTable | undefined): Promise<Run> {
    const { table, clock, events } = this.#site;
    const { origin, rebuilds, plan } = this.#kind;
    // Times rise from run to run, even if a clock is set back or two machines disagree.
    const startedAtMs = Math.max(clock.now(), ((await store.lastRun())?.committedAtMs ?? 0) + 1);
    const startedAt = new Date(startedAtMs).toISOString();
    const running = { ...origin, startedAt, inserted: 0, total: 0 };
    const folder = await RunFolder.create(this.#site.folder, running);
    this.#underWay = { folder, running };
    await events.started(origin);

    const work = async (view: StageView, duckDb: DuckDb): Promise<Omit<Run, 'committedAtMs'>> => {
      const stored = rebuilds ? undefined : found;
      const change = await plan({ store, stored, view, duckDb, startedAtMs });
      const writer = new TableWriter({
        table,
        target: store.target,
        duckDb,
        exportPath: join(folder.path, 'rows.tsv'),
        progress: running,
        signal: this.#signal,
      });
      const dropped = found && rebuilds ? await writer.drop() : 0;
      const { mark, inserted, removed } = await writer.apply(change, stored);
      const { top, paused, after } = change;
      const counts = { inserted, removed: removed + dropped };
      return { ...origin, mark, startedAtMs, ...counts, after, top, paused };
    };
    const done = new AbortController();
    const reporting = this.#report(folder, running, done.signal);
    const written = await withSource(this.#site, work, folder.path).finally(() => {
      done.abort();
      return reporting;
    });
    const run = { ...written, committedAtMs: Math.max(clock.now(), startedAtMs) };
    await store.record(run, table);
    return run;
  }

  async #report(folder: RunFolder, running: Running, done: AbortSignal): Promise<void> {
    const { clock, events, logger } = this.#site;
    // A report that can't be made is no reason to lose the run.
    const skip = (error: unknown): void => logger.debug(messageOf(error));
    for (let reports = 1, published = 0; ; reports++) {
      await clock.sleep(REPORT_MS, done);
      if (done.aborted) return;
      const now = { ...running };
      this.#onProgress?.(now);
      await folder.renew(now).catch(skip);
      if (now.inserted === published || (published > 0 && reports % REPORTS_PER_EVENT)) continue;
      published = now.inserted;
      await events.progress(now, now).catch(skip);
    }
  }

  /** The run stands whatever happens here. */
  async #publishCompleted(store: TableStore): Promise<void> {
    const { events, logger, table } = this.#site;
    try {
      await events.relay(store);
      await this.#underWay?.folder.remove();
    } catch (error) {
      if (this.#kind.origin.requestedBy === 'request') throw error;
      logger.warn(
        { localTable: table.name },
        `${messageOf(error)} The run is committed. A worker or the next run will publish its events.`,
      );
      await this.#underWay?.folder.abandon(this.#underWay.running);
    }
  }

  /** Says so where the run has failed for good, and resolves what to throw. */
  async #fail(cause: unknown): Promise<unknown> {
    const { table, events, logger } = this.#site;
    const { origin } = this.#kind;
    const { folder, running } = this.#underWay ?? {};
    const subject = `Local table ${table.name}: the ${origin.operation}`;
    if (this.#mayBeCommitted) {
      await folder?.abandon(running!);
      const doubt = `${subject} may have been committed: see "lakeweir status ${table.name}".`;
      return new OutageError(`${messageOf(cause)} ${doubt}`);
    }
    const error = this.#signal.aborted
      ? new OutageError(`${subject} was stopped, and nothing was changed.`)
      : cause;
    const isRetried = origin.requestedBy === 'trigger' && !this.#signal.aborted;
    // A request's failure is published in the transaction that consumes it.
    const isFinal =
      origin.requestedBy !== 'request' && !(isRetried && error instanceof OutageError);
    try {
      if (isFinal) await events.failed(origin, messageOf(error));
      await folder?.remove();
    } catch (failure) {
      if (!(failure instanceof LakeweirError)) throw failure;
      logger.debug(failure.message);
      await folder?.abandon(running!);
    }
    return error;
  }
}
