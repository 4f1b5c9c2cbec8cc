import { defer, finalize, lastValueFrom, merge, mergeMap, type Observable } from 'rxjs';
import { LakeweirError, OutageError } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import type { Clock } from '../time/clock.js';
import { untilAborted } from '../time/waiting.js';
import type { Bounds, EventLog, Job, Lease, Saved, Topic } from './event-log.js';
import { type Processor, runTask, type TaskRun } from './run-task.js';

/** A long-running part of a worker. */
export interface Pipeline {
  /** Runs until the signal aborts, then commits and completes. An error ends the worker. */
  run(stop: AbortSignal): Observable<unknown>;
  /** While it runs: resolves once the input that is waiting now has been processed. */
  drain(stop: AbortSignal): Promise<void>;
}

export interface JobSettings {
  readonly log: EventLog;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly commitIntervalMs: number;
}

/** Builds a partition's processor from what was committed. The signal aborts when it is dropped. */
export type StartProcessor = (
  partition: number,
  saved: Saved,
  ended: AbortSignal,
) => Processor | Promise<Processor>;

const PROGRESS_POLL_MS = 20;
const MAX_BACKOFF_MS = 5000;

/** Consumes a topic exactly once, sharing its partitions with the other workers. */
export class JobPipeline implements Pipeline {
  readonly job: Job;
  readonly #input: Topic;
  readonly #settings: JobSettings;
  readonly #start: StartProcessor;
  readonly #notRunning = new Set<Lease>();
  #hasJoined = false;

  constructor(name: string, input: Topic, settings: JobSettings, start: StartProcessor) {
    this.job = { name, partitions: input.partitions, input: input.name };
    this.#input = input;
    this.#settings = settings;
    this.#start = start;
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
      return this.#settings.log.join(this.job, leave.signal).pipe(
        mergeMap((leases) => {
          this.#hasJoined = true;
          return merge(...leases.map(serve));
        }),
        finalize(() => leave.abort()),
      );
    });
  }

  async drain(stop: AbortSignal): Promise<void> {
    // Even with no input waiting, a restored task may have work, such as values to expire.
    while (!stop.aborted && (!this.#hasJoined || this.#notRunning.size > 0)) {
      await this.#settings.clock.sleep(PROGRESS_POLL_MS, stop);
    }
    await this.awaitProgress(stop);
  }

  /** Resolves once the job's workers have committed all that its input holds now. */
  async awaitProgress(stop: AbortSignal, exceptPartition?: number): Promise<void> {
    const { log, clock } = this.#settings;
    const bounds = await log.bounds(this.#input);
    while (!stop.aborted) {
      const progress = await log.progress(this.job);
      const isDone = ({ end }: Bounds, partition: number): boolean =>
        partition === exceptPartition || (progress[partition] ?? -1) >= end;
      if (bounds.every(isDone)) return;
      await clock.sleep(PROGRESS_POLL_MS, stop);
    }
  }

  /** After an outage or a fence, starts again from what was committed. */
  async #serve(lease: Lease, stop: AbortSignal): Promise<void> {
    const { clock, logger } = this.#settings;
    this.#notRunning.add(lease);
    stop.addEventListener('abort', () => this.#notRunning.delete(lease));
    for (let backoffMs = 50; !stop.aborted; ) {
      const startedMs = clock.now();
      try {
        await this.#serveOnce(lease, stop);
      } catch (error) {
        if (!(error instanceof OutageError)) throw error;
        if (stop.aborted) return;
        this.#notRunning.add(lease);
        logger.warn(
          { job: this.job.name, partition: lease.partition },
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
    const { partition } = lease;
    const { log, logger, clock, commitIntervalMs } = this.#settings;
    const ended = new AbortController();
    try {
      const { task, processor, offset } = await this.#claim(partition, ended.signal);
      const reader = log.openReader(this.#input.name, partition, offset);
      ended.signal.addEventListener('abort', () => reader.close());
      this.#notRunning.delete(lease);
      logger.debug({ job: this.job.name, partition, offset }, 'Serving a partition');
      await lastValueFrom(
        runTask({ task, reader, processor, offset, commitIntervalMs, clock, stop }),
      );
    } finally {
      ended.abort();
    }
  }

  /** Apart from `#serveOnce`, so that the saved bytes are not held while the task runs. */
  async #claim(
    partition: number,
    ended: AbortSignal,
  ): Promise<Pick<TaskRun, 'task' | 'processor' | 'offset'>> {
    const { log } = this.#settings;
    const { task, saved } = await log.claim(this.job, partition);
    ended.addEventListener('abort', () => task.close());
    const { start, end } = (await log.bounds(this.#input))[partition]!;
    const offset = saved.offset ?? start;
    if (offset > end) {
      throw new LakeweirError(
        `${this.#input.name} partition ${partition} ends at offset ${end}, but ${this.job.name} has read up to ${offset}. ` +
          'The topic was deleted or cut short. Give the topology a new name to start afresh.',
      );
    }
    return { task, processor: await this.#start(partition, saved, ended), offset };
  }
}
