import { join } from 'node:path';
import { expect, test } from 'vitest';
import { csv, filesUnder, LakeProject } from './lake-project.js';

test('prints every type exactly', async () => {
  const project = new LakeProject({}, { timezone: 'Europe/Berlin' });
  const sql = `SELECT 9007199254740993 AS long, sum(2) AS total, 1.50 AS price, 0.25::FLOAT AS ratio,
    TIMESTAMP '2026-03-04 09:00:00.000001' AS at, DATE '2026-03-04' AS day, [1, 2] AS list, NULL AS "a ""b", count(*);`;
  expect(await project.ok(['query', sql, '--json'])).toBe(
    '{"long":9007199254740993,"total":2,"price":"1.50","ratio":0.25,"at":"2026-03-04T08:00:00.000001Z",' +
      '"day":"2026-03-04","list":"[1, 2]","a \\"b":null,"count_star()":1}\n',
  );
});

test('changes nothing, and reads nothing outside Stage', async () => {
  const project = new LakeProject();
  await project.ingest({ 'a.csv': csv('A1') });
  const before = filesUnder(project.lake);
  const part = join(
    project.stage,
    Object.keys(filesUnder(project.stage)).find((path) => path.startsWith('part-'))!,
  );
  const copy = `COPY (SELECT 1) TO '${part}' (USE_TMP_FILE false)`;
  for (const [sql, words] of [
    [copy, 'one SELECT'],
    [`SELECT 1; ${copy}`, 'one SELECT'],
    [`EXPLAIN ANALYZE ${copy}`, 'one SELECT'],
    [`WITH copied AS (${copy}) FROM copied`, 'COPY'],
    [
      `FROM json_execute_serialized_sql(json_serialize_sql($$WITH c AS (${copy}) FROM c$$))`,
      "can't be used",
    ],
    [`FROM enable_profiling(save_location := '${part}')`, 'locked'],
    ['DELETE FROM stock', 'one SELECT'],
    [`FROM read_text('${project.folder}/lakeweir.yaml')`, 'Permission'],
    [`FROM read_text('${project.stage}/../../../../../lakeweir.yaml')`, 'Permission'],
    ['SELECT qtty FROM stock', '"qty"'],
  ]) {
    await expect(project.query(sql!)).rejects.toThrow(words);
  }
  expect(filesUnder(project.lake)).toEqual(before);
});

test('a data folder is neither a pattern nor a partition', async () => {
  const project = new LakeProject({ mode: 'intraday' });
  const data = ['--data', "it's [1]*/qty=7"];
  for (const name of ['a.csv', 'b.csv'])
    await project.ok(['ingest', 'stock', project.file(name, csv('A1')), ...data]);
  expect(await project.json('query', 'SELECT sku, qty FROM stage.stock', ...data)).toEqual([
    { sku: 'A', qty: 1 },
  ]);
});
