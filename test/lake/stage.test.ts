import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Slice } from '../../src/duckdb/slice.js';
import { sqlString } from '../../src/duckdb/sql-text.js';
import { filesToCompact } from '../../src/lake/compaction.js';
import { type DataFile, newDataPath, totalRows } from '../../src/lake/data-file.js';
import { logPath } from '../../src/lake/delta-actions.js';
import { StageConflictError, StageGapError } from '../../src/lake/stage-errors.js';
import { read, TestStage } from './test-stage.js';

const partsOf = (lake: TestStage): string[] =>
  readdirSync(lake.folder).filter((name) => name.startsWith('part-'));

test('of two writers on one snapshot, the second is refused and leaves nothing', async () => {
  const lake = new TestStage();
  const base = await lake.commit('append', [['a', 1]]);
  const late = lake.stage.transact(base, async (transaction) => {
    await transaction.write(
      "SELECT 'x' AS sku, 1 AS qty, NULL AS as_of_date, 'f' AS _file, false AS _deleted",
    );
    await new TestStage(undefined, lake.folder).commit('append', [['b', 2]]);
    await transaction.commit({ kind: 'overwrite' });
  });
  await expect(late).rejects.toThrow(StageConflictError);
  expect(await read((await lake.stage.view()).heldRows())).toEqual([
    ['a', 1],
    ['b', 2],
  ]);
  expect(partsOf(lake)).toHaveLength(2);
});

test('replaced files stay for the retention, and until every reader has had them', async () => {
  const lake = new TestStage();
  await lake.commit('append', [['a', 1]]);
  const behind = (await lake.stage.view()).cursor;
  await lake.commit('append', [['b', 2]]);
  await lake.commit('overwrite', [['c', 3]]);
  const { cursor } = await lake.stage.view();

  lake.nowMs += 999;
  expect(await lake.stage.sweep({ retentionMs: 1000, readers: [cursor] })).toBe(0);
  lake.nowMs += 1;
  expect(await lake.stage.sweep({ retentionMs: 1000, readers: [cursor, behind] })).toBe(0);
  expect(await lake.stage.sweep({ retentionMs: 1000, readers: [cursor] })).toBe(2);

  const view = await lake.stage.view();
  await expect((await view.changesSince(behind)).staged()).rejects.toThrow(StageGapError);
  expect(await read((await view.changesSince(behind)).current())).toEqual([['c', 3]]);
  expect(await read((await view.changesSince(undefined)).staged())).toEqual([['c', 3]]);
});

test("a sweep removes a crash's leftover, and not a file that may yet be committed", async () => {
  const lake = new TestStage();
  await lake.commit('append', [['a', 1]]);
  await lake.commit('append', [['b', 2]]);
  const kept = [...partsOf(lake), newDataPath(2)];
  for (const path of [newDataPath(1), kept[2]!]) writeFileSync(join(lake.folder, path), '');
  await lake.stage.sweep({ retentionMs: 1000, readers: [] });
  expect(partsOf(lake)).toEqual(kept);
});

test('a cursor of another Stage is a gap, also for a process that knew the old one', async () => {
  const [lake, other] = [new TestStage(), new TestStage()];
  for (const each of [lake, other]) await each.commit('append', [['a', 1]]);
  const { cursor } = await lake.stage.view();
  rmSync(lake.folder, { recursive: true });
  cpSync(other.folder, lake.folder, { recursive: true });
  await expect((await lake.stage.view()).changesSince(cursor)).rejects.toThrow('made anew');
});

test.each([
  ['newer', (text: string) => text.replace('"format":1', '"format":2'), 'newer Lakeweir'],
  ['foreign', () => '{"commitInfo":{}}\n', 'another engine'],
  ['cut short', (text: string) => text.slice(0, 50), 'damaged'],
  ['lost', () => undefined, 'missing'],
])('a %s commit is refused', async (_, change, words) => {
  const lake = new TestStage();
  for (const qty of [1, 2, 3]) await lake.commit('append', [['a', qty]]);
  const path = join(lake.folder, logPath(1, 'json'));
  const text = change(readFileSync(path, 'utf8'));
  if (text === undefined) rmSync(path);
  else writeFileSync(path, text);
  await expect(new TestStage(undefined, lake.folder).stage.view()).rejects.toThrow(words);
});

test.each([1, 1000])(
  'appends of %i rows leave few files, and rewrite each row a few times',
  (rows) => {
    const appends = 20_000;
    const files = [] as DataFile[];
    let rewritten = 0;
    let mostFiles = 0;
    for (let count = 0; count < appends; count++) {
      mostFiles = Math.max(mostFiles, files.push({ rows } as DataFile));
      const merged = filesToCompact(files);
      if (merged.length === 0) continue;
      rewritten += totalRows(merged);
      files.splice(files.indexOf(merged[0]!), merged.length, {
        rows: totalRows(merged),
      } as DataFile);
    }
    expect(mostFiles).toBeLessThan(50);
    expect(rewritten / (appends * rows)).toBeLessThan(12);
  },
);

test('large files of few rows are left as they are', () => {
  const filesOf = (size: number): DataFile[] => Array(20).fill({ rows: 1000, size });
  expect(filesToCompact(filesOf(2 ** 20))).toHaveLength(20);
  expect(filesToCompact(filesOf(2 ** 25))).toEqual([]);
});

test.each([1, 3])('slices keep their order, and fail as one, at %i at once', async (atOnce) => {
  const lake = new TestStage();
  const slicesOf = (...quantities: string[]): Slice[] =>
    quantities.map((qty, at) => ({
      rowsBefore: 2 * at,
      read: (use) =>
        use(`SELECT 'a' AS sku, ${qty} + i AS qty, false AS _deleted, '2026-03-04' AS as_of_date,
          'f' AS _file FROM range(2) t(i) WHERE qty > 0`),
    }));
  await lake.stage.transact(await lake.commit('append', [['b', 9]]), async (transaction) => {
    const failing = slicesOf('1', '3', '5', "error('no')::INT", '7');
    await expect(transaction.writeSlices(failing, atOnce)).rejects.toThrow('no');
    expect(partsOf(lake)).toHaveLength(1);
    expect(await transaction.writeSlices(slicesOf('1', '-5', '0', '3'), atOnce)).toBe(5);
    expect((await read(transaction.writtenRows(), 'qty, _seq::INT')).join(' ')).toBe(
      '1,2 2,3 1,6 3,8 4,9',
    );
  });
});

test('long rows are written in row groups of a bounded size', async () => {
  const lake = new TestStage();
  await lake.commitSelect(
    'append',
    "SELECT i || repeat('x', 10000) AS sku, 1 AS qty, false AS _deleted FROM range(10000) t(i)",
  );
  const groups = `SELECT DISTINCT row_group_id, row_group_num_rows AS _seq
    FROM parquet_metadata(${sqlString(join(lake.folder, partsOf(lake)[0]!))})`;
  const sizes = await read({ sql: groups, count: async () => 0 }, '_seq::INT');
  expect(Math.max(...(sizes.flat() as number[]))).toBeLessThan(5000);
});
