import type { Clock } from '../../src/time/clock.js';
import { Chance } from '../support/chance.js';

const START_MS = Date.UTC(2026, 2, 4);
const MAX_EVENTS = 2_000_000;

interface Timer {
  readonly timeMs: number;
  readonly action: () => void;
}

/** Virtual time. One event runs at a time, with every promise that it settles. */
export class World {
  /** The one that is running, for code that takes no clock. */
  static current: World;

  readonly chance: Chance;
  nowMs = START_MS;
  events = 0;
  /** The latest first. */
  readonly #timers: Timer[] = [];

  constructor(seed: number) {
    this.chance = new Chance(seed);
    World.current = this;
  }

  after(delayMs: number, action: () => void): Timer {
    const timer = { timeMs: this.nowMs + Math.max(0, Math.ceil(delayMs)), action };
    const index = this.#timers.findLastIndex(({ timeMs }) => timeMs > timer.timeMs);
    this.#timers.splice(index + 1, 0, timer);
    return timer;
  }

  cancel(timer: Timer): void {
    const index = this.#timers.indexOf(timer);
    if (index >= 0) this.#timers.splice(index, 1);
  }

  async run(durationMs: number): Promise<void> {
    const endMs = this.nowMs + durationMs;
    for (;;) {
      await new Promise(setImmediate);
      if ((this.#timers.at(-1)?.timeMs ?? Number.POSITIVE_INFINITY) > endMs) break;
      if (++this.events > MAX_EVENTS) throw new Error('Time stands still, or nothing ever rests.');
      const { timeMs, action } = this.#timers.pop()!;
      this.nowMs = timeMs;
      action();
    }
    this.nowMs = endMs;
  }
}

/** A process's view of time. A dead one never wakes again, at whichever await it stands. */
export class Life implements Clock {
  isDead = false;
  readonly #world: World;
  #frozenUntilMs = 0;

  constructor(world: World) {
    this.#world = world;
  }

  now(): number {
    return this.#world.nowMs;
  }

  sleep(durationMs: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#world.cancel(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = this.after(durationMs, wake);
      signal?.addEventListener('abort', wake);
    });
  }

  after(delayMs: number, action: () => void): Timer {
    return this.#world.after(delayMs, () => {
      const frozenMs = this.#frozenUntilMs - this.now();
      if (frozenMs > 0) this.after(frozenMs, action);
      else if (!this.isDead) action();
    });
  }

  freeze(durationMs: number): void {
    this.#frozenUntilMs = this.now() + durationMs;
  }
}
