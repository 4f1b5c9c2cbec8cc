import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import type { DuckDb } from '../../src/duckdb/duckdb.js';
import { exportedLines } from '../../src/populate/exported-lines.js';
import { scratchFolder } from '../support/project.js';

/** What is read of a file whose pieces are written in this order, as DuckDB's threads may. */
async function readWhileWritten(pieces: string[], order: number[]): Promise<string> {
  const path = join(scratchFolder(), 'rows.tsv');
  const run = async (): Promise<number> => {
    await using file = await open(path, 'r+');
    for (const index of order) {
      await file.write(pieces[index]!, pieces.slice(0, index).join('').length);
      await delay(30);
    }
    return 0;
  };
  const job = { select: '', columns: [], times: 'printed' as const, path, onCounted: () => {} };
  return (await Array.fromAsync(exportedLines({ run } as unknown as DuckDb, job))).join('');
}

test.each([
  ['the last line end comes first', ['a\t1\nb\t2', '\n'], [1, 0]],
  ['lines come before those above them', ['a\t1\n', 'b\t2\n', 'c\t3\n'], [0, 2, 1]],
  ['the middle of a text comes last', ['a\tone ', 'two', ' three\n'], [0, 2, 1]],
  ['a gap is larger than a chunk', ['a\t1\n'.repeat(400_000), 'b\t2\n'], [1, 0]],
  ['a text holds NUL', ['a\t1\n', 'b\t\0\n', 'c\t3\n'], [0, 1, 2]],
])('the lines are whole when %s', async (_, pieces, order) => {
  expect((await readWhileWritten(pieces, order)) === pieces.join('')).toBe(true);
});
