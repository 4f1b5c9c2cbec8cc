import { type FSWatcher, watch } from 'node:fs';
import type { Clock } from '../../time/clock.js';

const LOOK_MS = 25;
/** After this many looks in vain it rests, until the file system tells of a write. */
const LOOKS_BEFORE_REST = 40;
const REST_MS = 1000;

/**
 * Tells waiting readers when any process has written to the log. SQLite can only be asked, so all
 * readers share one loop that asks. A commit shows some time after the write that the file system
 * reports, so such a report only starts the asking again.
 */
export class AppendWatch {
  readonly #folder: string;
  readonly #clock: Clock;
  readonly #readVersion: () => Promise<number>;
  /** By the way to wake it, the version that each reader has seen. */
  readonly #waiting = new Map<() => void, number>();
  #isLooking = false;
  #vainLooks = 0;
  #resting: AbortController | undefined;
  #notifier: FSWatcher | undefined;

  constructor(folder: string, clock: Clock, readVersion: () => Promise<number>) {
    this.#folder = folder;
    this.#clock = clock;
    this.#readVersion = readVersion;
  }

  /** Resolves true once the version is another, and false after the time or on the signal. */
  async changeFrom(version: number, waitMs: number, wake?: AbortSignal): Promise<boolean> {
    if (waitMs <= 0 || wake?.aborted) return false;
    const over = new AbortController();
    let hasChanged = false;
    const end = (): void => over.abort('over');
    const tell = (): void => {
      hasChanged = true;
      end();
    };
    this.#waiting.set(tell, version);
    wake?.addEventListener('abort', end);
    if (!this.#isLooking) void this.#keepLooking();
    await this.#clock.sleep(waitMs, over.signal);
    wake?.removeEventListener('abort', end);
    this.#waiting.delete(tell);
    return hasChanged;
  }

  /** Something may have been written. */
  stir(): void {
    this.#vainLooks = 0;
    this.#resting?.abort('stirred');
  }

  /** The readers that wait find the log closed. */
  close(): void {
    this.#notifier?.close();
    for (const tell of this.#waiting.keys()) tell();
    this.#waiting.clear();
    this.stir();
  }

  async #keepLooking(): Promise<void> {
    this.#isLooking = true;
    while (this.#waiting.size > 0) {
      await (this.#vainLooks++ < LOOKS_BEFORE_REST ? this.#clock.sleep(LOOK_MS) : this.#rest());
      // NaN wakes every reader, and its own read then meets the failure.
      const version = await this.#readVersion().catch(() => Number.NaN);
      for (const [tell, seen] of this.#waiting) {
        if (seen === version) continue;
        this.#vainLooks = 0;
        tell();
      }
    }
    this.#isLooking = false;
  }

  async #rest(): Promise<void> {
    try {
      const stir = (): void => this.stir();
      this.#notifier ??= watch(this.#folder, { persistent: false }, stir).on('error', stir);
    } catch {
      // The system has run out of watches, so a write is found when the rest ends.
    }
    this.#resting = new AbortController();
    await this.#clock.sleep(REST_MS, this.#resting.signal);
    this.#resting = undefined;
  }
}
