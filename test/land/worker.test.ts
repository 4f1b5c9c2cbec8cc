import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { revert } from '../../src/app/land-operations.js';
import { runWorker } from '../../src/app/worker.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { EMBEDDED, KAFKA_AVRO } from '../support/project.js';
import { csv, filesUnder, LakeProject } from './lake-project.js';

const HOUR_MS = 3_600_000;
const SOON = { timeout: 30_000, interval: 100 };

const drain = (project: LakeProject): Promise<void> =>
  runWorker(project.opened, { stop: new AbortController().signal, drain: true });

/** As an outside producer would: plain JSON, without a key. */
async function publishLand(project: LakeProject, events: readonly object[]): Promise<void> {
  const topics = await project.opened.topics();
  const topic = await topics.ensure('land');
  const outbox = new Outbox();
  for (const event of events)
    outbox.lane(topic, 0).add(null, spanOf(Buffer.from(JSON.stringify(event))));
  await topics.log.publish(outbox.take());
}

describe.each([EMBEDDED, KAFKA_AVRO])('on $log', ({ settings, missing }) => {
  test.skipIf(missing)('a worker stages what is dropped, beside the commands', async () => {
    const project = new LakeProject({ mode: 'intraday', settle: '100ms' }, settings);
    const worker = project.start(['run']);
    project.drop({ 'a.csv': csv('A1') });
    await expect.poll(() => project.rows(), SOON).toBe('A1');
    await project.ok(['ingest', 'stock', project.file('b.csv', csv('B2'))]);
    project.drop({ 'c.csv': csv('Cx') });
    await expect.poll(() => project.statuses(), SOON).toContain('c.csv held');
    expect(await project.json('status')).toMatchObject([
      { entity: 'stock', held: 1, lastBatch: 2 },
    ]);
    project.drop({ 'c.csv': csv('C3') });
    await expect.poll(() => project.rows(), SOON).toBe('A1 B2 C3');
    worker.process.kill('SIGTERM');
    expect((await worker.outcome).code).toBe(0);

    const audit = await project.json('read', 'audit');
    expect(
      audit.map(({ kind, file, batch, status }) => `${kind} ${file ?? batch} ${status}`),
    ).toEqual([
      ...['DIQM a.csv staged', 'DPQM 1 staged', 'DIQM b.csv staged', 'DPQM 2 staged'],
      ...['DIQM c.csv held', 'DIQM c.csv staged', 'DPQM 3 staged'],
    ]);
    expect((await project.json('read', 'land')).map(({ file }) => file)).toContain('a.csv');
  });

  test.skipIf(missing)('an event dates its file, and can name none outside Land', async () => {
    const project = new LakeProject({}, settings);
    const outside = project.file('outside.csv', csv('X1'));
    project.drop({ 'a.csv': csv('A1'), 'b.csv': csv('B2'), 'c.tmp': csv('X1') });
    symlinkSync(outside, join(project.land, 'link.csv'));
    symlinkSync(project.folder, join(project.land, '.up'));
    const refused = [
      outside,
      '../../../../../outside.csv',
      '.up/outside.csv',
      'link.csv',
      '..',
      '',
      'c.tmp',
      'none.csv',
      'a\0',
    ];
    await publishLand(project, [
      ...refused.map((file) => ({ entity: 'stock', file })),
      { entity: '../stock', file: 'a.csv' },
      { entity: 'stock', file: 'a.csv', asOf: '2026-03-04' },
      { entity: 'stock', file: 'b.csv', asOf: '2026-03-05', mode: 'intraday' },
    ]);
    await project.ok(['run', '--drain']);
    expect(await project.query('SELECT sku, as_of_date FROM stock ORDER BY _seq')).toEqual([
      { sku: 'A', as_of_date: '2026-03-04' },
      { sku: 'B', as_of_date: '2026-03-05' },
    ]);
    expect(await project.json('read', 'dead-letters')).toHaveLength(refused.length + 1);
  });
});

describe('a second overwrite', () => {
  test.each([
    ['hold', 'A1'],
    ['replace', 'B2'],
    ['add', 'A1 B2'],
  ])('with sameDate: %s leaves %s', async (sameDate, rows) => {
    const project = new LakeProject({ sameDate });
    await project.ingest({ 'p1_2026-03-04.csv': csv('A1') });
    project.drop({ 'p2_2026-03-04.csv': csv('B2') });
    await drain(project);
    expect(await project.rows()).toBe(rows);
  });

  test.each([
    [{}, 'B2'],
    [{ mode: 'intraday' as const }, 'A1 B2'],
  ])('without a date waits for a person, whose answer %j leaves %s', async (options, rows) => {
    const project = new LakeProject();
    await project.ingest({ 'p1.csv': csv('A1') });
    project.drop({ 'p2.csv': csv('B2') });
    await drain(project);
    project.skewMs = 30 * HOUR_MS;
    await drain(project);
    expect([await project.rows(), await project.reasonOf('p2.csv')]).toEqual([
      'A1',
      expect.stringContaining('sameDate'),
    ]);
    await project.ingest({}, options);
    expect(await project.rows()).toBe(rows);
  });

  test('without a date passes an hour after the last', async () => {
    const project = new LakeProject();
    project.skewMs = -1.1 * HOUR_MS;
    await project.ingest({ 'a.csv': csv('A1') });
    project.skewMs = 0;
    project.drop({ 'b.csv': csv('B2') });
    await drain(project);
    expect(await project.rows()).toBe('B2');
  });

  test('stays held when the first is reverted', async () => {
    const project = new LakeProject();
    await project.ingest({ 'p1_2026-03-04.csv': csv('A1') });
    project.drop({ 'p2_2026-03-04.csv': csv('B2') });
    await drain(project);
    await revert(project.opened, 'stock', 1);
    await drain(project);
    expect(await project.rows()).toBe('');
  });
});

test('a held file is recorded once, and retried when the topology changes', async () => {
  const project = new LakeProject();
  project.drop({ 'a.csv': 'sku,qty,note\nA,1,x\n' });
  await drain(project);
  const commits = filesUnder(project.stage);
  await drain(project);
  expect(filesUnder(project.stage)).toEqual(commits);
  project.setEntity({ extraColumns: 'ignore' });
  await drain(project);
  expect(await project.statuses()).toEqual(['a.csv staged']);
});

test('--drain waits for a file that has just arrived', async () => {
  const project = new LakeProject({ settle: '400ms' });
  project.drop({ 'a.csv': csv('A1') });
  await drain(project);
  expect(await project.rows()).toBe('A1');
});
