import type { Observable } from 'rxjs';
import type { MonitorRules } from '../correlator/rules.js';
import { LakeweirError } from '../diagnostics/errors.js';
import type { RowShape } from '../events/row-shape.js';
import { expiredShape, tupleShape } from '../events/table-shapes.js';
import type { Topics } from '../events/topics.js';
import { awaitProgress, JobPipeline, type JobSettings, type Pipeline } from '../log/run-job.js';
import type { Table } from '../topology/monitor-schema.js';
import { keepPace } from './keep-pace.js';
import { LivePartition, type LivePlan, type RowOutput } from './live-partition.js';
import { jobNameOf } from './monitor-rules.js';
import type { SnapshotPlan } from './replay/snapshot-taker.js';
import { ensureSnapshotTopic, rulesInForce, SnapshotShelf } from './replay/snapshots.js';

interface TablePlan
  extends Omit<LivePlan, 'partition' | 'awaitForwarding' | 'keepPace' | 'snapshots'> {
  readonly snapshots: Omit<SnapshotPlan, 'last'>;
}

export interface TableSettings extends JobSettings {
  readonly snapshotIntervalMs: number;
}

const EXPIRY_POLL_MS = 20;

/** What turns something else into the table's writes. Nothing expires while it is behind. */
export interface WriteSource {
  /** Resolves once all that waits now is in the table's writes. */
  awaitFed(stop: AbortSignal): Promise<void>;
}

/** Runs all of a table's monitors on its writes. */
export class TablePipeline implements Pipeline {
  readonly #plan: TablePlan;
  readonly #job: JobPipeline;
  readonly #served = new Set<LivePartition>();

  private constructor(
    name: string,
    plan: TablePlan,
    settings: JobSettings,
    sources: readonly WriteSource[],
  ) {
    this.#plan = plan;
    const pace: LivePlan['keepPace'] = plan.writes.appendTimes
      ? (own, stop) => keepPace(settings, this.#job.job, plan.writes, own, stop)
      : undefined;
    this.#job = new JobPipeline(name, plan.writes, settings, async (partition, saved, ended) => {
      const awaitForwarding = async (): Promise<void> => {
        for (const source of sources) await source.awaitFed(ended);
        await awaitProgress(settings, name, plan.writes, ended, partition);
      };
      const shelves = await SnapshotShelf.allIn(settings.log, plan.snapshots.topic);
      const snapshots = { ...plan.snapshots, last: await shelves[partition]!.latest() };
      const own = { partition, awaitForwarding, snapshots };
      const live = new LivePartition({ ...plan, ...own, keepPace: pace }, saved);
      this.#served.add(live);
      ended.addEventListener('abort', () => this.#served.delete(live));
      return live;
    });
  }

  static async create(
    topics: Topics,
    table: Table,
    monitors: readonly MonitorRules[],
    settings: TableSettings,
    sources: readonly WriteSource[],
  ): Promise<TablePipeline> {
    const output = async (topic: string, shape: RowShape): Promise<RowOutput> => ({
      topic: await topics.ensure(topic),
      encoder: await topics.encoder(topic, shape),
    });
    const outputsOf = async ({ name }: MonitorRules) => {
      const [tuples, expired] = await Promise.all([
        output(`tuples.${name}`, tupleShape(name, table)),
        output(`expired.${name}`, expiredShape(name, table)),
      ]);
      return [name, { tuples, expired }] as const;
    };
    const [writes, deadLetters, outputs] = await Promise.all([
      topics.ensure(`writes.${table.name}`),
      topics.deadLetters(),
      Promise.all(monitors.map(outputsOf)),
    ]);
    const needsTime =
      table.dedupeBy.length > 0 || monitors.some(({ lifetimeMs }) => Number.isFinite(lifetimeMs));
    if (needsTime && !writes.appendTimes) {
      throw new LakeweirError(
        `Table ${table.name} has a lifetime or dedupeBy, but ${writes.name} carries its producers' times. ` +
          "Set the topic's message.timestamp.type to LogAppendTime.",
      );
    }
    const { clock, logger } = settings;
    const { partitions } = writes;
    const plan = {
      topics,
      table,
      monitors,
      writes,
      partitions,
      deadLetters,
      clock,
      logger,
      outputs: new Map(outputs),
      snapshots: {
        topic: await ensureSnapshotTopic(topics, table, writes),
        intervalMs: settings.snapshotIntervalMs,
        rules: rulesInForce(topics, table, monitors),
      },
    };
    return new TablePipeline(topics.qualified(jobNameOf(table)), plan, settings, sources);
  }

  run(stop: AbortSignal): Observable<void> {
    return this.#job.run(stop);
  }

  async drain(stop: AbortSignal): Promise<void> {
    const { clock } = this.#plan;
    const startMs = clock.now();
    await this.#job.drain(stop);
    // The first round forwarded writes, and this one applies them.
    await this.#job.drain(stop);
    while (!stop.aborted && [...this.#served].some((live) => live.nextExpiryMs <= startMs)) {
      await clock.sleep(EXPIRY_POLL_MS, stop);
    }
    await this.#job.drain(stop);
  }
}
