import { messageOf } from '../../diagnostics/errors.js';
import type { Clock } from '../../time/clock.js';
import { within } from '../../time/waiting.js';

export interface Reading<Value> {
  readonly value: Value | undefined;
  /** Why the last attempt failed. The value is then an earlier one. */
  readonly problem: string | null;
}

const MIN_REST_MS = 1000;
/** A gauge rests this many times as long as it worked. */
const REST_FACTOR = 50;
const MAX_REST_MS = 300_000;

export const restAfter = (workedMs: number): number =>
  Math.min(workedMs * REST_FACTOR, MAX_REST_MS);

/** A figure that takes work to get. However many ask, it is measured for about 2% of the time. */
export class Gauge<Value> {
  readonly #measure: () => Promise<Value>;
  readonly #clock: Clock;
  readonly #maxRestMs: number;
  #reading: Reading<Value> = { value: undefined, problem: null };
  #measuring: Promise<void> | undefined;
  #dueMs = 0;

  /** `maxRestMs` is for work that is mostly waiting, where the time taken overstates the cost. */
  constructor(measure: () => Promise<Value>, clock: Clock, maxRestMs = MAX_REST_MS) {
    this.#measure = measure;
    this.#clock = clock;
    this.#maxRestMs = maxRestMs;
  }

  get last(): Reading<Value> {
    return this.#reading;
  }

  /** Measures again if that is due, and gives the last reading if it takes longer than the patience. */
  async read(patienceMs: number): Promise<Reading<Value>> {
    if (this.#clock.now() >= this.#dueMs) {
      this.#measuring ??= this.#refresh().finally(() => {
        this.#measuring = undefined;
      });
    }
    if (this.#measuring) await within(this.#measuring, patienceMs, this.#clock);
    return this.#reading;
  }

  /** Something has changed that a person expects to see. */
  expire(): void {
    this.#dueMs = 0;
  }

  async #refresh(): Promise<void> {
    const startMs = this.#clock.now();
    try {
      this.#reading = { value: await this.#measure(), problem: null };
    } catch (error) {
      this.#reading = { value: this.#reading.value, problem: messageOf(error) };
    }
    const endMs = this.#clock.now();
    const restMs = Math.min(restAfter(endMs - startMs), this.#maxRestMs);
    this.#dueMs = endMs + Math.max(restMs, MIN_REST_MS);
  }
}
