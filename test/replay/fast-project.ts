import { runWorker } from '../../src/app/worker.js';
import type { Workspace } from '../../src/app/workspace.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { type Clock, systemClock } from '../../src/time/clock.js';
import { parseLines } from '../support/project.js';

const SPEED = 50;

/** Runs fast, so that a worker's polls cost little, and can leap ahead. */
export class FastClock implements Clock {
  readonly #started = performance.now();
  #baseMs = Date.parse('2026-03-04T08:00:00Z');

  now(): number {
    return Math.floor(this.#baseMs + (performance.now() - this.#started) * SPEED);
  }

  sleep(durationMs: number, signal?: AbortSignal): Promise<void> {
    return systemClock.sleep(durationMs / SPEED, signal);
  }

  leap(durationMs: number): void {
    this.#baseMs += durationMs;
  }
}

export const MINUTE_MS = 60_000;

export const drain = (workspace: Workspace): Promise<void> =>
  runWorker(workspace, { stop: new AbortController().signal, drain: true });

/** Publishes values as a producer that knows nothing of home partitions would. */
export async function produce(
  workspace: Workspace,
  topicName: string,
  values: readonly (object | string)[],
  partition = 0,
): Promise<void> {
  const topics = await workspace.topics();
  const topic = await topics.ensure(topicName);
  const outbox = new Outbox();
  for (const value of values) {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    outbox.lane(topic, partition % topic.partitions).add(null, spanOf(Buffer.from(text)));
  }
  await topics.log.publish(outbox.take());
}

export async function rowsOf(pages: AsyncIterable<Buffer>): Promise<Record<string, unknown>[]> {
  const all: Buffer[] = [];
  for await (const page of pages) all.push(page);
  return parseLines(Buffer.concat(all).toString());
}

export const byId = (rows: readonly Record<string, unknown>[]): Record<string, unknown>[] =>
  rows.toSorted((one, other) => String(one._id).localeCompare(String(other._id)));

export const PAIRS = {
  tables: { t: { key: ['id'], columns: { id: 'string', a: 'int', b: 'int', note: 'string' } } },
  monitors: { m: { table: 't', watch: ['a', 'b'] } },
};

export const pairsWith = (monitor: object, table: object = {}): object => ({
  tables: { t: { ...PAIRS.tables.t, ...table } },
  monitors: { m: { ...PAIRS.monitors.m, ...monitor } },
});
