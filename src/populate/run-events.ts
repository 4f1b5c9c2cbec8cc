import {
  type Operation,
  type RunEvent,
  runAuditEvent,
  runEvents,
} from '../events/populate-events.js';
import type { Topics } from '../events/topics.js';
import { Outbox } from '../log/outbox.js';
import { Relay } from '../relay/relay.js';
import type { Clock } from '../time/clock.js';
import { Turns } from '../time/turns.js';
import { lastInsertedAt, type Origin, type Run } from './run-record.js';
import type { TableStore } from './table-store.js';
import type { Progress } from './table-writer.js';

const RUNS_PER_COMMIT = 500;
const MAX_REASON_LENGTH = 2000;

/** An event, and the topic that it is for. */
export interface RunStep {
  readonly operation: Operation;
  readonly event: RunEvent;
}

function stepOf(
  localTable: string,
  { operation, id, requestedBy }: Origin,
  status: 'started' | 'progress' | 'completed' | 'failed',
  atMs: number,
  details: Partial<RunEvent> = {},
): RunStep {
  const event = {
    _id: `${localTable}.${id}.${status}${status === 'progress' ? `.${details.inserted}` : ''}`,
    status,
    requestId: id,
    localTable,
    requestedBy,
    at: new Date(atMs).toISOString(),
    ...{ inserted: null, total: null, removed: null, upTo: null, lastInsertedAt: null },
    ...{ after: null, reason: null },
    ...details,
  };
  return { operation, event };
}

const completedStep = (localTable: string, run: Run): RunStep =>
  stepOf(localTable, run, 'completed', run.committedAtMs, {
    inserted: run.inserted,
    removed: run.removed,
    upTo: run.top?.cursor.seq ?? 0,
    lastInsertedAt: lastInsertedAt(run.top),
    after: run.after ?? null,
  });

export const failedStep = (
  localTable: string,
  origin: Origin,
  reason: string,
  atMs: number,
): RunStep =>
  stepOf(localTable, origin, 'failed', atMs, { reason: reason.slice(0, MAX_REASON_LENGTH) });

/** The end of a run goes to `audit` too. */
export async function addStep(topics: Topics, outbox: Outbox, step: RunStep): Promise<void> {
  const { operation, event } = step;
  (await topics.eventWriter(runEvents[operation])).add(outbox, event, event.localTable);
  if (event.status !== 'completed' && event.status !== 'failed') return;
  const audit = await topics.eventWriter(runAuditEvent);
  audit.add(outbox, { ...event, kind: operation }, event.localTable);
}

/** Publishes the events of one table's runs. Only those of a committed run are exactly once. */
export class RunEvents {
  readonly #topics: () => Promise<Topics>;
  readonly #table: string;
  readonly #clock: Clock;
  #relay: Relay | undefined;
  #store: TableStore | undefined;
  readonly #turns = new Turns();

  constructor(topics: () => Promise<Topics>, table: string, clock: Clock) {
    this.#topics = topics;
    this.#table = table;
    this.#clock = clock;
  }

  started(origin: Origin): Promise<void> {
    return this.#publish(stepOf(this.#table, origin, 'started', this.#clock.now()));
  }

  progress(origin: Origin, { inserted, total }: Progress): Promise<void> {
    const details = { inserted, total };
    return this.#publish(stepOf(this.#table, origin, 'progress', this.#clock.now(), details));
  }

  failed(origin: Origin, reason: string): Promise<void> {
    return this.#publish(failedStep(this.#table, origin, reason, this.#clock.now()));
  }

  /** Publishes `completed` for each committed run that lacks it, whichever process made the run. */
  relay(store: TableStore): Promise<void> {
    return this.#turns.take(async () => {
      const topics = await this.#topics();
      this.#store = store;
      this.#relay ??= new Relay(topics, {
        name: `local.${this.#table}`,
        readAfter: async (cursor, outbox) => {
          const runs = await this.#store!.runsAfter(Number(cursor ?? 0), RUNS_PER_COMMIT);
          for (const run of runs) await addStep(topics, outbox, completedStep(this.#table, run));
          return runs.at(-1)?.committedAtMs.toString();
        },
      });
      await this.#relay.flush();
    });
  }

  close(): void {
    this.#relay?.close();
  }

  async #publish(step: RunStep): Promise<void> {
    const topics = await this.#topics();
    const outbox = new Outbox();
    await addStep(topics, outbox, step);
    await topics.log.announce(outbox.take());
  }
}
