import type { Logger } from '../diagnostics/logger.js';
import type { Cursor } from '../lake/stage-view.js';
import type { Storage } from '../lake/storage.js';
import type { Clock } from '../time/clock.js';
import type { TimeZone } from '../time/time-zone.js';
import type { Entity } from '../topology/entity-schema.js';
import type { Land } from './land.js';
import type { RequestFile } from './requests.js';

/** One entity, and where it lives. */
export interface Site {
  readonly entity: Entity;
  readonly folder: Land;
  readonly requests: RequestFile;
  /** Of its Stage. */
  readonly storage: Storage;
  /** For caches and scratch files. */
  readonly dataFolder: string;
  readonly zone: TimeZone;
  readonly clock: Clock;
  readonly logger: Logger;
  /** Ends a wait for the lock, and a pass after its current batch. */
  readonly stop?: AbortSignal | undefined;
  /** Resolves how to release the entity's lock, or undefined while another holds it. */
  tryLock(): Promise<(() => unknown) | undefined>;
  /** Where the readers of its Stage stand. */
  readers(): Promise<readonly Cursor[]>;
  /** Publishes the audit events of what has been committed. */
  publishAudit(): Promise<void>;
}
