import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'lakeweir');

/** A folder in the user's cache that `fill` makes once for each `recipe`. */
export async function cachedFolder(
  name: string,
  recipe: string,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const digest = createHash('sha256').update(recipe).digest('hex').slice(0, 12);
  const folder = join(CACHE, `${name}-${digest}`);
  if (existsSync(folder)) return folder;

  process.stderr.write(`Preparing ${name} in ${folder}. This happens once.\n`);
  await mkdir(CACHE, { recursive: true });
  // Filled under another name, so that an interrupted download is never taken for a whole one.
  const draft = await mkdtemp(`${folder}.draft-`);
  try {
    await fill(draft);
    await rename(draft, folder);
  } catch (error) {
    const madeByAnotherProcess = existsSync(folder);
    if (!madeByAnotherProcess) throw error;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return folder;
}
