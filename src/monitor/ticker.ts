import { OutageError } from '../diagnostics/errors.js';
import { markHeader } from '../events/write-marks.js';
import type { Lane } from '../log/outbox.js';
import type { Clock } from '../time/clock.js';
import type { TablePartition } from './table-partition.js';

export interface TickerOptions {
  readonly partition: TablePartition;
  /** Appends to the same partition. */
  readonly lane: Lane;
  readonly clock: Clock;
  /** Resolves once every write that is now on its way to this partition has arrived. */
  readonly awaitForwarding: () => Promise<void>;
}

const MIN_TICK_GAP_MS = 100;

/**
 * Writes the time into a partition when something is due to expire. The machine's clock only says
 * when to tick. What a tick says is a time that the log gave, so an idle partition takes two:
 * the first learns the time, and the second vouches for it.
 */
export class Ticker {
  readonly #options: TickerOptions;
  #phase: 'idle' | 'asking' | 'ready' | 'sent' = 'idle';
  #vouchedMs = 0;
  #askedMs = Number.NEGATIVE_INFINITY;
  #failure: unknown;

  constructor(options: TickerOptions) {
    this.#options = options;
  }

  /** Call after each batch. */
  advance(): void {
    if (this.#failure) throw this.#failure;
    const { partition, lane, clock } = this.#options;
    const nowMs = clock.now();
    if (this.#phase === 'ready') {
      lane.add(null, null, markHeader({ kind: 'tick', timeMs: this.#vouchedMs }));
      this.#phase = 'sent';
    } else if (this.#phase === 'idle' && Math.abs(nowMs - this.#askedMs) >= MIN_TICK_GAP_MS) {
      if (Math.max(nowMs, partition.logTimeMs) >= partition.nextExpiryMs) void this.#ask(nowMs);
    }
  }

  /** One tick at a time, so that a backlog does not fill with them. */
  sawTick(): void {
    if (this.#phase === 'sent') this.#phase = 'idle';
  }

  async #ask(nowMs: number): Promise<void> {
    this.#phase = 'asking';
    this.#vouchedMs = this.#options.partition.logTimeMs;
    // A task's first tick may know no time to vouch for, so its second need not wait.
    if (this.#vouchedMs > 0) this.#askedMs = nowMs;
    try {
      await this.#options.awaitForwarding();
      this.#phase = 'ready';
    } catch (error) {
      if (!(error instanceof OutageError)) this.#failure = error;
      this.#phase = 'idle';
    }
  }
}
