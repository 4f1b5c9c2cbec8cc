import { setMaxListeners } from 'node:events';
import { lastValueFrom } from 'rxjs';
import type { Pipeline } from '../log/run-job.js';
import { allEnded, throughOutages, untilAborted } from '../time/waiting.js';
import type { Feature } from './feature.js';
import { flowOf } from './features.js';
import { removeLeftovers } from './leftovers.js';
import { validateTopology } from './validate-topology.js';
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
  await validateTopology(workspace);
  const flow = await flowOf(workspace.topology);
  const pipelines = new Map<Feature, Pipeline[]>();
  for (const feature of new Set(flow)) pipelines.set(feature, await feature.pipelines(workspace));
  return flow.flatMap((feature) => pipelines.get(feature)!);
}

/** Runs a topology's pipelines. When one fails the others commit and stop, and then it rejects. */
export async function runWorker(workspace: Workspace, options: WorkerOptions): Promise<void> {
  const { logger, topology } = workspace;
  const pipelines = await createPipelines(workspace);
  await removeLeftovers(workspace.dataFolder);
  const done = new AbortController();
  const stop = AbortSignal.any([options.stop, done.signal]);
  setMaxListeners(0, stop);

  const work = [...new Set(pipelines)].map((pipeline) =>
    lastValueFrom(pipeline.run(stop), { defaultValue: null }),
  );
  const drainAll = async (): Promise<void> => {
    for (const pipeline of pipelines) await pipeline.drain(stop);
  };
  if (options.drain) work.push(throughOutages(workspace, stop, drainAll));
  else if (options.stays) work.push(untilAborted(new Promise(() => {}), stop));
  logger.info({ topology: topology.name, log: topology.kafka ? 'kafka' : 'embedded' }, 'Running');
  options.onStarted?.(stop);

  await allEnded(work.map((each) => each.finally(() => done.abort())));
  logger.info('Stopped');
}
