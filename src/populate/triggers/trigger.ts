import type { PopulateRequest } from '../populate.js';

export type Due = Omit<PopulateRequest, 'requestedBy' | 'rebuild'>;

/**
 * Says when a table should be populated. It saves nothing: after a restart it may ask again for a
 * run that has been made, under the same id or with `unlessAt`, and that changes nothing.
 */
export interface Trigger {
  /** What has come due since the last call. Called several times a second, so it must be cheap. */
  poll(): Promise<Due | undefined>;
}
