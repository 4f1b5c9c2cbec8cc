import { appendFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readTopic } from '../../src/app/read-topic.js';
import { runWorker } from '../../src/app/worker.js';
import { DuckDb } from '../../src/duckdb/duckdb.js';
import { BatchReader } from '../../src/formats/batch-reader.js';
import { EMBEDDED, KAFKA_JSON, type Outcome, parseLines } from '../support/project.js';
import { csv, filesUnder, LakeProject } from './lake-project.js';

const INJECTOR = new URL('inject-fault.js', import.meta.url).href;
/** Without delta processing, a row that is staged twice shows. */
const APPENDING = { mode: 'intraday', delta: false };

const withFault = (project: LakeProject, fault: string, args: string[]): Promise<Outcome> =>
  project.start(args, { env: { FAULT: fault, NODE_OPTIONS: `--import ${INJECTOR}` } }).outcome;

async function auditOf(project: LakeProject): Promise<string[]> {
  let text = '';
  for await (const lines of readTopic(project.opened, 'audit')) text += lines;
  return parseLines(text).map(({ file, batch, status }) => `${file ?? batch} ${status}`);
}

describe.each([
  { ...EMBEDDED, fault: 'kill', stride: 1 },
  { ...EMBEDDED, fault: 'full', stride: 1 },
  { ...KAFKA_JSON, fault: 'kill', stride: 7 },
])('on $log', ({ settings, missing, fault, stride }) => {
  test.skipIf(missing)(
    `"${fault}" at each step of a batch loses and repeats nothing`,
    async () => {
      const files = { 'p1.csv': csv('A1'), 'p2.csv': csv('B2') };
      const args = ['ingest', 'stock', ...Object.keys(files), '--as-of', '2026-03-04'];
      let step = 1;
      for (; ; step += stride) {
        const project = new LakeProject(APPENDING, settings);
        for (const [name, content] of Object.entries(files)) project.file(name, content);
        const { code, stderr } = await withFault(project, `${fault} ${step}`, args);
        if (code === 0) break;
        expect([code, stderr]).toEqual(
          fault === 'kill' ? [null, ''] : [1, expect.stringContaining('no space')],
        );

        await runWorker(project.opened, { stop: new AbortController().signal, drain: true });
        // Until both copies are whole, the command has delivered nothing, and is simply run again.
        if ((await project.files()).length === 0)
          await project.ingest(files, { asOf: '2026-03-04' });
        expect(await project.rows('stage.stock'), `step ${step}`).toBe('A1 B2');
        expect(await project.batches()).toMatchObject([{ asOf: '2026-03-04', files: 2 }]);
        expect([filesUnder(project.land), filesUnder(project.ingested)]).toEqual([{}, files]);
        expect(Object.keys(filesUnder(project.stage))).toHaveLength(2);
        expect(await auditOf(project)).toEqual(['p1.csv staged', 'p2.csv staged', '1 staged']);
        await project.opened.close();
      }
      expect(step).toBeGreaterThan(12);
    },
    240_000,
  );
});

test('several ingest commands at once load each file once', async () => {
  const project = new LakeProject(APPENDING);
  project.drop({ 'a.csv': csv('A1') });
  project.file('b.csv', csv('B2'));
  const outcomes = await Promise.all(
    [1, 2, 3].map(() => project.run(['ingest', 'stock', 'b.csv'])),
  );
  expect(outcomes.map(({ code }) => code).sort()).toEqual([0, 1, 1]);
  expect(await project.rows('stage.stock')).toBe('A1 B2');
  expect(await auditOf(project)).toEqual([
    'a.csv staged',
    'b.csv staged',
    '1 staged',
    'b.csv held',
  ]);
});

test('a worker holds a batch that memory is too small for, and does not try it again', async () => {
  const project = new LakeProject({
    mode: 'intraday',
    columns: { sku: 'string', qty: 'int', note: 'string' },
  });
  const rows = Array.from({ length: 200 }, (_, at) => `${at},1,${String(at).repeat(100_000)}\n`);
  project.drop({ 'a.csv': `sku,qty,note\n${rows.join('')}` });
  const { open } = DuckDb;
  const spies = [
    vi
      .spyOn(DuckDb, 'open')
      .mockImplementation((options) => open({ ...options, memoryLimitMb: 16 })),
    vi.spyOn(BatchReader.prototype, 'read'),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
  for (let runs = 0; runs < 2; runs++)
    await runWorker(project.opened, { stop: new AbortController().signal, drain: true });
  expect(spies[1]).toHaveBeenCalledOnce();
  expect(await project.json('ledger', 'stock')).toMatchObject([
    { file: 'a.csv', status: 'held', reason: expect.stringContaining('smaller parts') },
  ]);
});

describe('a file that changes', () => {
  test('while it is read is not committed', async () => {
    const project = new LakeProject();
    project.drop({ 'a.csv': csv('A1') });
    const read = BatchReader.prototype.read;
    const spy = vi.spyOn(BatchReader.prototype, 'read').mockImplementationOnce(async function (
      this: BatchReader,
      ...args
    ) {
      const report = await read.apply(this, args);
      appendFileSync(join(project.land, 'a.csv'), 'B,2\n');
      return report;
    });
    onTestFinished(() => spy.mockRestore());
    expect(await project.ingest()).toMatchObject([{ file: { status: 'waiting' } }]);
    expect(filesUnder(project.stage)).toEqual({});
    await project.ingest();
    expect(await project.rows()).toBe('A1 B2');
  });

  test('just before the commit goes back to Land with its batch', async () => {
    const project = new LakeProject();
    project.drop({ 'p1.csv': csv('A1'), 'p2.csv': csv('B2') });
    await withFault(project, 'write p2.csv', ['ingest', 'stock']);
    expect(filesUnder(project.land)).toEqual({ 'p1.csv': csv('A1'), 'p2.csv': csv('B2 LATE9') });
    expect(await project.rows()).toBe('');
  });

  test('by being replaced during the commit is archived as it was staged', async () => {
    const project = new LakeProject();
    project.drop({ 'a.csv': csv('A1') });
    await withFault(project, 'replace a.csv', ['ingest', 'stock']);
    expect(filesUnder(project.ingested)).toEqual({ 'a.csv': csv('A1') });
    expect(filesUnder(project.land)).toEqual({ 'a.csv': csv('NEW9') });
  });

  test('within settle holds back its snapshot, and later dates', async () => {
    const project = new LakeProject({ settle: '300ms' });
    project.drop({
      'p1_2026-03-04.csv': csv('A1'),
      'p2_2026-03-04.csv': csv('B2'),
      'p1_2026-03-05.csv': csv('C3'),
    });
    const writing = setInterval(
      () => appendFileSync(join(project.land, 'p2_2026-03-04.csv'), 'B,2\n'),
      20,
    );
    const outcomes = await project.ingest().finally(() => clearInterval(writing));
    expect(outcomes.map((each) => 'file' in each && each.file.status)).toEqual([
      'waiting',
      'waiting',
      'waiting',
    ]);
    await project.ingest();
    expect((await project.batches()).map(({ files }) => files)).toEqual([2, 1]);
  });
});

test("a link in the place of Lakeweir's own folder leads nowhere", async () => {
  const project = new LakeProject();
  mkdirSync(join(project.folder, 'private'));
  project.file('private/secret.csv', csv('X1'));
  project.drop({});
  symlinkSync(join(project.folder, 'private'), join(project.land, '.claimed'));
  await expect(project.ingest()).rejects.toThrow('is not a folder');
  expect(filesUnder(join(project.folder, 'private'))).toEqual({ 'secret.csv': csv('X1') });
});
