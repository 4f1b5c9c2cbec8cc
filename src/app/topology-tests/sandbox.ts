import { mkdtemp, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { LakeweirError } from '../../diagnostics/errors.js';
import type { Logger } from '../../diagnostics/logger.js';
import type { Topic } from '../../log/event-log.js';
import { Outbox, spanOf } from '../../log/outbox.js';
import { monitorsOn } from '../../monitor/monitor-rules.js';
import { type Clock, systemClock } from '../../time/clock.js';
import type { Topology } from '../../topology/topology-schema.js';
import { TemporaryFolder } from '../temporary-folder.js';
import { runWorker } from '../worker.js';
import { Workspace } from '../workspace.js';
import { jsonOf, textOf } from './given-value.js';
import type { Step } from './test-file.js';

/** The settings that reach outside a data folder. */
export const OUTSIDE_SETTINGS = [['kafka'], ['lake'], ['localTables', '*', 'database']];

/** A sleep up to this long only paces a poll. */
const POLL_MS = 250;

/** Moves only when it is told to. */
class ManualClock implements Clock {
  nowMs: number;

  constructor(nowMs: number) {
    this.nowMs = nowMs;
  }

  now(): number {
    return this.nowMs;
  }

  sleep(durationMs: number, signal?: AbortSignal): Promise<void> {
    return systemClock.sleep(durationMs > POLL_MS ? durationMs : 1, signal);
  }
}

/** Names what it keeps, so that no new setting can lead a test to a real broker, bucket or database. */
function isolated(topology: Topology): Topology {
  const { name, timezone, tables, monitors, entities, localTables } = topology;
  const never = Number.MAX_SAFE_INTEGER;
  return {
    ...{ name, timezone, tables, monitors, entities },
    localTables: new Map(
      [...localTables].map(([name, table]) => [name, { ...table, database: undefined }]),
    ),
    ...{ partitions: 1, givenPartitions: undefined },
    ...{ commitInterval: 0, logRetention: never, snapshotInterval: never },
  };
}

/** The real pipelines, on a log and a lake of their own, with a manual clock. */
export class Sandbox {
  readonly workspace: Workspace;
  readonly #folder = new TemporaryFolder('test');
  readonly #clock: ManualClock;
  /** When something that was given may expire. */
  readonly #dueTimesMs = new Set<number>();
  #isSettled = true;

  constructor(topology: Topology, logger: Logger, startMs: number) {
    this.#clock = new ManualClock(startMs);
    this.workspace = new Workspace({
      topology: isolated(topology),
      dataFolder: this.#folder.path,
      logger,
      clock: this.#clock,
    });
  }

  /** As a producer would, so a row that doesn't fit becomes a dead letter. */
  async write(table: string, rows: NonNullable<Step['rows']>): Promise<void> {
    const topic = await (await this.workspace.topics()).ensure(`writes.${table}`);
    await this.#append(
      topic,
      rows.map((row) => ({ value: jsonOf(row) })),
    );
  }

  async publish(name: string, records: NonNullable<Step['records']>): Promise<void> {
    // Sources are merged by time, and with equal times their order would be left to chance.
    await this.settle();
    await this.#append(await (await this.workspace.topics()).ensureForeign(name), records);
    await this.settle();
  }

  /** Resolves why files stayed in Land. Paths start from a folder. */
  async ingest(
    entity: string,
    { files = [], asOf, mode }: Step,
    folder: string,
  ): Promise<string[]> {
    const { ingest } = await import('../land-operations.js');
    await this.settle();
    const paths = Array.isArray(files)
      ? files.map((path) => resolve(folder, path))
      : await this.#saved(files);
    const reasons: string[] = [];
    await ingest(this.workspace, entity, { files: paths, asOf, mode }, (outcome) => {
      if (!('file' in outcome)) return;
      const { file, status, reason } = outcome.file;
      const isGiven = paths.some((path) => basename(path) === file);
      if (isGiven) reasons.push(`${file} is ${status}: ${reason}`);
    });
    this.#noteInput();
    return reasons;
  }

  async populate(localTable: string): Promise<void> {
    const { populateLocalTable } = await import('../local-tables.js');
    await this.settle();
    await populateLocalTable(this.workspace, localTable);
  }

  /** Stops at each moment when a value is due, as a live worker would. */
  async wait(durationMs: number): Promise<void> {
    await this.settle();
    const endMs = this.#clock.nowMs + durationMs;
    const stops = [...this.#dueTimesMs].filter(
      (dueMs) => dueMs > this.#clock.nowMs && dueMs < endMs,
    );
    for (const stopMs of [...stops.sort((one, other) => one - other), endMs]) {
      this.#clock.nowMs = stopMs;
      this.#isSettled = false;
      await this.settle();
    }
  }

  /** Resolves once all that was given has gone through every pipeline. */
  async settle(): Promise<void> {
    if (this.#isSettled) return;
    await runWorker(this.workspace, { stop: new AbortController().signal, drain: true });
    this.#isSettled = true;
  }

  async close(): Promise<void> {
    await this.workspace.close().finally(() => this.#folder.remove());
  }

  async #append(
    topic: Topic,
    records: readonly { key?: unknown; value?: unknown }[],
  ): Promise<void> {
    const outbox = new Outbox();
    const span = (given: unknown): ReturnType<typeof spanOf> | null =>
      given === undefined || given === null ? null : spanOf(Buffer.from(textOf(given)));
    for (const { key, value } of records) {
      if (!outbox.lane(topic, 0).add(span(key), span(value)))
        throw new LakeweirError(`A record is more than ${topic.name} takes.`);
    }
    await (await this.workspace.topics()).log.publish(outbox.take());
    this.#noteInput();
  }

  async #saved(files: Readonly<Record<string, string>>): Promise<string[]> {
    const folder = await mkdtemp(join(this.workspace.dataFolder, 'given-'));
    for (const [name, content] of Object.entries(files))
      await writeFile(join(folder, name), content);
    return Object.keys(files).map((name) => join(folder, name));
  }

  #noteInput(): void {
    const { topology } = this.workspace;
    this.#isSettled = false;
    for (const table of topology.tables.values())
      for (const { lifetimeMs } of monitorsOn(topology, table))
        this.#dueTimesMs.add(this.#clock.nowMs + lifetimeMs);
  }
}
