import { createHash } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { revert } from '../../src/app/land-operations.js';
import { csv, filesUnder, LakeProject, STOCK } from './lake-project.js';

const DAY_MS = 86_400_000;

describe('the ledger', () => {
  test('records each file and batch, and the audit topic has the same', async () => {
    const project = new LakeProject({ mode: 'intraday', where: 'qty < 100', maxBadRows: 1 });
    await project.ingest({ 'a_2026-03-04.csv': csv('A1') });
    const content = csv('A1 B2 C500 Dmany');
    await project.ingest({ 'b_2026-03-05.csv': content });

    const files = await project.json('ledger');
    const batches = await project.json('ledger', 'stock', '--batches');
    expect(files[1]).toMatchObject({
      file: 'b_2026-03-05.csv',
      sha256: createHash('sha256').update(content).digest('hex'),
      bytes: content.length,
      status: 'staged',
      batch: 2,
    });
    expect(batches[1]).toMatchObject({
      asOf: '2026-03-05',
      read: 4,
      staged: 1,
      unchanged: 1,
      filtered: 1,
      rejected: 1,
    });
    const audit = (await project.json('read', 'audit')).map(({ _id, ...record }) => record);
    expect(audit).toEqual([files[0], batches[0], files[1], batches[1]]);
    expect(await project.json('read', 'dead-letters')).toMatchObject([
      { entity: 'stock', file: 'b_2026-03-05.csv', line: 5, value: 'D,many' },
    ]);
    expect(filesUnder(project.ingested)['b_2026-03-05.csv']).toBe(content);
    expect(await project.query('SELECT as_of_date, _file FROM stock ORDER BY _seq')).toEqual([
      { as_of_date: '2026-03-04', _file: 'a_2026-03-04.csv' },
      { as_of_date: '2026-03-05', _file: 'b_2026-03-05.csv' },
    ]);
  });

  test('says whether a repeated name has other content, and notes when the file is taken away', async () => {
    const project = new LakeProject();
    await project.ingest({ 'a.csv': csv('A1') });
    await project.ingest({ 'a.csv': csv('A1') });
    expect(await project.reasonOf('a.csv')).toContain('same content');
    await project.ingest({ 'a.csv': csv('A2') });
    expect(await project.reasonOf('a.csv')).toContain('different content');
    renameSync(join(project.land, 'a.csv'), join(project.land, 'b.csv'));
    await project.ingest();
    expect(await project.statuses()).toEqual(['a.csv staged', 'a.csv withdrawn', 'b.csv staged']);
    expect(await project.rows()).toBe('A2');
  });

  test('is rebuilt when its index is lost or damaged', async () => {
    const project = new LakeProject();
    await project.ingest({ 'a.csv': csv('A1') });
    writeFileSync(join(project.folder, '.lakeweir/cache/ledger-stock.db'), 'x'.repeat(5000));
    await project.ingest({ 'a.csv': csv('A2') });
    expect(await project.statuses()).toEqual(['a.csv held', 'a.csv staged']);
  });

  test('by content, takes a name again but not the bytes, and archives none over another', async () => {
    const project = new LakeProject({ identifyBy: 'content', mode: 'intraday' });
    await project.ingest({ 'a.csv': csv('A1') });
    await project.ingest({ 'a.csv': csv('A2') });
    await project.ingest({ 'b.csv': csv('A1') });
    expect(await project.reasonOf('b.csv')).toContain('same content as a.csv');
    expect(filesUnder(project.ingested)).toEqual({
      'a.csv': csv('A1'),
      'batch-2/a.csv': csv('A2'),
    });
    await project.ingest({}, { force: true });
    expect(await project.rows('stage.stock')).toBe('A1 A2 A1');
  });
});

