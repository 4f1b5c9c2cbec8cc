import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { lastValueFrom } from 'rxjs';
import { expect, onTestFinished, test } from 'vitest';
import { EmbeddedLog } from '../../src/log/embedded/embedded-log.js';
import type { Job, Topic } from '../../src/log/event-log.js';
import { Outbox } from '../../src/log/outbox.js';
import type { Batch } from '../../src/log/record-cursor.js';
import { runTask } from '../../src/log/run-task.js';
import { systemClock } from '../../src/time/clock.js';
import { scratchFolder } from '../support/project.js';
import { parcelsOf, valuesIn, valuesOf } from './records.js';

const HOUR_MS = 3_600_000;

/** Each topic has two records that are two hours old. */
async function agedLog(specs: readonly [name: string, input: boolean, retentionMs?: number][]) {
  let aheadMs = 0;
  const clock = { ...systemClock, now: () => Date.now() + aheadMs };
  const log = await EmbeddedLog.open(scratchFolder(), clock);
  onTestFinished(() => log.close());
  const topics: Topic[] = [];
  for (const [name, input, retentionMs = HOUR_MS] of specs)
    topics.push(await log.ensureTopic({ name, partitions: 1, retentionMs, input }));
  for (const value of ['old', 'older'])
    await log.publish(topics.flatMap((topic) => parcelsOf(topic, [value])));
  aheadMs = 2 * HOUR_MS;
  const start = (job: Job): void => {
    const member = log.join(job, new AbortController().signal).subscribe();
    onTestFinished(() => member.unsubscribe());
  };
  const left = () => Promise.all(topics.map(async (topic) => (await valuesOf(log, topic))[0]));
  return { log, topics, start, left };
}

test('retention removes old records, but no input that is unread and nothing kept for ever', async () => {
  const { log, topics, start, left } = await agedLog([
    ['read', true],
    ['unread', true],
    ['out', false],
    ['audit', false, Infinity],
  ]);
  const job = { name: 'job', partitions: 1, input: 'read' };
  start(job);
  const { task } = await log.claim(job, 0);
  await task.commit({ parcels: parcelsOf(topics[2]!, ['new']), offset: 1 });

  expect(await left()).toEqual([['older'], ['old', 'older'], ['new'], ['old', 'older']]);
  expect(valuesIn(await log.openReader('out', 0, 0).poll(0))).toEqual([
    'offsets 0 to 1 were removed by retention before they were read',
  ]);
});

test('output waits for a job of the worker that reads it, but not for one that has gone', async () => {
  const { log, start, left } = await agedLog([
    ['staged', false],
    ['abandoned', false],
  ]);
  const commit = async (name: string, ...read: string[]): Promise<void> => {
    const { task } = await log.claim({ name, partitions: 1 }, 0);
    const positions = read.map((topic) => ({ topic, partition: 0, offset: 1 }));
    await task.commit({ parcels: [], offset: 0, positions });
  };
  await commit('stager', 'staged');
  await commit('gone', 'abandoned');
  // A command that runs no job can't tell the two apart.
  expect(await left()).toEqual([
    ['old', 'older'],
    ['old', 'older'],
  ]);

  for (const name of ['monitor', 'stager']) start({ name, partitions: 1 });
  await commit('monitor');
  expect(await left()).toEqual([['older'], []]);
});

test("a task at rest wakes for another process's record, and to stop", async () => {
  // Short sleeps pass at once, and a rest never ends by itself.
  let rests = 0;
  const sleep = async (durationMs: number, signal?: AbortSignal): Promise<void> => {
    if (durationMs < 1000) return systemClock.sleep(1, signal);
    rests++;
    await systemClock.sleep(HOUR_MS, signal);
    rests--;
  };
  const clock = { ...systemClock, sleep };
  const folder = scratchFolder();
  const log = await EmbeddedLog.open(folder, clock);
  const other = await EmbeddedLog.open(folder, systemClock);
  onTestFinished(() => log.close().then(() => other.close()));
  const topic = await log.ensureTopic({ name: 'in', partitions: 1, retentionMs: 1, input: true });
  const { task } = await log.claim({ name: 'job', partitions: 1, input: 'in' }, 0);
  const seen: unknown[] = [];
  const apply = async (batch: Batch): Promise<void> => void seen.push(...valuesIn(batch));
  const stop = new AbortController();
  const ended = lastValueFrom(
    runTask({
      ...{ task, clock, offset: 0, commitIntervalMs: 0, stop: stop.signal },
      reader: log.openReader('in', 0, 0),
      processor: { outbox: new Outbox(), restMs: Infinity, apply },
    }),
  );

  // Both the task and the log's watch rest.
  await expect.poll(() => rests).toBe(2);
  await other.publish(parcelsOf(topic, ['news']));
  await expect.poll(() => seen).toEqual(['news']);
  await expect.poll(() => rests).toBe(2);
  stop.abort();
  await ended;
});

test('refuses a file from a newer version', async () => {
  const folder = scratchFolder();
  const file = new DatabaseSync(join(folder, 'log.db'));
  file.exec('PRAGMA user_version = 2');
  file.close();
  await expect(EmbeddedLog.open(folder, systemClock)).rejects.toThrow('newer Lakeweir');
});
