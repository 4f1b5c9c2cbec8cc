import { join } from 'node:path';
import { DuckDb } from '../duckdb/duckdb.js';
import { Stage } from '../lake/stage.js';
import type { Storage } from '../lake/storage.js';
import type { Clock } from '../time/clock.js';
import type { TimeZone } from '../time/time-zone.js';
import type { Entity } from '../topology/entity-schema.js';

/** One entity's Stage, and where it lives. */
export interface Site {
  readonly entity: Entity;
  readonly storage: Storage;
  /** For scratch files. */
  readonly dataFolder: string;
  readonly zone: TimeZone;
  readonly clock: Clock;
}

export interface OpenStage {
  readonly stage: Stage;
  readonly database: DuckDb;
}

/** How far a bridge is behind: in records of its topic, or in staged rows. */
export interface BridgeStatus {
  readonly from: string;
  readonly to: string;
  readonly lag: number;
}

/** A worker has a database for each of its bridges. Larger work spills to disk. */
const MEMORY_LIMIT_MB = 512;

/** The caller closes the database. */
export async function openStage(site: Site): Promise<OpenStage> {
  const { entity, storage, dataFolder, zone, clock } = site;
  const database = await DuckDb.open({
    timezone: zone.name,
    spillFolder: join(dataFolder, 'tmp'),
    memoryLimitMb: MEMORY_LIMIT_MB,
  });
  return { stage: new Stage({ shape: entity, storage, database, clock }), database };
}
