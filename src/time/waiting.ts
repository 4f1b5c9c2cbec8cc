import { OutageError } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import type { Clock } from './clock.js';

/** The promise's value, or undefined once the signal aborts. The work behind it goes on. */
export function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}

/** The promise's value, or undefined after a time or on the signal. The work behind it goes on. */
export async function within<T>(
  promise: Promise<T>,
  durationMs: number,
  clock: Clock,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const settled = new AbortController();
  // A reason saves building an error, with its stack, for each poll.
  const settle = (): void => settled.abort('settled');
  if (signal?.aborted) settle();
  signal?.addEventListener('abort', settle);
  try {
    return await Promise.race([
      promise,
      clock.sleep(durationMs, settled.signal).then(() => undefined),
    ]);
  } finally {
    signal?.removeEventListener('abort', settle);
    settle();
  }
}

/** Waits for all the work, even after a failure, and then rejects with the first in the list. */
export async function allEnded(work: readonly Promise<unknown>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(work))
    if (outcome.status === 'rejected') throw outcome.reason;
}

const RETRY_MS = 1000;

/** Starts the work again after each outage. Resolves undefined as soon as the signal aborts. */
export async function throughOutages<Result>(
  { clock, logger }: { readonly clock: Clock; readonly logger: Logger },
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
