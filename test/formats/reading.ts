import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { z } from 'zod';
import { DuckDb } from '../../src/duckdb/duckdb.js';
import type { BatchReport, SourceFile } from '../../src/formats/batch.js';
import { BatchReader } from '../../src/formats/batch-reader.js';
import { jsonLineSql } from '../../src/formats/json-line-sql.js';
import type { Metamodel } from '../../src/formats/metamodel.js';
import { mapFew } from '../../src/time/map-few.js';
import { TimeZone } from '../../src/time/time-zone.js';
import { metamodelShape } from '../../src/topology/metamodel-schema.js';

/** DuckDB tries every file by itself first, or none. */
export const WAYS = ['quick', 'row by row'] as const;
/** In slices is the quick way, as a large file takes it. */
export type Way = (typeof WAYS)[number] | 'in slices';
export type Bytes = string | Uint8Array;

export const folder = mkdtempSync(join(tmpdir(), 'lakeweir-formats-'));
const databases = new Map<string, Promise<DuckDb>>();

afterAll(async () => {
  for (const database of databases.values()) (await database).close();
  rmSync(folder, { recursive: true });
});

export function databaseIn(timezone = 'UTC'): Promise<DuckDb> {
  if (!databases.has(timezone))
    databases.set(timezone, DuckDb.open({ timezone, spillFolder: folder }));
  return databases.get(timezone)!;
}

export function saved(name: string, bytes: Bytes): SourceFile {
  writeFileSync(join(folder, name), bytes);
  return { name, path: join(folder, name) };
}

const entitySchema = z.strictObject({ ...metamodelShape, key: z.array(z.string()).default([]) });

/** From an entity as the topology spells it. */
export const metamodelOf = (entity: object): Metamodel => entitySchema.parse(entity);

export interface Result extends BatchReport {
  /** Each row as printed JSON. */
  readonly lines: string[];
  /** Each row's values. A long past 2^53 is rounded here, but not in `lines`. */
  readonly rows: unknown[][];
  readonly deleted: boolean[];
  readonly fileNames: string[];
  readonly parts: number;
  /** Whether DuckDB's own reading stood for every part. */
  readonly wasQuick: boolean;
}

export async function readWith(
  metamodel: Metamodel,
  files: Bytes | Record<string, Bytes>,
  way: Way = 'quick',
  timezone = 'UTC',
): Promise<Result> {
  const named = typeof files === 'string' || files instanceof Uint8Array ? { f: files } : files;
  const database = await databaseIn(timezone);
  const reader = await BatchReader.create(database, metamodel, new TimeZone(timezone), {
    quickFromBytes: way === 'row by row' ? Infinity : 0,
  });
  const parts: { line: string; _file: string; _deleted: boolean }[][] = [];
  let wasQuick = true;
  const sources = Object.entries(named).map(([name, bytes]) => saved(name, bytes));
  const rowsOf = (select: string): Promise<(typeof parts)[number]> =>
    database.rows(
      `SELECT ${jsonLineSql(metamodel.columns)} AS line, _file, _deleted FROM (${select})`,
    );
  const report = await reader.read(sources, folder, async ({ index, select, numbered, text }) => {
    wasQuick &&= !select.includes('spool');
    if (way !== 'in slices') parts[index] = await rowsOf(select);
    else if (!text) parts[index] = await rowsOf(numbered ? `${numbered} ORDER BY _row` : select);
    else parts[index] = (await mapFew(text.cut(3), ({ read }) => read(rowsOf), 1)).flat();
    return parts[index].length;
  });
  const all = parts.flat();
  return {
    ...report,
    lines: all.map(({ line }) => line),
    rows: all.map(({ line }) => Object.values(JSON.parse(line))),
    deleted: all.map((row) => row._deleted),
    fileNames: all.map((row) => row._file),
    parts: parts.length,
    wasQuick,
  };
}

export const read = (
  entity: object,
  files: Bytes | Record<string, Bytes>,
  way?: Way,
  timezone?: string,
): Promise<Result> => readWith(metamodelOf(entity), files, way, timezone);