describe('files', () => {
  test('temporary ones are left alone, and links and folders are held', async () => {
    const project = new LakeProject();
    project.drop({
      '.a.csv': csv('X1'),
      'a.tmp': csv('X1'),
      'a.part': csv('X1'),
      '~$a.csv': 'x',
      'a.csv': csv('A1'),
    });
    symlinkSync(project.file('outside.csv', csv('X1')), join(project.land, 'link.csv'));
    mkdirSync(join(project.land, 'folder'));
    await project.ingest();
    expect(await project.rows()).toBe('A1');
    expect(await project.statuses()).toEqual(['a.csv staged', 'folder held', 'link.csv held']);
  });

  test('a corrected file takes the place of a held one, which is kept', async () => {
    const project = new LakeProject();
    await project.ingest({ 'p1.csv': csv('A1'), 'p2.csv': csv('Bx') });
    expect(await project.reasonOf('p1.csv')).toContain('because of p2.csv');
    // The parts stay one batch although the correction comes on another day.
    project.skewMs = DAY_MS;
    await project.ingest({ 'p2.csv': csv('B2') });
    expect(await project.rows()).toBe('A1 B2');
    expect(Object.values(filesUnder(project.land))).toEqual([csv('Bx')]);
  });

  test('one that awaits its turn is not replaced', async () => {
    const project = new LakeProject();
    project.drop({ 'a.csv': csv('A1') });
    await expect(project.ingest({ 'a.csv': csv('A2') })).rejects.toThrow('has not been processed');
    expect(filesUnder(project.land)).toEqual({ 'a.csv': csv('A1') });
  });

  test('archive: false leaves them, and neither a rewrite nor a revert loads them again', async () => {
    const project = new LakeProject({ archive: false, mode: 'intraday', delta: false });
    await project.ingest({ 'a.csv': csv('A1') });
    project.drop({ 'a.csv': csv('A1'), 'b.csv': csv('B1') });
    await project.ingest();
    await revert(project.opened, 'stock', 2);
    expect(await project.ingest()).toEqual([]);
    expect(await project.rows('stage.stock')).toBe('A1');
    expect(Object.keys(filesUnder(project.land))).toEqual(['a.csv', 'b.csv']);
    await project.ingest({ 'b.csv': csv('B1') });
    expect(await project.rows('stage.stock')).toBe('A1 B1');
  });

  test('export returns each with its bytes, and tells of one that is gone', async () => {
    const project = new LakeProject({ identifyBy: 'content' });
    for (const rows of ['A1', 'A2', 'A3']) await project.ingest({ 'a.csv': csv(rows) });
    await revert(project.opened, 'stock', 3);
    await project.ok(['export', 'stock', 'out']);
    expect(filesUnder(join(project.folder, 'out'))).toEqual({
      'a.csv': csv('A1'),
      'batch-2/a.csv': csv('A2'),
      'reverted/batch-3/a.csv': csv('A3'),
    });
    rmSync(join(project.ingested, 'a.csv'));
    writeFileSync(join(project.ingested, 'batch-2/a.csv'), 'edited');
    const { code, stderr } = await project.run(['export', 'stock', 'again']);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/is gone.*has changed/s)]);
    expect(Object.keys(filesUnder(join(project.folder, 'again')))).toEqual([
      'reverted/batch-3/a.csv',
    ]);
  });
});

