import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { DuckDb, withDuckDb } from '../../src/duckdb/duckdb.js';
import { sqlName, sqlReadPath, sqlString } from '../../src/duckdb/sql-text.js';

const folder = mkdtempSync(join(tmpdir(), 'lakeweir-duckdb-'));
const database = await DuckDb.open({ timezone: 'Asia/Kolkata', spillFolder: folder });

afterAll(() => {
  database.close();
  rmSync(folder, { recursive: true });
});

test.each(["it's", '"; --', 'a\\b\n', "\0'\0"])('%j stays text', async (text) => {
  const name = text.replaceAll('\0', '');
  expect(await database.rows(`SELECT ${sqlString(text)} AS ${sqlName(name)}`)).toEqual([
    { [name]: text },
  ]);
});

test('a path is no pattern', async () => {
  const names = ['s1.csv', 's[1].csv', 's?.csv', 's*.csv'];
  for (const name of names) writeFileSync(join(folder, name), name);
  for (const name of names) {
    const select = `SELECT content FROM read_text(${sqlReadPath(join(folder, name))})`;
    expect(await database.rows(select)).toEqual([{ content: name }]);
  }
});

test('times are in the given zone', async () => {
  expect(await database.rows("SELECT TIMESTAMPTZ '2026-03-04 05:30' AS time")).toEqual([
    { time: new Date('2026-03-04T00:00Z') },
  ]);
});

test('no extension is fetched or loaded unasked', async () => {
  const select =
    "SELECT DISTINCT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'";
  expect(await database.rows(select)).toEqual([{ value: 'false' }]);
});

test('a stream may be left early, and one that fails throws', async () => {
  for await (const _ of database.stream('FROM range(1000000)')) break;
  const failing = async (): Promise<void> => {
    for await (const _ of database.stream(
      "SELECT if(range = 50000, error('late'), 1) FROM range(60000)",
    ));
  };
  await expect(failing()).rejects.toThrow('late');
});

test('a lack of room to spill is not taken for a lack of memory', async () => {
  await withDuckDb({ timezone: 'UTC', spillFolder: folder, memoryLimitMb: 32 }, async (small) => {
    await small.run("SET max_temp_directory_size = '1MB'");
    const filling = small.run(
      'CREATE TEMP TABLE t AS SELECT md5(i::VARCHAR) FROM range(5000000) t(i)',
    );
    await expect(filling).rejects.toThrow('too little room');
  });
});

test('a lack of memory is explained', async () => {
  const select = "SELECT list(i || repeat('x', 1000)) FROM range(100000) t(i)";
  await withDuckDb({ timezone: 'UTC', spillFolder: folder, memoryLimitMb: 16 }, async (small) => {
    await expect(small.run(select)).rejects.toThrow('Do it in smaller parts');
    await expect(small.rows(select)).rejects.toThrow('Do it in smaller parts');
  });
});
