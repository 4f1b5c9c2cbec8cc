import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { StageWriter } from '../../src/bridge/staging/stage-writer.js';
import { backUp } from '../lake/backup.js';
import { csv } from '../land/lake-project.js';
import { PAIRS, produce } from '../monitor/scenario.js';
import { FlowProject, feeding } from './flow-project.js';

const INTRADAY = { mode: 'intraday' };
const append = (project: FlowProject, rows: string): Promise<unknown> =>
  project.ingest({ [`${rows}.csv`]: csv(rows) });

/** `A1` is in the backup. `B1 C1` were published, and are lost. */
async function restored(source: object = {}): Promise<FlowProject> {
  const project = new FlowProject(feeding(source), INTRADAY);
  await append(project, 'A1');
  const restore = backUp(project.stage);
  await append(project, 'B1 C1');
  await project.drain();
  restore();
  return project;
}

describe.each([
  ['stays short of the place', 'D1', 'ends at _seq 2, before the position 3'],
  ['grows to the place', 'D1 E1', 'came back from an older backup'],
  ['grows past the place', 'D1 E1 F1', 'came back from an older backup'],
])('a restored Stage that %s', (_, rows, cause) => {
  test('stops its feed', async () => {
    const project = await restored();
    await append(project, rows);
    await expect(project.drain()).rejects.toThrow(cause);
    expect(await project.published()).toBe('A1 B1 C1');
    expect(await project.lags()).not.toEqual(['entity stock -> writes.levels: 0']);
  });

  test.each([
    ['start', `A1 B1 C1 A1 ${rows} G1`],
    ['end', 'A1 B1 C1 G1'],
  ])('is fed on with ifLost: %s', async (ifLost, expected) => {
    const project = await restored({ ifLost });
    await append(project, rows);
    await project.drain();
    await append(project, 'G1');
    await project.drain();
    expect(await project.published()).toBe(expected);
    expect(await project.read('dead-letters')).toMatchObject([
      { reason: expect.stringContaining(cause) },
    ]);
  });
});

test('a feed goes on where the backup has all that it has sent', async () => {
  const project = new FlowProject(feeding({ from: 'end' }), INTRADAY);
  await append(project, 'A1');
  const restore = backUp(project.stage);
  // A held file makes a commit without rows, at which the feed then starts.
  project.drop({ 'bad.csv': csv('Bx') });
  await project.ingest();
  await project.drain();
  restore();
  project.drop({ 'bad.csv': csv('B1') });
  await project.ingest();
  await project.drain();
  expect(await project.published()).toBe('B1');
});

test("a restored Stage's new batches are audited once each, under ids of their own", async () => {
  const project = await restored();
  await append(project, 'D1');
  await append(project, 'E1');
  const events = (await project.read('audit')).filter(({ kind }) => kind === 'DIQM');
  expect(events.map(({ file }) => file)).toEqual(['A1.csv', 'B1 C1.csv', 'D1.csv', 'E1.csv']);
  expect(new Set(events.map(({ _id }) => _id)).size).toBe(4);
});

test('a restored Stage is filled again from its topic, through a crash', async () => {
  const project = new FlowProject({ ...PAIRS, entities: { pairs: { source: 'tuples.m' } } });
  const send = (...keys: string[]): Promise<unknown> =>
    produce(
      project.opened,
      `${project.name}.tuples.m`,
      keys.map((k) => ({ value: { k, _id: k } })),
    );
  await send('a');
  await project.drain();
  const restore = backUp(join(project.lake, 'FDL', 'Stage', 'pairs'));
  await send('b');
  await project.drain();
  restore();
  await send('c');
  const { append } = StageWriter.prototype;
  const spy = vi.spyOn(StageWriter.prototype, 'append').mockImplementationOnce(async function (
    this: StageWriter,
    ...args
  ) {
    await append.apply(this, args);
    throw new Error('crash');
  });
  onTestFinished(() => spy.mockRestore());
  await expect(project.drain()).rejects.toThrow('crash');
  await project.drain();
  const staged = await project.query('SELECT k FROM pairs ORDER BY k');
  expect(staged.map(({ k }) => k)).toEqual(['a', 'b', 'c']);
});

test("a feed's dead letters from before and after restores have ids of their own", async () => {
  const project = new FlowProject(feeding({ ifLost: 'start' }), { ...INTRADAY, key: [] });
  await append(project, 'A1');
  for (const qty of [2, 3, 4]) {
    const restore = backUp(project.stage);
    await project.ingest({ [`${qty}.csv`]: `sku,qty\n,${qty}\n` });
    await project.drain();
    restore();
  }
  const ids = (await project.read('dead-letters')).map(({ _id }) => _id);
  // Three rows without a key, and two lost places.
  expect(new Set(ids).size).toBe(5);
});