describe('options', () => {
  test('--as-of and --mode apply to the named files only', async () => {
    const project = new LakeProject();
    project.drop({ 'all_2026-03-04.csv': csv('A1') });
    project.file('late_2020-01-01.csv', csv('B2'));
    await project.ok([
      'ingest',
      'stock',
      'late_2020-01-01.csv',
      '--as-of',
      '2026-03-05',
      '--mode',
      'intraday',
    ]);
    expect(await project.batches()).toMatchObject([
      { asOf: '2026-03-04', mode: 'end-of-day' },
      { asOf: '2026-03-05', mode: 'intraday' },
    ]);
  });

  test.each([
    ['an older date', 'b_2026-03-03.csv', 'B2'],
    ['an empty snapshot', 'b_2026-03-05.csv', ''],
  ])('--force loads %s', async (_, name, rows) => {
    const project = new LakeProject();
    await project.ingest({ 'a_2026-03-04.csv': csv('A1') });
    await project.ingest({ [name]: csv(rows) });
    expect([await project.rows(), await project.reasonOf(name)]).toEqual([
      'A1',
      expect.stringContaining('--force'),
    ]);
    await project.ok(['ingest', 'stock', '--force']);
    expect(await project.rows()).toBe(rows);
  });

  test('a snapshot of nothing but deletes would empty Stage too', async () => {
    const project = new LakeProject({ deleteWhen: 'qty < 0' });
    await project.ingest({ 'a.csv': csv('A1') });
    await project.ingest({ 'b.csv': csv('A-1') });
    expect(await project.reasonOf('b.csv')).toContain('would empty');
  });

  test('--dry-run reports what the real run then does, and changes nothing', async () => {
    const project = new LakeProject({ files: [{ match: 'c*', mode: 'intraday' }] });
    await project.ingest({ 'a_2026-03-04.csv': csv('A1') });
    project.drop({ 'a_2026-03-05.csv': csv('A2 B2'), 'a_2026-03-01.csv': csv('A0') });
    project.file('c_2026-03-06.csv', csv('B2 C3'));
    const before = filesUnder(project.lake);
    const run = async (...flags: string[]): Promise<unknown> => {
      const { code, stdout } = await project.run([
        'ingest',
        'stock',
        'c_2026-03-06.csv',
        '--json',
        ...flags,
      ]);
      return [code, stdout.replace(/,"(\w+At|dryRun)":[^,}]+/g, '')];
    };
    const foreseen = await run('--dry-run');
    expect(filesUnder(project.lake)).toEqual(before);
    expect(foreseen).toEqual([1, expect.stringContaining('"staged":1,"unchanged":1')]);
    expect(await run()).toEqual(foreseen);
  });

  test.each([
    [['ingest', 'stok'], 2, 'Did you mean stock?'],
    [['ingest', 'stock', '--as-of', '4.3.2026'], 2, 'like 2026-03-04'],
    [['ingest', 'stock', 'none.csv'], 1, 'no file none.csv'],
    [['revert', 'stock', '--batch', '7'], 1, 'no batch 7'],
  ])('%j is refused', async (args, code, words) => {
    expect(await new LakeProject().run(args)).toMatchObject({
      code,
      stderr: expect.stringContaining(words),
    });
  });
});

describe('completeWhen', () => {
  test('parts: waits for them all, while changes pass', async () => {
    const project = new LakeProject({
      completeWhen: { parts: 2 },
      files: [{ match: 'c*', mode: 'intraday' }],
    });
    await project.ingest({ 'p1_2026-03-04.csv': csv('A1'), 'c_2026-03-03.csv': csv('C1') });
    expect(await project.statuses()).toEqual([
      'c_2026-03-03.csv staged',
      'p1_2026-03-04.csv waiting',
    ]);
    await project.ingest({ 'p2_2026-03-04.csv': csv('B2') });
    expect(await project.rows()).toBe('A1 B2');
  });

  test('marker: releases only its date, and leaves with its batch', async () => {
    const project = new LakeProject({ completeWhen: { marker: '*.done' } });
    await project.ingest({
      'a_2026-03-04.csv': csv('A1'),
      'a_2026-03-05.csv': csv('A2'),
      '2026-03-04.done': '',
    });
    expect(await project.rows()).toBe('A1');
    expect(Object.keys(filesUnder(project.land))).toEqual(['a_2026-03-05.csv']);
    await project.ingest({ '.done': '' });
    expect([await project.rows(), filesUnder(project.land)]).toEqual(['A2', {}]);
  });

  test('cron: waits for the next time on the schedule', async () => {
    const hour = (new Date().getUTCHours() + 12) % 24;
    const project = new LakeProject({ completeWhen: { cron: `0 ${hour} * * *` } });
    await project.ingest({ 'a_2026-03-04.csv': csv('A1') });
    expect(await project.reasonOf('a_2026-03-04.csv')).toContain(`${hour}:00:00.000Z`);
    project.skewMs = DAY_MS;
    await project.ingest();
    expect(await project.rows()).toBe('A1');
  });
});

