/** The package's root: the library for producers and consumer services. */
import { Workspace } from './app/workspace.js';
import type { ConnectOptions, Lakeweir, TopologyTypes, Untyped } from './client/api.js';
import { Client } from './client/client.js';
import { UsageError } from './diagnostics/errors.js';
import { createLogger } from './diagnostics/logger.js';
import { loadTopology } from './topology/load-topology.js';

export type * from './client/api.js';
export * from './client/client-errors.js';
export type {
  Announcement,
  Command,
  DeadLetter,
  Diqm,
  Dpqm,
  Events,
  LocalTableRun,
  RunEvent,
} from './client/event-kinds.js';
export { BadDataError, LakeweirError, OutageError, UsageError } from './diagnostics/errors.js';

/** Opens a topology's log. The type that `lakeweir types` generates makes every call typed. */
export async function connect<Types extends TopologyTypes = Untyped>({
  topology: file = process.env.LAKEWEIR_TOPOLOGY ?? 'lakeweir.yaml',
  data = process.env.LAKEWEIR_DATA ?? '.lakeweir',
  logLevel = 'warn',
  writeTimeoutMs = 60_000,
}: ConnectOptions = {}): Promise<Lakeweir<Types>> {
  if (!(writeTimeoutMs > 0)) {
    throw new UsageError(`writeTimeoutMs must be above 0, not ${writeTimeoutMs}.`);
  }
  const logger = createLogger(logLevel);
  const home = new Workspace({ topology: loadTopology(file), dataFolder: data, logger });
  return new Client({
    topics: await home.topics(),
    topology: home.topology,
    clock: home.clock,
    logger,
    writeTimeoutMs,
    async runWorker(options) {
      // Only this loads DuckDB and the database drivers, and only for a topology that needs them.
      const { runWorker } = await import('./app/worker.js');
      const workspace = new Workspace(home);
      await runWorker(workspace, options).finally(() => workspace.close());
    },
  }) as Lakeweir<TopologyTypes> as Lakeweir<Types>;
}
