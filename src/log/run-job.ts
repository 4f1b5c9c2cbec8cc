import type { Observable } from 'rxjs';
import { LakeweirError } from '../diagnostics/errors.js';
import type { Bounds, Job, Saved, Topic } from './event-log.js';
import { JobRunner, type JobSettings } from './job-runner.js';
import { caughtUpCommitMs, type Processor } from './run-task.js';

export type { JobSettings };

/** A long-running part of a worker. */
export interface Pipeline {
  /** Runs until the signal aborts, then commits and completes. An error ends the worker. */
  run(stop: AbortSignal): Observable<unknown>;
  /** While it runs: resolves once the input that is waiting now has been processed. */
  drain(stop: AbortSignal): Promise<void>;
}

/** Builds a partition's processor from what was committed. The signal aborts when it is dropped. */
export type StartProcessor = (
  partition: number,
  saved: Saved,
  ended: AbortSignal,
) => Processor | Promise<Processor>;

const PROGRESS_POLL_MS = 20;

/** Resolves once a job has committed all that a topic holds now. */
export async function awaitProgress(
  { log, clock }: JobSettings,
  job: string,
  input: Topic,
  stop: AbortSignal,
  exceptPartition?: number,
): Promise<void> {
  const bounds = await log.bounds(input);
  while (!stop.aborted) {
    const progress = await log.progress({
      name: job,
      partitions: input.partitions,
      input: input.name,
    });
    const isDone = ({ end }: Bounds, partition: number): boolean =>
      partition === exceptPartition || (progress[partition] ?? -1) >= end;
    if (bounds.every(isDone)) return;
    await clock.sleep(PROGRESS_POLL_MS, stop);
  }
}

export function checkNotPastEnd(
  job: string,
  input: Topic,
  partition: number,
  offset: number,
  end: number,
): void {
  if (offset <= end) return;
  throw new LakeweirError(
    `${input.name} partition ${partition} ends at offset ${end}, but ${job} has read up to ${offset}. ` +
      'The topic was deleted or cut short. Give the topology a new name to start afresh.',
  );
}

/** Consumes a topic exactly once, sharing its partitions with the other workers. */
export class JobPipeline implements Pipeline {
  readonly job: Job;
  readonly #input: Topic;
  readonly #settings: JobSettings;
  readonly #runner: JobRunner;

  constructor(name: string, input: Topic, settings: JobSettings, startProcessor: StartProcessor) {
    this.job = { name, partitions: input.partitions, input: input.name };
    this.#input = input;
    this.#settings = settings;
    this.#runner = new JobRunner(this.job, settings, async (partition, saved, ended) => {
      const { start, end } = (await settings.log.bounds(input))[partition]!;
      const offset = saved.offset ?? start;
      checkNotPastEnd(name, input, partition, offset, end);
      const processor = await startProcessor(partition, saved, ended);
      // What came sooner would only wait for its commit.
      const gatherMs = caughtUpCommitMs(settings.commitIntervalMs);
      const pace = { gatherMs, backlogRecords: processor.backlogRecords };
      return {
        processor,
        offset,
        reader: settings.log.openReader(input.name, partition, offset, pace),
      };
    });
  }

  run(stop: AbortSignal): Observable<void> {
    return this.#runner.run(stop);
  }

  async drain(stop: AbortSignal): Promise<void> {
    // Even with no input waiting, a restored task may have work, such as values to expire.
    await this.#runner.awaitRunning(stop);
    await awaitProgress(this.#settings, this.job.name, this.#input, stop);
  }
}
