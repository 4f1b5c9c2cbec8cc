import { expect, onTestFinished, test, vi } from 'vitest';
import { sitesOf } from '../../src/app/land-sites.js';
import { openStage } from '../../src/bridge/site.js';
import { RowBuffer } from '../../src/bridge/staging/row-buffer.js';
import { StageWriter } from '../../src/bridge/staging/stage-writer.js';
import { Row } from '../../src/columns/row.js';
import { OutageError } from '../../src/diagnostics/errors.js';
import { PAIRS, produce } from '../monitor/scenario.js';
import { FlowProject } from './flow-project.js';

const newProject = (): FlowProject =>
  new FlowProject({ ...PAIRS, entities: { pairs: { source: 'tuples.m' } } });

test('a writer that another has overtaken stages nothing', async () => {
  const project = newProject();
  const site = {
    ...sitesOf(project.opened).get('pairs')!,
    withLock: (work: () => Promise<void>) => work(),
    sweep: async () => {},
  };
  const { stage, database } = await openStage(site);
  onTestFinished(() => database.close());
  const { head, cursor } = await stage.view();
  const append = (key: string): Promise<void> => {
    const [rows, row] = [new RowBuffer(site.entity.columns), new Row(site.entity.columns.length)];
    row.setText(0, key);
    rows.add(row, 0);
    return new StageWriter(site, stage, head, cursor).append(rows, { 'topic/0': 1 });
  };
  await append('first');
  await expect(append('second')).rejects.toThrow(OutageError);
  expect(await project.query('SELECT k FROM pairs')).toEqual([{ k: 'first' }]);
});

test("a crash between Stage's commit and the log's repeats no row and loses no dead letter", async () => {
  const project = newProject();
  await produce(project.opened, `${project.name}.tuples.m`, [
    { value: { k: 'x', _id: '1' } },
    { value: 'junk' },
    { value: { k: 'y', _id: '2' } },
  ]);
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
  expect(await project.read('dead-letters')).toEqual([]);
  await produce(project.opened, `${project.name}.tuples.m`, [{ value: { k: 'z', _id: '3' } }]);
  await project.drain();
  expect(await project.query('SELECT k FROM pairs ORDER BY _seq')).toEqual([
    { k: 'x' },
    { k: 'y' },
    { k: 'z' },
  ]);
  expect(await project.read('dead-letters')).toMatchObject([{ value: 'junk' }]);
});

test('a crash in a backlog, while the next rows are being read, loses and repeats nothing', async () => {
  const count = 3000;
  const project = new FlowProject({
    ...PAIRS,
    partitions: 1,
    entities: { pairs: { source: 'tuples.m' } },
  });
  const padding = 'x'.repeat(25_000);
  const records = Array.from({ length: count }, (_, a) => ({
    value: a % 500 === 0 ? `junk ${a}` : { k: 'k', a, _id: padding },
  }));
  for (let at = 0; at < count; at += 30)
    await produce(project.opened, `${project.name}.tuples.m`, records.slice(at, at + 30));
  const { append } = StageWriter.prototype;
  const spy = vi
    .spyOn(StageWriter.prototype, 'append')
    .mockImplementationOnce(append)
    .mockRejectedValueOnce(new Error('crash'));
  onTestFinished(() => spy.mockRestore());
  await expect(project.drain()).rejects.toThrow('crash');
  await project.drain();
  const staged = await project.query('SELECT a FROM pairs ORDER BY _seq');
  expect(staged.map(({ a }) => a)).toEqual([...records.keys()].filter((a) => a % 500 > 0));
  expect((await project.read('dead-letters')).map(({ value }) => value)).toEqual(
    [0, 500, 1000, 1500, 2000, 2500].map((a) => `junk ${a}`),
  );
});
