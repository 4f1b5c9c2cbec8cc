import { InvalidArgumentError } from 'commander';
import type { Workspace } from '../app/workspace.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { type AddCommand, interruption, withWorkspace } from './invocation.js';

interface RunOptions {
  readonly drain: boolean;
  readonly workers: number;
}

const MAX_WORKERS = 256;

function workerCount(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_WORKERS) return Number(text);
  throw new InvalidArgumentError(`It is a whole number from 1 to ${MAX_WORKERS}.`);
}

async function checkBeforeStart(workspace: Workspace, workers: number): Promise<void> {
  const { kafka, lake } = workspace.topology;
  if (lake) await (await import('../app/lake.js')).bucketOf(workspace)!.requireConditions();
  if (kafka) {
    const { withClusterChecks } = await import('../app/kafka-needs.js');
    await withClusterChecks(workspace, kafka, (checks) => checks.requireAccess());
  } else if (workers > 1) {
    throw new LakeweirError(
      'The embedded log has one worker. Leave out --workers, or add a kafka section to the topology.',
    );
  }
}

async function run(
  workspace: Workspace,
  { drain, workers }: RunOptions,
  interrupted: AbortSignal,
): Promise<void> {
  const { runWorker } = await import('../app/worker.js');
  const { dismissal, runWorkerGroup, workerIndex } = await import('./worker-processes.js');
  const worker = workerIndex();
  if (workers > 1) workspace.logger.setBindings({ worker, pid: process.pid });
  if (worker > 0)
    return runWorker(workspace, { stop: AbortSignal.any([interrupted, dismissal()]), drain });

  // Only worker 0 gets here, so this is the place for what a machine does once, such as listening on a port.
  await checkBeforeStart(workspace, workers);
  await runWorkerGroup({ count: workers, stop: interrupted, drain }, (stop) =>
    runWorker(workspace, { stop, drain }),
  );
}

export const addRunCommand: AddCommand = (program) => {
  program
    .command('run')
    .description('run the pipelines')
    .option('--drain', 'exit once all waiting input is processed', false)
    .option(
      '--workers <count>',
      'how many processes share the partitions, on Kafka',
      workerCount,
      1,
    )
    .action((options: RunOptions) => {
      const interrupted = interruption();
      return withWorkspace(program, (workspace) => run(workspace, options, interrupted));
    });
};