describe('revert', () => {
  test('undoes a batch and those after it, and frees their names and dates', async () => {
    const project = new LakeProject({ files: [{ match: 'c*', mode: 'intraday' }] });
    await project.ingest({
      'a_2026-03-04.csv': csv('A1'),
      'a_2062-03-05.csv': csv('X1'),
      'c_2062-03-06.csv': csv('Y1'),
    });
    expect(await project.json('revert', 'stock', '--batch', '2')).toMatchObject([
      { batch: 2, status: 'reverted' },
      { batch: 3, status: 'reverted' },
    ]);
    expect(await project.rows()).toBe('A1');
    await project.ingest({ 'a_2062-03-05.csv': csv('B2') }, { asOf: '2026-03-05' });
    expect(await project.rows()).toBe('B2');
    expect(Object.values(filesUnder(project.ingested)).sort()).toEqual(
      ['A1', 'B2', 'X1', 'Y1'].map(csv),
    );
  });

  test('names the earliest batch that works once retention has removed files', async () => {
    const project = new LakeProject({ retention: '1d' });
    await project.ingest({ 'a_2026-03-04.csv': csv('A1'), 'a_2026-03-05.csv': csv('A2') });
    project.skewMs = 2 * DAY_MS;
    await project.ingest({ 'a_2026-03-06.csv': csv('A3') });
    expect(
      Object.keys(filesUnder(project.stage)).filter((path) => path.startsWith('part-')),
    ).toHaveLength(2);
    await expect(revert(project.opened, 'stock', 2)).rejects.toThrow('can be reverted is 3');
    await revert(project.opened, 'stock', 3);
    expect(await project.rows()).toBe('A2');
  });
});

describe('a changed metamodel', () => {
  test('may add a column, and the ledger shows which version each batch used', async () => {
    const project = new LakeProject({ mode: 'intraday' });
    await project.ingest({ 'a.csv': csv('A1 B2') });
    project.setEntity({ mode: 'intraday', columns: { note: 'string', ...STOCK.columns } });
    await project.ingest({ 'b.csv': 'sku,qty,note\nA,1,\nB,2,new\n' });
    expect(await project.query('SELECT sku, note FROM stage.stock ORDER BY _seq')).toEqual([
      { sku: 'A', note: null },
      { sku: 'B', note: null },
      { sku: 'B', note: 'new' },
    ]);
    expect(new Set((await project.batches()).map(({ metamodel }) => metamodel)).size).toBe(2);
  });

  test('may change anything while no row has been staged', async () => {
    const project = new LakeProject();
    await project.ingest({ 'a.csv': csv('Amany') });
    project.setEntity({ columns: { sku: 'string', qty: 'string' } });
    await project.ingest();
    expect(await project.rows()).toBe('Amany');
  });

  test.each([
    ['a type', { columns: { sku: 'string', qty: 'double' } }, 'column qty is integer in Stage'],
    ['the key', { key: ['qty'] }, 'the key is [sku]'],
    ['the columns to fewer', { columns: { sku: 'string' } }, 'column qty'],
  ])('may not change %s', async (_, change, words) => {
    const project = new LakeProject();
    await project.ingest({ 'a.csv': csv('A1') });
    project.setEntity(change);
    const { code, stderr } = await project.run(['run', '--drain']);
    expect([code, stderr]).toEqual([1, expect.stringContaining(words)]);
  });

  test('has a way out that works', async () => {
    const project = new LakeProject();
    await project.ingest({ 'a.csv': csv('A1') });
    project.setEntity({ columns: { sku: 'string', qty: 'long' } });
    await expect(project.ingest()).rejects.toThrow(`move ${project.stage} aside`);
    await project.ok(['export', 'stock', 'out']);
    renameSync(project.stage, `${project.stage}.old`);
    await project.ok(['ingest', 'stock', 'out/a.csv']);
    expect(await project.rows()).toBe('A1');
    expect(await project.json('read', 'audit')).toHaveLength(4);
  });
});
