import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { EmbeddedLog } from '../../src/log/embedded/embedded-log.js';
import { systemClock } from '../../src/time/clock.js';
import { scratchFolder } from '../support/project.js';
import { parcelsOf, valuesIn, valuesOf } from './records.js';

const HOUR_MS = 3_600_000;

test('retention removes old records, but no input that is unread and nothing kept for ever', async () => {
  let aheadMs = 0;
  const log = await EmbeddedLog.open(scratchFolder(), {
    ...systemClock,
    now: () => Date.now() + aheadMs,
  });
  onTestFinished(() => log.close());
  const topicOf = (name: string, input: boolean, retentionMs = HOUR_MS) =>
    log.ensureTopic({ name, partitions: 1, retentionMs, input });
  const topics = [
    await topicOf('read', true),
    await topicOf('unread', true),
    await topicOf('out', false),
    await topicOf('audit', false, Infinity),
  ];
  for (const value of ['old', 'older'])
    await log.publish(topics.flatMap((topic) => parcelsOf(topic, [value])));
  aheadMs = 2 * HOUR_MS;
  const { task } = await log.claim({ name: 'job', partitions: 1, input: 'read' }, 0);
  await task.commit({ parcels: parcelsOf(topics[2]!, ['new']), offset: 1 });

  const left = await Promise.all(topics.map(async (topic) => (await valuesOf(log, topic))[0]));
  expect(left).toEqual([['older'], ['old', 'older'], ['new'], ['old', 'older']]);
  expect(valuesIn(await log.openReader('out', 0, 0).poll(0))).toEqual([
    'offsets 0 to 1 were removed by retention before they were read',
  ]);
});

test('refuses a file from a newer version', async () => {
  const folder = scratchFolder();
  const file = new Database(join(folder, 'log.db'));
  file.pragma('user_version = 2');
  file.close();
  await expect(EmbeddedLog.open(folder, systemClock)).rejects.toThrow('newer Lakeweir');
});
