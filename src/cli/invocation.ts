import type { Command } from 'commander';
import type { Workspace } from '../app/workspace.js';
import { Output } from './output.js';

export interface GlobalOptions {
  readonly topology: string;
  readonly data: string;
  readonly json?: boolean;
  readonly logLevel: string;
}

/** Adds a command. It imports what it needs inside its action, so that `--help` stays quick. */
export type AddCommand = (program: Command) => void;

export const outputOf = (program: Command): Output =>
  new Output(program.opts<GlobalOptions>().json === true);

/** Loads the topology, runs the work and closes what it opened. */
export async function withWorkspace(
  program: Command,
  work: (workspace: Workspace, output: Output) => Promise<void>,
): Promise<void> {
  const options = program.opts<GlobalOptions>();
  const { loadTopology } = await import('../topology/load-topology.js');
  const { createLogger } = await import('../diagnostics/logger.js');
  const { Workspace } = await import('../app/workspace.js');
  const workspace = new Workspace({
    topology: loadTopology(options.topology),
    dataFolder: options.data,
    logger: createLogger(options.logLevel),
  });
  try {
    await work(workspace, outputOf(program));
  } finally {
    await workspace.close();
  }
}

/** Aborts on the first SIGINT or SIGTERM. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const interrupted = new AbortController();
  const interrupt = (): void => {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    interrupted.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return interrupted.signal;
}
