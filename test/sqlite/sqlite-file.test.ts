import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SqliteFile, sqliteFault } from '../../src/sqlite/sqlite-file.js';
import { scratchFolder } from '../support/project.js';

function faultOf(work: () => unknown): ReturnType<typeof sqliteFault> | 'none' {
  try {
    work();
    return 'none';
  } catch (error) {
    return sqliteFault(error);
  }
}

test('a transaction that throws leaves nothing, and the next one commits', () => {
  using file = new SqliteFile(':memory:');
  file.exec('CREATE TABLE t (a UNIQUE)');
  const insert = (...values: number[]): number[] =>
    file.transact('IMMEDIATE', () => values.map((a) => file.run('INSERT INTO t VALUES (?)', a)));
  expect(faultOf(() => insert(1, 2, 1))).toBe('other');
  expect(insert(3, 4)).toEqual([1, 1]);
  expect(file.column('SELECT a FROM t')).toEqual([3, 4]);
});

test('a full file is reported as that, though SQLite has ended the transaction itself', () => {
  using file = new SqliteFile(join(scratchFolder(), 'full.db'));
  file.exec('CREATE TABLE t (a); PRAGMA max_page_count = 4');
  const fill = (): number => file.run('INSERT INTO t VALUES (?)', Buffer.alloc(100_000));
  expect(faultOf(() => file.transact('IMMEDIATE', fill))).toBe('full');
  expect(file.isTransaction).toBe(false);
});

test("a locked file, a damaged one and an error that is not SQLite's are told apart", () => {
  const [locked, damaged] = [join(scratchFolder(), 'a.db'), join(scratchFolder(), 'b.db')];
  writeFileSync(damaged, 'not a database'.repeat(100));
  using holder = new SqliteFile(locked);
  using other = new SqliteFile(locked);
  using broken = new SqliteFile(damaged);
  holder.run('BEGIN IMMEDIATE');
  expect(faultOf(() => other.run('BEGIN IMMEDIATE'))).toBe('busy');
  expect(faultOf(() => broken.run('CREATE TABLE t (a)'))).toBe('damaged');
  expect(faultOf(() => JSON.parse('{'))).toBeUndefined();
});

test('a walk that stops early holds no snapshot', () => {
  const path = join(scratchFolder(), 'wal.db');
  using reader = new SqliteFile(path);
  using writer = new SqliteFile(path);
  writer.exec('PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1), (2)');
  const [first] = reader.eachRow('SELECT a FROM t');
  expect(first).toEqual({ a: 1 });
  writer.run('INSERT INTO t VALUES (3)');
  expect(reader.column('SELECT count(*) FROM t')).toEqual([3]);
});
