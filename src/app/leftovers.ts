/** What a process that was killed, or a user who went away, has left in the data folder's `tmp`. */
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessMissing } from '../lake/durable-files.js';
import { DAY_MS } from '../time/duration.js';

/** Removes a folder's chosen entries that have been unchanged for so long. Resolves how many stay. */
export async function removeStale(folder: string, ageMs: number, chosen = /^/): Promise<number> {
  let left = 0;
  for (const name of (await unlessMissing(readdir(folder))) ?? []) {
    if (!chosen.test(name)) continue;
    const stats = await unlessMissing(stat(join(folder, name)));
    if (stats && Date.now() - stats.mtimeMs < ageMs) left++;
    else await rm(join(folder, name), { recursive: true, force: true });
  }
  return left;
}

/** DuckDB's spilled work and the console's copies. Younger ones may be another process's, in use. */
export const removeLeftovers = (dataFolder: string): Promise<unknown> =>
  removeStale(join(dataFolder, 'tmp'), DAY_MS, /^(spill|copy)-/);
