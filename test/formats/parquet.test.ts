import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseColumnType } from '../../src/columns/column-type.js';
import { formsOf } from '../../src/columns/type-forms.js';
import { sqlString, sqlWritePath } from '../../src/duckdb/sql-text.js';
import { EXAMPLES } from '../columns/examples.js';
import { databaseIn, folder, read, WAYS } from './reading.js';

async function parquet(select: string): Promise<Buffer> {
  const path = join(folder, 'made.parquet');
  await (await databaseIn()).run(`COPY (${select}) TO ${sqlWritePath(path)}`);
  return readFileSync(path);
}

describe.each(WAYS)('%s', (way) => {
  test.each(EXAMPLES)('%s %j', async (type, text, json) => {
    const file = await parquet(
      `SELECT ${sqlString(text)}::${formsOf(parseColumnType(type)!).duckdb} AS v`,
    );
    const result = await read({ columns: { v: type } }, file, way);
    expect([result.lines, result.wasQuick]).toEqual([[`{"v":${json}}`], way === 'quick']);
  });

  test.each([
    ['4.0::DOUBLE', 'int', 4],
    ['1234.56::DOUBLE', 'decimal(38,18)', '1234.560000000000000000'],
    ['1234.56::DECIMAL(38,18)', 'double', 1234.56],
    ["' 12 '", 'long', 12],
    ['12', 'string', '12'],
    ["encode('é')", 'string', 'é'],
    ['{a: [1, NULL]}', 'string', '{"a":[1,null]}'],
    ["TIMESTAMP '2026-07-01 12:00'", 'timestamp', '2026-07-01T10:00:00.000Z'],
    ["TIMESTAMP_NS '2026-07-01'", 'date', '2026-07-01'],
    ["'2026-07-01 12:00:00.000001Z'::TIMESTAMPTZ_NS", 'timestamp', '2026-07-01T12:00:00.000001Z'],
  ])('reads %s as %s', async (sql, type, value) => {
    const file = await parquet(`SELECT ${sql} AS "V "`);
    expect((await read({ columns: { v: type } }, file, way, 'Europe/Berlin')).rows).toEqual([
      [value],
    ]);
  });

  test.each([
    ['2.6::DOUBLE', 'int', /row 1, column v: "2.6" is not an int/],
    ['1.239', 'decimal(9,2)', /"1.239"/],
    ['9007199254740993', 'double', /not a double/],
    ["'\\xFF'::BLOB", 'string', /binary data/],
    ["DATE 'infinity'", 'date', /outside the years/],
    ["TIMESTAMP '12026-01-01'", 'string', /outside the years/],
    ["TIMESTAMP_NS '2026-07-01 12:00:00.000000001'", 'timestamp', /finer than a microsecond/],
    ["'2026-07-01 12:00:00.000000001Z'::TIMESTAMPTZ_NS", 'timestamp', /finer than a microsecond/],
    ["TIMESTAMP '2026-10-25 02:30'", 'timestamp', /occurs twice/],
  ])('refuses %s as %s', async (sql, type, message) => {
    const file = await parquet(`SELECT ${sql} AS v`);
    await expect(read({ columns: { v: type } }, file, way, 'Europe/Berlin')).rejects.toThrow(
      message,
    );
  });

  test('refuses a file that is cut short', async () => {
    const file = (await parquet('SELECT 1 AS v')).subarray(0, -9);
    await expect(read({ columns: { v: 'int' } }, file, way)).rejects.toThrow(/^f: .*cut short/);
  });

  test('sets a bad row aside as JSON, among many', async () => {
    const file = await parquet('SELECT range AS v FROM range(5000)');
    const result = await read(
      { columns: { v: { type: 'int', check: 'v <> 1' } }, maxBadRows: 1 },
      file,
      way,
    );
    expect([result.rows.length, result.rejected[0]]).toMatchObject([
      4999,
      { line: 2, text: '{"v":1}' },
    ]);
  });
});
