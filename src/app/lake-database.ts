import { join } from 'node:path';
import { DuckDb } from '../duckdb/duckdb.js';
import type { Workspace } from './workspace.js';

/** A database for work on the lake that needs no entity's lock. The caller closes it. */
export const openLakeDatabase = ({ topology, dataFolder }: Workspace): Promise<DuckDb> =>
  DuckDb.open({ timezone: topology.timezone.name, spillFolder: join(dataFolder, 'tmp') });
