export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Resolves after the time, or early when the signal aborts. Never rejects. */
  sleep(durationMs: number, signal?: AbortSignal): Promise<void>;
}

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (durationMs, signal) =>
    new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(Math.max(durationMs, 0), MAX_TIMER_MS));
      signal?.addEventListener('abort', wake);
      if (signal?.aborted) wake();
    }),
};
