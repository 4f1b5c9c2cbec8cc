import type { Task } from './event-log.js';
import type { Processor } from './run-task.js';

export interface RunningTask {
  readonly job: string;
  readonly partition: number;
  readonly processor: Processor;
}

export interface RunningJob {
  readonly name: string;
  /** This process has its share, and each task of it is running. */
  isRunning(): boolean;
}

/** What the jobs of this process are doing, for health checks and metrics. It costs nothing per record. */
class JobActivity {
  readonly jobs = new Set<RunningJob>();
  readonly tasks = new Set<RunningTask>();
  readonly commitListeners = new Set<(job: string, durationMs: number) => void>();

  /** Lists a task until the signal aborts, and returns it with its commits timed. */
  watch(running: RunningTask, task: Task, ended: AbortSignal): Task {
    this.tasks.add(running);
    ended.addEventListener('abort', () => this.tasks.delete(running));
    return {
      commit: async (step) => {
        const startMs = performance.now();
        await task.commit(step);
        for (const listen of this.commitListeners) listen(running.job, performance.now() - startMs);
      },
      close: () => task.close(),
    };
  }

  /** The jobs that are still starting, or are retrying after an outage. */
  stalledJobs(): string[] {
    return [...this.jobs].filter((job) => !job.isRunning()).map(({ name }) => name);
  }
}

export const jobActivity = new JobActivity();
