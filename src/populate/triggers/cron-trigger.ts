import { Cron } from 'croner';
import { type Site, withStore } from '../site.js';
import type { Due, Trigger } from './trigger.js';

/** Due on a schedule. Times that passed since the table's last run make one run between them. */
export class CronTrigger implements Trigger {
  readonly #site: Site;
  readonly #schedule: Cron;
  readonly #createdAtMs: number;
  #nextMs: number | undefined;

  constructor(site: Site, pattern: string) {
    this.#site = site;
    this.#schedule = new Cron(pattern, { timezone: site.timezone });
    this.#createdAtMs = site.clock.now();
  }

  async poll(): Promise<Due | undefined> {
    const site = this.#site;
    if (this.#nextMs === undefined) {
      const lastRun = await withStore(site, 'read', (store) => store.lastRun());
      this.#nextMs = this.#after(lastRun?.committedAtMs ?? this.#createdAtMs);
    }
    const [dueMs, nowMs] = [this.#nextMs, site.clock.now()];
    if (dueMs > nowMs) return undefined;
    this.#nextMs = this.#after(nowMs);
    return { id: `cron-${new Date(dueMs).toISOString()}` };
  }

  #after(timeMs: number): number {
    return this.#schedule.nextRun(new Date(timeMs))?.getTime() ?? Infinity;
  }
}
