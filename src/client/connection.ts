import { OutageError } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import type { Topics } from '../events/topics.js';
import type { Clock } from '../time/clock.js';
import { untilAborted } from '../time/waiting.js';

const RETRY_MS = 1000;

/** What the parts of the library share. */
export interface Connection {
  readonly topics: Topics;
  readonly clock: Clock;
  readonly logger: Logger;
}

/** Starts the work again after each outage. Resolves undefined as soon as the signal aborts. */
export async function throughOutages<Result>(
  { clock, logger }: Connection,
  stop: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  while (!stop.aborted) {
    try {
      return await untilAborted(work(), stop);
    } catch (error) {
      if (!(error instanceof OutageError)) throw error;
      logger.warn(`${error.message} Retrying.`);
      await clock.sleep(RETRY_MS, stop);
    }
  }
  return undefined;
}
