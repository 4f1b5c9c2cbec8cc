import { join } from 'node:path';
import { cachedFolder } from './cache.js';
import { runTool } from './tool.js';

/** The interpreter of a cached virtual environment that holds these PyPI packages. */
export async function pythonEnvironment(packages: readonly string[]): Promise<string> {
  const interpreterIn = (folder: string): string => join(folder, 'bin', 'python');
  const recipe = [await runTool('python3', ['--version']), ...packages.toSorted()].join('\n');
  const environment = await cachedFolder('python', recipe, async (folder) => {
    await runTool('python3', ['-m', 'venv', folder]);
    await runTool(interpreterIn(folder), ['-m', 'pip', 'install', '--quiet', ...packages]);
  });
  return interpreterIn(environment);
}
