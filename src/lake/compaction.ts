import { type DataFile, totalRows } from './data-file.js';

/** A file with this many rows or bytes is left as it is. */
const FULL_ROWS = 1_000_000;
const FULL_BYTES = 32 * 2 ** 20;
const MIN_FILES = 16;

/**
 * Neighbouring small files that are worth merging, or none. A file is taken only when the merge at
 * least doubles it, so each row is rewritten a few times however often Stage is appended to.
 */
export function filesToCompact(files: readonly DataFile[]): DataFile[] {
  const runs: DataFile[][] = [[]];
  for (const file of files) {
    if (file.rows >= FULL_ROWS || file.size >= FULL_BYTES) runs.push([]);
    else runs.at(-1)!.push(file);
  }
  for (const run of runs) {
    let rest = totalRows(run);
    const start = run.findIndex((file) => {
      rest -= file.rows;
      return file.rows <= rest;
    });
    if (start >= 0 && run.length - start >= MIN_FILES) return run.slice(start);
  }
  return [];
}
