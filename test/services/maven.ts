import { cp, readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedFolder } from './cache.js';
import { runTool } from './tool.js';

const SETTINGS = fileURLToPath(new URL('maven/settings.xml', import.meta.url));

/** Runs a Maven project's default goal, once for each content, and gives its `target` folder. */
export async function mavenTarget(project: URL, mvn = 'mvn'): Promise<string> {
  const source = fileURLToPath(project);
  const built = await cachedFolder(basename(source), await contentOf(source), async (folder) => {
    await cp(source, folder, { recursive: true });
    // As global settings, they give way to a mirror in the user's own.
    await runTool(mvn, ['--batch-mode', '--quiet', '--global-settings', SETTINGS], {
      cwd: folder,
    });
  });
  return join(built, 'target');
}

async function contentOf(folder: string): Promise<string> {
  const names = await readdir(folder, { recursive: true });
  const sources = names.filter((name) => /\.(xml|java)$/.test(name)).sort();
  const texts = await Promise.all(sources.map((name) => readFile(join(folder, name), 'utf8')));
  return texts.join('\0');
}
