import { defer, finalize, lastValueFrom, merge, mergeMap, type Observable } from 'rxjs';
import { OutageError } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import type { Clock } from '../time/clock.js';
import { untilAborted } from '../time/waiting.js';
import type { EventLog, Job, Lease, Saved } from './event-log.js';
import { jobActivity } from './job-activity.js';
import { runTask, type TaskRun } from './run-task.js';

export interface JobSettings {
  readonly log: EventLog;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly commitIntervalMs: number;
}

export type TaskWork = Pick<TaskRun, 'reader' | 'processor' | 'offset'>;

/** Builds a partition's work from what was committed. The signal aborts when the task is dropped. */
export type StartTask = (partition: number, saved: Saved, ended: AbortSignal) => Promise<TaskWork>;

const START_POLL_MS = 10;
const MAX_BACKOFF_MS = 5000;

/** Shares a job's partitions with the other workers, and keeps a task running for each of its own. */
export class JobRunner {
  readonly #job: Job;
  readonly #settings: JobSettings;
  readonly #start: StartTask;
  readonly #notRunning = new Set<Lease>();
  #hasJoined = false;

  constructor(job: Job, settings: JobSettings, start: StartTask) {
    this.#job = job;
    this.#settings = settings;
    this.#start = start;
  }

  get #isRunning(): boolean {
    return this.#hasJoined && this.#notRunning.size === 0;
  }

  run(stop: AbortSignal): Observable<void> {
    return defer(() => {
      const leave = new AbortController();
      const serving = new Set<Promise<void>>();
      // The group is left only after the last commit, so that the next owner repeats no work.
      const leaveWhenServed = (): void => {
        void Promise.allSettled(serving).then(() => leave.abort());
      };
      const serve = (lease: Lease): Promise<void> => {
        const served = this.#serve(lease, AbortSignal.any([stop, lease.revoked, leave.signal]));
        serving.add(served);
        return served.finally(() => serving.delete(served));
      };
      if (stop.aborted) leave.abort();
      stop.addEventListener('abort', leaveWhenServed, { once: true });
      const running = { name: this.#job.name, isRunning: () => this.#isRunning };
      jobActivity.jobs.add(running);
      return this.#settings.log.join(this.#job, leave.signal).pipe(
        mergeMap((leases) => {
          this.#hasJoined = true;
          return merge(...leases.map(serve));
        }),
        finalize(() => {
          leave.abort();
          jobActivity.jobs.delete(running);
        }),
      );
    });
  }

  /** Resolves once this worker has its share, and each task of it is running. */
  async awaitRunning(stop: AbortSignal): Promise<void> {
    while (!stop.aborted && !this.#isRunning) {
      await this.#settings.clock.sleep(START_POLL_MS, stop);
    }
  }

  /** After an outage or a fence, starts again from what was committed. */
  async #serve(lease: Lease, stop: AbortSignal): Promise<void> {
    const { clock, logger } = this.#settings;
    this.#notRunning.add(lease);
    stop.addEventListener('abort', () => this.#notRunning.delete(lease));
    for (let backoffMs = 50; !stop.aborted;) {
      const startedMs = clock.now();
      try {
        await this.#serveOnce(lease, stop);
      } catch (error) {
        if (!(error instanceof OutageError)) throw error;
        if (stop.aborted) return;
        this.#notRunning.add(lease);
        logger.warn(
          { job: this.#job.name, partition: lease.partition },
          `${error.message} Retrying.`,
        );
        if (clock.now() - startedMs > MAX_BACKOFF_MS) backoffMs = 50;
        await clock.sleep(backoffMs, stop);
        backoffMs = Math.min(backoffMs * 2, MAX_BACKOFF_MS);
        // A claim fences, so a worker that has lost the partition must not make one.
        await untilAborted(lease.confirm(), stop);
      }
    }
  }

  async #serveOnce(lease: Lease, stop: AbortSignal): Promise<void> {
    const { logger, clock, commitIntervalMs } = this.#settings;
    const ended = new AbortController();
    try {
      const work = await this.#claim(lease.partition, ended.signal);
      this.#notRunning.delete(lease);
      logger.debug(
        { job: this.#job.name, partition: lease.partition, offset: work.offset },
        'Serving a partition',
      );
      await lastValueFrom(runTask({ ...work, commitIntervalMs, clock, stop }));
    } finally {
      ended.abort();
    }
  }

  /** Apart from `#serveOnce`, so that the saved bytes are not held while the task runs. */
  async #claim(partition: number, ended: AbortSignal): Promise<TaskWork & Pick<TaskRun, 'task'>> {
    const { task, saved } = await this.#settings.log.claim(this.#job, partition);
    ended.addEventListener('abort', () => task.close());
    const work = await this.#start(partition, saved, ended);
    ended.addEventListener('abort', () => work.reader.close());
    const running = { job: this.#job.name, partition, processor: work.processor };
    return { ...work, task: jobActivity.watch(running, task, ended) };
  }
}
