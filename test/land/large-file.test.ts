import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { withDuckDb } from '../../src/duckdb/duckdb.js';
import { sqlWritePath } from '../../src/duckdb/sql-text.js';
import { filesUnder, LakeProject } from './lake-project.js';

const ROWS = 70_000;
const NOTE = `"${'a ""b"",\r\n'.repeat(100)}end"`;
const ENTITY = { columns: { sku: 'string', qty: 'int', note: 'string' }, where: 'qty % 10 <> 3' };
const lines = Array.from({ length: ROWS }, (_, row) => `S${row},${row},${NOTE}\r\n`);
const FILE = `sku,qty,note\r\n${lines.join('')}`;

const SUMMARY = `SELECT count(*) AS count, sum(qty)::BIGINT AS sum, count(DISTINCT note) AS notes,
  list(qty ORDER BY _seq) = list(qty ORDER BY qty) AS inOrder FROM stage.stock`;
const WHOLE = [{ count: 63_000, sum: 2_204_979_000, notes: 1, inOrder: true }];

test('a large file is hashed and numbered like a small one', async () => {
  const project = new LakeProject(ENTITY);
  project.drop({ 'large.csv': FILE });
  await project.ingest();
  expect(await project.query(SUMMARY)).toEqual(WHOLE);
  expect(await project.batches()).toMatchObject([{ read: ROWS, filtered: 7000 }]);
  expect(await project.files()).toMatchObject([
    { sha256: createHash('sha256').update(FILE).digest('hex') },
  ]);
});

test.each([
  ['JSON Lines', (objects: string[]) => objects.join('\n')],
  ['a JSON array', (objects: string[]) => `[${objects.join(',\n')}]`],
])('large %s is numbered like a small one', async (_, fileOf) => {
  const project = new LakeProject(ENTITY);
  const note = 'a "b"\n'.repeat(20);
  const objects = lines.map((_line, qty) => JSON.stringify({ sku: `S${qty}`, qty, note }));
  project.drop({ 'large.json': fileOf(objects) });
  await project.ingest();
  expect(await project.query(SUMMARY)).toEqual(WHOLE);
  expect(await project.batches()).toMatchObject([{ read: ROWS, filtered: 7000 }]);
});

test('a bad row at the end of a large file leaves nothing of its start in Stage', async () => {
  const project = new LakeProject(ENTITY);
  project.drop({ 'large.csv': `sku,qty,note\r\n${lines.slice(0, 10_000).join('')},1,x\r\n` });
  await project.ingest();
  expect(await project.reasonOf('large.csv')).toMatch(/line 1010002, column sku: it is empty/);
  expect(Object.keys(filesUnder(project.stage)).filter((name) => /^part/.test(name))).toEqual([]);
});

test.each(['_row', 'file_row_number'])(
  'a large Parquet file keeps its order, whatever its column %s says',
  async (name) => {
    const project = new LakeProject({ ...ENTITY, extraColumns: 'ignore' });
    const path = project.file('large.parquet', '');
    await withDuckDb({ timezone: 'UTC', spillFolder: project.folder }, (database) =>
      database.run(
        `COPY (SELECT 'S' || i AS sku, i AS qty, 'a' AS note, -i AS ${name},
           repeat(md5(i::VARCHAR), 5) AS filler FROM range(${ROWS}) t(i))
         TO ${sqlWritePath(path)} (COMPRESSION uncompressed, ROW_GROUP_SIZE 10000)`,
      ),
    );
    await project.ingest({}, { files: [path] });
    expect(await project.query(SUMMARY)).toEqual(WHOLE);
  },
);

test.each([
  ['by key', ['sku'], 'A1 B1 A2 A1'],
  ['without a key', [], 'A1 B1 A1 A2 A1'],
])('a large first intraday file loses its unchanged rows %s', async (_, key, expected) => {
  const project = new LakeProject({ ...ENTITY, key, mode: 'intraday' });
  const filler = lines.slice(0, 10_000).join('');
  project.drop({
    'large.csv': `sku,qty,note\r\nA,1,\r\nB,1,\r\n${filler}A,1,\r\nA,2,\r\nA,1,\r\n`,
  });
  await project.ingest();
  const [staged] = await project.query(
    `SELECT string_agg(sku || qty, ' ' ORDER BY _seq) FILTER (sku < 'S') AS rows,
       count(*) FILTER (sku >= 'S') AS others, max(_file) AS file FROM stage.stock`,
  );
  expect(staged).toEqual({ rows: expected, others: 9000, file: 'large.csv' });
  expect(await project.batches()).toMatchObject([{ unchanged: key.length }]);
  const parts = Object.keys(filesUnder(project.stage)).filter((name) => /^part/.test(name));
  const commit = filesUnder(project.stage)[`_delta_log/${'0'.repeat(20)}.json`]!;
  expect(parts.filter((name) => !commit.includes(name))).toEqual([]);
});

test.each([
  [['sku'], 'none', undefined],
  [['sku'], 'the first row of the second slice', 5000],
  [['qty', 'sku'], 'the last row', 9999],
])('a large first intraday file in the order of %j loses a repeat: %s', async (key, _, repeat) => {
  const project = new LakeProject({ ...ENTITY, key, mode: 'intraday' });
  const rows = Array.from({ length: 10_000 }, (_, at) => {
    const number = String(at === repeat ? at - 1 : at).padStart(5, '0');
    return `S${number},1,${'n'.repeat(1000)}\n`;
  });
  project.drop({ 'large.csv': `sku,qty,note\n${rows.join('')}` });
  await project.ingest();
  const unchanged = repeat === undefined ? 0 : 1;
  expect(await project.batches()).toMatchObject([{ unchanged, staged: 10_000 - unchanged }]);
});
