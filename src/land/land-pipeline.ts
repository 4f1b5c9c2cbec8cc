import { defer, EMPTY, merge, type Observable, of, repeat } from 'rxjs';
import { messageOf } from '../diagnostics/errors.js';
import { landEvent } from '../events/land-events.js';
import type { Topics } from '../events/topics.js';
import type { Topic } from '../log/event-log.js';
import { JobPipeline, type JobSettings, type Pipeline } from '../log/run-job.js';
import { Turns } from '../time/turns.js';
import { ingestAnnounced } from './ingest.js';
import type { Outcome } from './ingest-pass.js';
import { LandProcessor } from './land-processor.js';
import { LandWatcher } from './land-watcher.js';
import type { Site } from './site.js';

/** How often Land is listed, and waiting or failed work is tried again, without any event. */
const RESCAN_MS = 5000;
const MIN_SCAN_GAP_MS = 50;
/** How often an entity with nothing in Land has its replaced files removed. */
const IDLE_PASS_MS = 600_000;

function logOutcome({ logger, entity }: Site, outcome: Outcome): void {
  if ('batch' in outcome) {
    const { batch, mode, asOf, files, read, staged, rejected } = outcome.batch.record;
    const figures = { batch, mode, asOf, files, read, staged, rejected };
    logger.info({ entity: entity.name, ...figures }, 'Staged a batch');
  } else if (outcome.isNews) {
    const { file, status, reason } = outcome.file;
    logger[status === 'held' ? 'warn' : 'info'](
      { entity: entity.name, file, status },
      reason ?? '',
    );
  }
}

/** Watches each entity's Land, and consumes the `land` events. */
export class LandPipeline implements Pipeline {
  readonly #watched: ReadonlyMap<Site, LandWatcher>;
  readonly #job: JobPipeline;
  /** The entities whose Land the last pass left empty. */
  readonly #idle = new Set<Site>();
  readonly #lastPassMs = new Map<Site, number>();
  readonly #turns = new Turns();
  #stop: AbortSignal | undefined;

  constructor(sites: readonly Site[], topics: Topics, topic: Topic, settings: JobSettings) {
    this.#watched = new Map(sites.map((site) => [site, new LandWatcher(site, topics)]));
    const byName = new Map(sites.map((site) => [site.entity.name, site]));
    this.#job = new JobPipeline(topic.name, topic, settings, async (partition) => {
      const reader = topics.eventReader(landEvent);
      const deadLetters = await topics.deadLetters();
      const ingest = (site: Site): Promise<void> => this.#surviving(site, () => this.#pass(site));
      return new LandProcessor({ sites: byName, topic, partition, reader, deadLetters, ingest });
    });
  }

  run(stop: AbortSignal): Observable<unknown> {
    this.#stop = stop;
    const watching = [...this.#watched].map(([site, watcher]) => this.#watch(site, watcher, stop));
    return merge(this.#job.run(stop), ...watching);
  }

  async drain(stop: AbortSignal): Promise<void> {
    await this.#job.drain(stop);
    await Promise.all(
      [...this.#watched].map(async ([site, watcher]) => {
        const longestMs = (await watcher.scan()).reduce((most, each) => Math.max(most, each), 0);
        if (longestMs === 0) return;
        await site.clock.sleep(longestMs + MIN_SCAN_GAP_MS, stop);
        await watcher.scan();
      }),
    );
    await this.#job.drain(stop);
    // Here a failure ends the run, where a worker that stays would try again later.
    for (const site of this.#watched.keys()) await this.#pass(site);
  }

  #watch(site: Site, watcher: LandWatcher, stop: AbortSignal): Observable<void> {
    let isCaughtUp = false;
    const round = async (): Promise<void> => {
      const changed = new AbortController();
      const notifier = site.folder.watch(() => changed.abort());
      let waitMs = RESCAN_MS;
      await this.#surviving(site, async () => {
        // Events that producers published meanwhile may give files their dates, so they go first.
        if (!isCaughtUp) await this.#job.drain(stop);
        isCaughtUp = true;
        if (stop.aborted) return;
        waitMs = (await watcher.scan()).reduce((least, each) => Math.min(least, each), waitMs);
        await this.#passIfDue(site);
      });
      await site.clock.sleep(waitMs, AbortSignal.any([stop, changed.signal]));
      notifier?.close();
      // A file that is being written tells of every block.
      const gapMs = changed.signal.aborted ? Math.min(site.entity.settle / 4, waitMs) : 0;
      await site.clock.sleep(Math.max(gapMs, MIN_SCAN_GAP_MS), stop);
    };
    return defer(round).pipe(repeat({ delay: () => (stop.aborted ? EMPTY : of(0)) }));
  }

  /** Picks up what no event brings: a schedule, a failed write, or what a killed command left. */
  async #passIfDue(site: Site): Promise<void> {
    const sinceMs = Math.abs(site.clock.now() - (this.#lastPassMs.get(site) ?? -Infinity));
    if (sinceMs < RESCAN_MS) return;
    const isEmpty = (await site.folder.names()).length === 0;
    const isIdle = isEmpty && this.#idle.has(site) && sinceMs < IDLE_PASS_MS;
    await (isIdle ? site.publishAudit() : this.#pass(site));
  }

  /** One pass runs at a time, so that the worker's memory doesn't grow with its entities. */
  async #pass(site: Site): Promise<void> {
    const pass = this.#turns.take(async () => {
      if (this.#stop?.aborted) return;
      this.#idle.delete(site);
      try {
        await ingestAnnounced({ ...site, stop: this.#stop }, (each) => logOutcome(site, each));
        if ((await site.folder.names()).length === 0) this.#idle.add(site);
      } finally {
        this.#lastPassMs.set(site, site.clock.now());
      }
    });
    await pass.finally(() => site.publishAudit());
  }

  /** A full disk or a broker that is away stops no other work. The next rescan tries again. */
  async #surviving({ logger, entity }: Site, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (this.#stop?.aborted) return;
      logger.error({ entity: entity.name }, `${messageOf(error)} Trying again soon.`);
    }
  }
}
