import { join } from 'node:path';
import { LakeweirError, messageOf } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import { type DuckDb, withDuckDb } from '../duckdb/duckdb.js';
import { Stage } from '../lake/stage.js';
import type { StageShape } from '../lake/stage-shape.js';
import type { StageView } from '../lake/stage-view.js';
import type { Storage } from '../lake/storage.js';
import type { Clock } from '../time/clock.js';
import { checkWhere } from './check-where.js';
import type { LocalTable } from './local-table.js';
import { withTarget } from './open-target.js';
import type { RunEvents } from './run-events.js';
import { TableStore } from './table-store.js';
import type { Database } from './target.js';

/** With Node's own and the target's, a run stays under 1 GB. DuckDB spills the rest. */
const DUCKDB_MEMORY_MB = 512;
/** Such as a value that `where` can't convert, or a full disk. */
const DUCKDB_ERROR = /^[A-Z][\w ]* Error: /;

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

/** Gives `work` the source's Stage as it is now, once the table's `where` is known to be sound. */
export async function withSource<Result>(
  { table, source: shape, storage, clock, timezone, folder }: Site,
  work: (view: StageView, duckDb: DuckDb) => Promise<Result>,
  spillFolder = join(folder, '..', '..', 'tmp'),
): Promise<Result> {
  const options = { timezone, spillFolder, memoryLimitMb: DUCKDB_MEMORY_MB };
  try {
    return await withDuckDb(options, async (database) => {
      await checkWhere(database, table, shape);
      return work(await new Stage({ shape, storage, database, clock }).view(), database);
    });
  } catch (error) {
    if (error instanceof LakeweirError || !DUCKDB_ERROR.test(messageOf(error))) throw error;
    const advice = table.where === undefined ? '' : `\nCheck its where: ${table.where}`;
    throw new LakeweirError(
      `Local table ${table.name}, reading ${shape.name}: ${messageOf(error).split('\n')[0]}${advice}`,
    );
  }
}
