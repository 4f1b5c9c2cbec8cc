import { setMaxListeners } from 'node:events';
import { lastValueFrom } from 'rxjs';
import { OutageError } from '../diagnostics/errors.js';
import type { Pipeline } from '../log/run-job.js';
import { untilAborted } from '../time/waiting.js';
import type { Feature } from './feature.js';
import { flowOf } from './features.js';
import type { Workspace } from './workspace.js';

export interface WorkerOptions {
  /** Commits and leaves cleanly when it aborts. */
  readonly stop: AbortSignal;
  /** Stops by itself once all waiting input is processed. */
  readonly drain?: boolean | undefined;
  /** Runs until it is stopped even with no pipeline, since a server may be given one. */
  readonly stays?: boolean | undefined;
  /** Called once every pipeline has been started. The signal aborts when they begin to stop, for any reason. */
  readonly onStarted?: ((stopping: AbortSignal) => void) | undefined;
}

/** In the order in which they drain, so that a pipeline may come several times. */
async function createPipelines(workspace: Workspace): Promise<Pipeline[]> {
  const flow = await flowOf(workspace.topology);
  const pipelines = new Map<Feature, Pipeline[]>();
  for (const feature of new Set(flow)) {
    await feature.validate?.(workspace);
    pipelines.set(feature, await feature.pipelines(workspace));
  }
  return flow.flatMap((feature) => pipelines.get(feature)!);
}

async function drainAll(
  workspace: Workspace,
  pipelines: Pipeline[],
  stop: AbortSignal,
): Promise<void> {
  while (!stop.aborted) {
    try {
      for (const pipeline of pipelines) await pipeline.drain(stop);
      return;
    } catch (error) {
      if (!(error instanceof OutageError)) throw error;
      workspace.logger.warn(`${error.message} Retrying.`);
      await workspace.clock.sleep(1000, stop);
    }
  }
}

/** Runs a topology's pipelines. When one fails the others commit and stop, and then it rejects. */
export async function runWorker(workspace: Workspace, options: WorkerOptions): Promise<void> {
  const { logger, topology } = workspace;
  const pipelines = await createPipelines(workspace);
  const done = new AbortController();
  const stop = AbortSignal.any([options.stop, done.signal]);
  setMaxListeners(0, stop);

  const work = [...new Set(pipelines)].map((pipeline) =>
    lastValueFrom(pipeline.run(stop), { defaultValue: null }),
  );
  if (options.drain) work.push(untilAborted(drainAll(workspace, pipelines, stop), stop));
  else if (options.stays) work.push(untilAborted(new Promise(() => {}), stop));
  logger.info({ topology: topology.name, log: topology.kafka ? 'kafka' : 'embedded' }, 'Running');
  options.onStarted?.(stop);

  const outcomes = await Promise.allSettled(work.map((each) => each.finally(() => done.abort())));
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
  logger.info('Stopped');
}
