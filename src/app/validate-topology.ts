import { openLakeDatabase } from './lake-database.js';
import type { Workspace } from './workspace.js';

/** The checks that need more than the topology's schema. It loads no pipeline, to stay quick. */
export async function validateTopology(workspace: Workspace): Promise<void> {
  if (workspace.topology.entities.size === 0) return;
  // DuckDB starts on another thread, while the checks load.
  const [database, { checkEntities }] = await Promise.all([
    openLakeDatabase(workspace),
    import('./check-entities.js'),
  ]);
  await checkEntities(workspace, database).finally(() => database.close());
}
