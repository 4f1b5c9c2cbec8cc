import { join } from 'node:path';
import type { Logger } from '../diagnostics/logger.js';
import { type DuckDb, withDuckDb } from '../duckdb/duckdb.js';
import { Stage } from '../lake/stage.js';
import type { StageShape } from '../lake/stage-shape.js';
import type { StageView } from '../lake/stage-view.js';
import type { Storage } from '../lake/storage.js';
import type { Clock } from '../time/clock.js';
import type { LocalTable } from './local-table.js';
import { withTarget } from './open-target.js';
import type { RunEvents } from './run-events.js';
import { TableStore } from './table-store.js';
import type { Database } from './target.js';

/** With Node's own and the target's, a run stays under 1 GB. DuckDB spills the rest. */
const DUCKDB_MEMORY_MB = 512;

/** A local table with all that work on it needs. */
export interface Site {
  readonly table: LocalTable;
  readonly database: Database;
  readonly source: StageShape;
  readonly storage: Storage;
  /** The table's own, for runs under way. */
  readonly folder: string;
  readonly timezone: string;
  readonly events: RunEvents;
  readonly clock: Clock;
  readonly logger: Logger;
}

export const withStore = <Result>(
  site: Site,
  purpose: 'read' | 'write',
  work: (store: TableStore) => Promise<Result>,
): Promise<Result> =>
  withTarget(site.database, purpose, (target) => work(new TableStore(target, site.table.name)));

/** Gives `work` the source's Stage as it is now. */
export function withSource<Result>(
  { source: shape, storage, clock, timezone, folder }: Site,
  work: (view: StageView, duckDb: DuckDb) => Promise<Result>,
  spillFolder = join(folder, '..', '..', 'tmp'),
): Promise<Result> {
  return withDuckDb({ timezone, spillFolder, memoryLimitMb: DUCKDB_MEMORY_MB }, async (database) =>
    work(await new Stage({ shape, storage, database, clock }).view(), database),
  );
}
