import type { DuckDb } from '../duckdb/duckdb.js';
import type { Pipeline } from '../log/run-job.js';
import type { Workspace } from './workspace.js';

/** One part of the product, as the worker, `validate` and `status` see it. */
export interface Feature {
  /** Checks that need more than the topology's schema. Rejects with a LakeweirError. */
  validate?(workspace: Workspace, sharedDatabase: () => Promise<DuckDb>): Promise<void>;
  /** In the order that data flows through them. */
  pipelines(workspace: Workspace): Promise<Pipeline[]>;
  /** A flat object for each of its things. */
  status(workspace: Workspace): Promise<object[]>;
}
