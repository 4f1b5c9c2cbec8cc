import { defer, merge, type Observable } from 'rxjs';
import { messageOf, OutageError } from '../diagnostics/errors.js';
import type { Pipeline } from '../log/run-job.js';
import { Turns } from '../time/turns.js';
import { allEnded } from '../time/waiting.js';
import { populate } from './populate.js';
import { deadRuns, recover } from './recovery.js';
import type { Site } from './site.js';
import type { Due, Trigger } from './triggers/trigger.js';

const POLL_MS = 250;
/** After this many polls with nothing due, they come less often. */
const POLLS_BEFORE_REST = 20;
const RESTING_POLL_MS = 1000;
const MAX_BACKOFF_MS = 5000;

/** Keeps one table: runs its trigger, and publishes the events that a crash left behind. */
export class TableKeeper {
  readonly #site: Site;
  readonly #trigger: Trigger | undefined;
  #hasRecovered = false;
  #vainPolls = 0;
  #due: Due | undefined;
  /** Why the last triggered run was refused. It isn't tried again until the next is due. */
  #failure: unknown;
  readonly #turns = new Turns();

  constructor(site: Site, trigger: Trigger | undefined) {
    this.#site = site;
    this.#trigger = trigger;
  }

  /** One table's trouble never ends the worker. */
  async keep(stop: AbortSignal): Promise<void> {
    const { clock, logger, table } = this.#site;
    for (let waitMs = POLL_MS; !stop.aborted; await clock.sleep(waitMs, stop)) {
      try {
        await this.#step(stop);
        waitMs = this.#vainPolls++ < POLLS_BEFORE_REST ? POLL_MS : RESTING_POLL_MS;
      } catch (error) {
        if (!stop.aborted) logger.warn({ localTable: table.name }, `${messageOf(error)} Retrying.`);
        waitMs = Math.min(waitMs * 2, MAX_BACKOFF_MS);
      }
    }
  }

  /** Rejects when the run that is due has failed. A table without a trigger has no input to wait for. */
  async drain(stop: AbortSignal): Promise<void> {
    await this.#step(stop).catch((error) => {
      if (this.#trigger) throw error;
    });
    if (this.#failure) throw this.#failure;
  }

  #step(stop: AbortSignal): Promise<void> {
    return this.#turns.take(async () => {
      if (!this.#hasRecovered || (await deadRuns(this.#site)).length > 0) {
        await recover(this.#site, stop);
        this.#hasRecovered = true;
      }
      this.#due = (await this.#trigger?.poll()) ?? this.#due;
      if (this.#due && !stop.aborted) await this.#populate(this.#due, stop);
    });
  }

  async #populate(due: Due, signal: AbortSignal): Promise<void> {
    const { logger, table } = this.#site;
    this.#vainPolls = 0;
    const about = { localTable: table.name, requestId: due.id };
    try {
      const run = await populate(this.#site, { ...due, requestedBy: 'trigger' }, { signal });
      if (run) logger.info({ ...about, inserted: run.inserted, removed: run.removed }, 'Populated');
      this.#failure = undefined;
    } catch (error) {
      if (error instanceof OutageError) throw error;
      logger.error(about, messageOf(error));
      this.#failure = error;
    }
    this.#due = undefined;
  }
}

/** Every table drains before one's failure is reported. */
export const keepTables = (keepers: readonly TableKeeper[]): Pipeline => ({
  run: (stop): Observable<void> => merge(...keepers.map((each) => defer(() => each.keep(stop)))),
  drain: (stop) => allEnded(keepers.map((each) => each.drain(stop))),
});
