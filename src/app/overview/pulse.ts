import type { Topics } from '../../events/topics.js';
import type { Topic } from '../../log/event-log.js';
import { jobActivity } from '../../log/job-activity.js';
import { jobNameOf } from '../../monitor/monitor-rules.js';
import { sourceJobNameOf } from '../../monitor/sources/source-pipeline.js';
import type { Table } from '../../topology/monitor-schema.js';
import { topicSourcesOf } from '../../topology/source-schema.js';
import type { PulsePoint } from '../reports.js';
import type { Workspace } from '../workspace.js';
import { Gauge } from './gauge.js';
import { sum } from './pending-summary.js';
import { TableWatch } from './table-watch.js';

/** How far something has got. */
export interface Meter {
  /** Rises with each record. */
  readonly total: number;
  /** Totals that are counted in different ways can't be compared. */
  readonly basis: 'offsets' | 'rows';
  readonly lag: number;
  readonly perSecond: number;
}

/** By the id of a node in the flow. */
export type Meters = ReadonlyMap<string, Meter>;
type Count = Omit<Meter, 'perSecond'>;

const IDLE_SAMPLE_MS = 10_000;
const HISTORY_MS = 15 * 60_000;

/** Throughput and lag, from offsets alone, so that it is cheap enough to take when nobody looks. */
export class Pulse {
  readonly meters: Gauge<Meters>;
  readonly #workspace: Workspace;
  readonly #history: PulsePoint[];
  readonly #topics = new Map<string, Topic>();
  readonly #watches = new Map<string, TableWatch>();
  #sampledMs = 0;

  /** The history is the caller's, so that it outlasts a change of topology. */
  constructor(workspace: Workspace, history: PulsePoint[]) {
    this.#workspace = workspace;
    this.#history = history;
    this.meters = new Gauge(() => this.#sample(), workspace.clock, 1000);
  }

  async keepSampling(stop: AbortSignal): Promise<void> {
    const { clock } = this.#workspace;
    for (await clock.sleep(1000, stop); !stop.aborted; await clock.sleep(IDLE_SAMPLE_MS, stop)) {
      if (clock.now() - this.#sampledMs > IDLE_SAMPLE_MS / 2) await this.meters.read(0);
    }
  }

  /** Undefined until the table's topic exists. */
  async watchOf(table: Table): Promise<TableWatch | undefined> {
    const topics = await this.#workspace.topics();
    const writes = await this.#find(topics.qualified(`writes.${table.name}`));
    if (writes && !this.#watches.has(table.name))
      this.#watches.set(table.name, new TableWatch(this.#workspace, table, writes.partitions));
    return this.#watches.get(table.name);
  }

  async #find(name: string): Promise<Topic | undefined> {
    const { log } = await this.#workspace.topics();
    const topic = this.#topics.get(name) ?? (await log.findTopic(name));
    if (topic) this.#topics.set(name, topic);
    return topic;
  }

  /** With a job, the total is what that has processed. */
  async #count({ log }: Topics, name: string, job?: string): Promise<Count> {
    const topic = await this.#find(name);
    if (!topic) return { total: 0, basis: 'offsets', lag: 0 };
    const progress =
      job && (await log.progress({ name: job, partitions: topic.partitions, input: name }));
    const bounds = await log.bounds(topic);
    const reached = bounds.map(({ start, end }, at) => (progress ? (progress[at] ?? start) : end));
    const lag = sum(bounds.map(({ stable }, at) => Math.max(stable - reached[at]!, 0)));
    return { total: sum(reached), basis: 'offsets', lag };
  }

  async *#countsOf(topics: Topics, table: Table): AsyncGenerator<[string, Count]> {
    const watch = await this.watchOf(table);
    const monitors = watch?.monitors ?? [];
    const job = monitors.length > 0 ? topics.qualified(jobNameOf(table)) : undefined;
    const writes = topics.qualified(`writes.${table.name}`);
    yield [`table:${table.name}`, await this.#count(topics, writes, job)];
    for (const { topic } of topicSourcesOf(table)) {
      const reader = job && topics.qualified(sourceJobNameOf(table));
      yield [`topic:${topic}:${table.name}`, await this.#count(topics, topic, reader)];
    }
    // Kafka's offsets also count the markers of transactions, so a monitor's own count is better.
    const own = watch?.ownTuples();
    for (const [index, { name }] of monitors.entries()) {
      const count: Count = own
        ? { total: own[index]!, basis: 'rows', lag: 0 }
        : await this.#count(topics, topics.qualified(`tuples.${name}`));
      yield [`monitor:${name}`, count];
    }
  }

  async #sample(): Promise<Meters> {
    const { topology, clock } = this.#workspace;
    const topics = await this.#workspace.topics();
    const timeMs = clock.now();
    const seconds = (timeMs - this.#sampledMs) / 1000;
    const meters = new Map<string, Meter>();
    for (const table of topology.tables.values()) {
      for await (const [id, count] of this.#countsOf(topics, table)) {
        const before = this.meters.last.value?.get(id);
        const gain = before?.basis === count.basis ? Math.max(count.total - before.total, 0) : 0;
        meters.set(id, { ...count, perSecond: gain / seconds });
      }
    }
    this.#sampledMs = timeMs;
    this.#chart(meters, timeMs);
    return meters;
  }

  #chart(meters: Meters, timeMs: number): void {
    const total = (kind: string, figure: 'perSecond' | 'lag'): number =>
      sum([...meters].filter(([id]) => id.startsWith(kind)).map(([, meter]) => meter[figure]));
    const pending = sum([...this.#watches.values()].map((watch) => watch.quickPending()));
    const isCounted = !Number.isNaN(pending) && jobActivity.stalledJobs().length === 0;
    this.#history.push({
      timeMs,
      writesPerSecond: total('table:', 'perSecond'),
      tuplesPerSecond: total('monitor:', 'perSecond'),
      lag: total('', 'lag'),
      pending: isCounted ? pending : null,
    });
    while (this.#history[0]!.timeMs < timeMs - HISTORY_MS) this.#history.shift();
  }
}
