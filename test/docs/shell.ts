import { symlinkSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { runTool } from '../services/tool.js';
import { CLI, scratchFolder } from '../support/project.js';

const ROOT = resolve(import.meta.dirname, '../..');
const SEPARATOR = '-- next command --\n';
/** With job control, a job in the background takes SIGINT as it would on a terminal. */
const PREAMBLE = `set -m; shopt -s expand_aliases; trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n`;

export type Environment = Readonly<Record<string, string | undefined>>;

/**
 * Runs commands in one shell, and resolves what each printed. A failure rejects.
 * The shell has `lakeweir`, and the repository's folder in $REPOSITORY.
 */
export async function runInShell(
  commands: readonly string[],
  cwd: string,
  given: Environment = {},
): Promise<string[]> {
  const bin = scratchFolder();
  symlinkSync(CLI, join(bin, 'lakeweir'));
  const PATH = `${bin}${delimiter}${process.env.PATH}`;
  const env = { ...process.env, ...given, PATH, REPOSITORY: ROOT };
  const script = PREAMBLE + commands.join(`\nprintf -- '${SEPARATOR}'\n`);
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  const options = { cwd, env, signal: ended.signal };
  return (await runTool('bash', ['-e', '-o', 'pipefail', '-c', script], options)).split(SEPARATOR);
}
