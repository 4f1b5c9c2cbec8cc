import type { Logger } from '../diagnostics/logger.js';
import type { Topics } from '../events/topics.js';
import type { Clock } from '../time/clock.js';

/** What the parts of the library share. */
export interface Connection {
  readonly topics: Topics;
  readonly clock: Clock;
  readonly logger: Logger;
}
