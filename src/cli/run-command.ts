import { Option } from 'commander';
import type { Workspace } from '../app/workspace.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { tuneEngine } from './engine-flags.js';
import { type AddCommand, type GlobalOptions, interruption, withWorkspace } from './invocation.js';
import { wholeNumber } from './whole-number.js';

interface RunOptions {
  readonly drain?: boolean;
  readonly workers: number;
  readonly console: boolean;
  readonly port?: number;
  readonly host?: string;
}

const MAX_WORKERS = 256;
const MAX_PORT = 65_535;
const DEFAULT_PORT = 7420;
const DEFAULT_HOST = '127.0.0.1';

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
  {
    drain = false,
    workers,
    port,
    host,
    ...options
  }: RunOptions & { readonly topologyFile: string },
  interrupted: AbortSignal,
): Promise<void> {
  const { runWorker } = await import('../app/worker.js');
  const { dismissal, runWorkerGroup, workerIndex } = await import('./worker-processes.js');
  await tuneEngine();
  const worker = workerIndex();
  if (workers > 1) workspace.logger.setBindings({ worker, pid: process.pid });
  if (worker > 0)
    return runWorker(workspace, { stop: AbortSignal.any([interrupted, dismissal()]), drain });

  // Only worker 0 gets here, so this is the place for what a machine does once, such as listening on a port.
  await checkBeforeStart(workspace, workers);
  let runHere = (stop: AbortSignal): Promise<void> => runWorker(workspace, { stop, drain });
  if (options.console && (!drain || port !== undefined)) {
    const { serveWorker } = await import('../server/serve-worker.js');
    runHere = await serveWorker(workspace, {
      ...{ topologyFile: options.topologyFile, workers, drain },
      host: host || DEFAULT_HOST,
      port: port ?? DEFAULT_PORT,
      isOptional: port === undefined && !host,
    });
  }
  await runWorkerGroup({ count: workers, stop: interrupted, drain }, runHere);
}

export const addRunCommand: AddCommand = (program) => {
  program
    .command('run')
    .description('run the pipelines, and serve the console')
    .option('--drain', 'exit once all waiting input is processed')
    .option(
      '--workers <count>',
      'how many processes share the partitions, on Kafka',
      wholeNumber(1, MAX_WORKERS),
      1,
    )
    .addOption(
      new Option(
        '--port <number>',
        `the console's port (default: ${DEFAULT_PORT}; 0 picks a free one)`,
      ).argParser(wholeNumber(0, MAX_PORT)),
    )
    .option(
      '--host <address>',
      `the console's address (default: ${DEFAULT_HOST}); others need LAKEWEIR_TOKEN`,
    )
    .addOption(new Option('--no-console', 'listen on no port').conflicts(['port', 'host']))
    .action((options: RunOptions) => {
      const interrupted = interruption();
      const topologyFile = program.opts<GlobalOptions>().topology;
      return withWorkspace(program, (workspace) =>
        run(workspace, { ...options, topologyFile }, interrupted),
      );
    });
};
