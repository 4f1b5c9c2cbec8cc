import { resolve } from 'node:path';
import type { Surroundings } from '../client/open-topics.js';
import type { Logger } from '../diagnostics/logger.js';
import type { Topics } from '../events/topics.js';
import type { JobSettings } from '../log/run-job.js';
import { type Clock, systemClock } from '../time/clock.js';
import type { Topology } from '../topology/topology-schema.js';

/** A topology with its data folder and its log. Every operation starts from one. */
export class Workspace implements Surroundings {
  readonly topology: Topology;
  readonly dataFolder: string;
  readonly logger: Logger;
  readonly clock: Clock;
  readonly #closers: (() => unknown)[] = [];
  #topics: Promise<Topics> | undefined;

  constructor({
    topology,
    dataFolder,
    logger,
    clock = systemClock,
  }: Omit<Surroundings, 'clock'> & { clock?: Clock }) {
    this.topology = topology;
    this.dataFolder = resolve(dataFolder);
    this.logger = logger;
    this.clock = clock;
  }

  /** Opens the log on first use, so that work on the lake alone needs no broker. */
  topics(): Promise<Topics> {
    this.#topics ??= import('../client/open-topics.js').then(async ({ openTopics }) => {
      const topics = await openTopics(this);
      this.#closers.unshift(() => topics.log.close());
      return topics;
    });
    return this.#topics;
  }

  async jobSettings(): Promise<JobSettings> {
    const { log } = await this.topics();
    const { clock, logger, topology } = this;
    return { log, clock, logger, commitIntervalMs: topology.commitInterval };
  }

  /** Closers run last to first, and the log closes after them all. */
  onClose(closer: () => unknown): void {
    this.#closers.push(closer);
  }

  async close(): Promise<void> {
    for (const closer of this.#closers.splice(0).reverse()) await closer();
  }
}
