import { describe, expect, test } from 'vitest';
import { fileSite } from '../../src/app/land-sites.js';
import { Topics } from '../../src/events/topics.js';
import { LandWatcher } from '../../src/land/land-watcher.js';
import { RunEvents } from '../../src/populate/run-events.js';
import { systemClock } from '../../src/time/clock.js';
import { csv, LakeProject } from '../land/lake-project.js';
import { kafka } from '../services/available.js';
import { uniqueName } from '../support/project.js';
import { END_TXN, faultyDial } from './faulty-network.js';
import { kafkaLog, parcelsOf, valuesOf } from './records.js';

const ORIGIN = { operation: 'populate', id: 'r1', requestedBy: 'trigger' } as const;

const runEventsOn = (topics: Topics): RunEvents =>
  new RunEvents(async () => topics, 'shelf', systemClock);

function watcherOn(topics: Topics, project: LakeProject): LandWatcher {
  project.drop({ 'a.csv': csv('A1') });
  return new LandWatcher(fileSite(project.opened, 'stock'), topics);
}

describe.skipIf(!kafka)('a worker that dies while it publishes holds up no reader', () => {
  test.each<[string, string, (topics: Topics, project: LakeProject) => Promise<unknown>]>([
    ['started', 'populate', (topics) => runEventsOn(topics).started(ORIGIN)],
    [
      'progress',
      'populate',
      (topics) => runEventsOn(topics).progress(ORIGIN, { inserted: 1, total: 2 }),
    ],
    ['failed', 'audit', (topics) => runEventsOn(topics).failed(ORIGIN, 'No room.')],
    ['a landed file', 'land', (topics, project) => watcherOn(topics, project).scan()],
  ])('%s, on %s', async (_, name, publish) => {
    const project = new LakeProject({ settle: '0ms' });
    const dial = faultyDial((apiKey) => {
      if (apiKey !== END_TXN) return 'pass';
      void dying.close();
      return 'lose-request';
    });
    const dying = kafkaLog({ dial });
    const { zone } = await project.opened.topics();
    const topics = new Topics({
      prefix: uniqueName(),
      log: dying,
      zone,
      partitions: 1,
      retentionMs: 1e9,
    });
    const topic = await topics.ensure(name);
    await publish(topics, project).catch(() => {});

    const living = kafkaLog();
    await living.publish(parcelsOf(topic, ['later']));
    expect(await valuesOf(living, topic)).toEqual([[expect.stringContaining('"_id"'), 'later']]);
  });
});
