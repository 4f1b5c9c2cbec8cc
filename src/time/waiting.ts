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

/** The promise's value, or undefined after a time. The work behind it goes on. */
export async function within<T>(
  promise: Promise<T>,
  durationMs: number,
  clock: Clock,
): Promise<T | undefined> {
  const settled = new AbortController();
  try {
    return await Promise.race([
      promise,
      clock.sleep(durationMs, settled.signal).then(() => undefined),
    ]);
  } finally {
    // A reason saves building an error, with its stack, for each poll.
    settled.abort('settled');
  }
}
