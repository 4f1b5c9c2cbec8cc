import type { Correlator } from '../../correlator/correlator.js';
import type { MonitorRules } from '../../correlator/rules.js';
import { committedState } from '../../monitor/committed-state.js';
import { monitorsOn } from '../../monitor/monitor-rules.js';
import type { Table } from '../../topology/monitor-schema.js';
import type { MonitorReport } from '../reports.js';
import type { Workspace } from '../workspace.js';
import { Gauge, restAfter } from './gauge.js';
import { liveCorrelators } from './live-correlators.js';
import {
  mergeSummaries,
  type PendingSummary,
  quickPendingCount,
  sum,
  summarize,
} from './pending-summary.js';

/** Older summaries are not charted. */
const CHARTED_FOR_MS = 60_000;

/**
 * What waits in a table's monitors. This process's partitions are looked at where they are. Other
 * workers' are restored from the log, one at a time, in the background, and only while someone asks.
 */
export class TableWatch {
  readonly monitors: readonly MonitorRules[];
  readonly #workspace: Workspace;
  readonly #table: Table;
  readonly #partitions: number;
  /** By partition, then by monitor. */
  readonly #summaries = new Map<number, PendingSummary[]>();
  readonly #others: Gauge<void>;
  #ownDueMs = 0;

  constructor(workspace: Workspace, table: Table, partitions: number) {
    this.monitors = monitorsOn(workspace.topology, table);
    this.#workspace = workspace;
    this.#table = table;
    this.#partitions = partitions;
    this.#others = new Gauge(() => this.#readOthers(), workspace.clock);
  }

  /** In the order of `monitors`. */
  async reports(patienceMs: number): Promise<MonitorReport[]> {
    if (this.#live().size < this.#partitions) await this.#others.read(patienceMs);
    const { clock } = this.#workspace;
    const nowMs = clock.now();
    if (nowMs >= this.#ownDueMs) {
      for (const [partition, correlators] of this.#live()) this.#note(partition, correlators);
      this.#ownDueMs = nowMs + restAfter(clock.now() - nowMs);
    }
    return this.monitors.map(({ name, watch, key }, index) => {
      const partitions = this.#eachPartition((each) => this.#summaries.get(each)?.[index]);
      const watched = watch.filter((column) => !key.includes(column));
      return mergeSummaries(name, watched, partitions, nowMs);
    });
  }

  /** Why other workers' partitions can't be read. */
  get problem(): string | null {
    return this.#live().size < this.#partitions ? this.#others.last.problem : null;
  }

  /** Of all monitors, where that takes no work. Else NaN. */
  quickPending(): number {
    const live = this.#live();
    const sinceMs = this.#workspace.clock.now() - CHARTED_FOR_MS;
    const countOf = (partition: number, index: number): number => {
      const correlator = live.get(partition)?.[index];
      const summary = this.#summaries.get(partition)?.[index];
      const counted = summary && summary.takenMs > sinceMs ? summary.pending : Number.NaN;
      return (correlator && quickPendingCount(correlator)) ?? counted;
    };
    return sum(this.monitors.flatMap((_, at) => this.#eachPartition((each) => countOf(each, at))));
  }

  /** By monitor, how many tuples there have been. Undefined unless this process serves every partition. */
  ownTuples(): number[] | undefined {
    const live = [...this.#live().values()];
    if (live.length < this.#partitions) return undefined;
    return this.monitors.map((_, index) => sum(live.map((each) => each[index]!.counts.tuples)));
  }

  #live(): Map<number, readonly Correlator[]> {
    return liveCorrelators(this.#workspace.topology, this.#table);
  }

  #eachPartition<Value>(valueAt: (partition: number) => Value): Value[] {
    return Array.from({ length: this.#partitions }, (_, partition) => valueAt(partition));
  }

  #note(partition: number, correlators: readonly Correlator[]): void {
    const nowMs = this.#workspace.clock.now();
    const summaries = correlators.map((each) => summarize(each, this.#partitions, nowMs));
    this.#summaries.set(partition, summaries);
  }

  async #readOthers(): Promise<void> {
    // The embedded log has no other worker, so what is not served is about to be.
    if (!this.#workspace.topology.kafka) return;
    const topics = await this.#workspace.topics();
    const partitions = this.#partitions;
    for (let partition = 0; partition < partitions; partition++) {
      if (this.#live().has(partition)) continue;
      const place = { partition, partitions };
      const { correlators } = await committedState(topics, this.#table, this.monitors, place);
      this.#note(partition, correlators);
    }
  }
}
