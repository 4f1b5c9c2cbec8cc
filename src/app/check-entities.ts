import type { DuckDb } from '../duckdb/duckdb.js';
import { stageStorage } from '../lake/lake-folders.js';
import { Stage } from '../lake/stage.js';
import { createReader } from '../land/batch-loader.js';
import { checkWhere } from '../populate/check-where.js';
import { defineLocalTable } from '../populate/local-table.js';
import type { Workspace } from './workspace.js';

/** Rejects when an expression can't work, or columns have changed in a way that Stage can't follow. */
export async function checkEntities(workspace: Workspace, database: DuckDb): Promise<void> {
  const { topology, dataFolder, clock } = workspace;
  // The S3 client is slow to load.
  const bucketLake = topology.lake && (await import('./lake.js'));
  for (const entity of topology.entities.values()) {
    if (entity.source === undefined)
      await createReader({ entity, database, zone: topology.timezone });
    const storage =
      bucketLake?.storageOf(workspace, entity.name) ?? stageStorage(dataFolder, entity.name);
    await new Stage({ shape: entity, storage, database, clock }).view();
  }
  for (const section of topology.localTables.values()) {
    const source = topology.entities.get(section.source)!;
    await checkWhere(database, defineLocalTable(section, source), source);
  }
}
