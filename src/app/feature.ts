import type { Pipeline } from '../log/run-job.js';
import type { Workspace } from './workspace.js';

/** One part of the product, as the worker and `status` see it. */
export interface Feature {
  /** In the order that data flows through them. */
  pipelines(workspace: Workspace): Promise<Pipeline[]>;
  /** A flat object for each of its things. */
  status(workspace: Workspace): Promise<object[]>;
}
