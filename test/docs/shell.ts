import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { runTool } from '../services/tool.js';
import { CLI, scratchFolder } from '../support/project.js';

const SEPARATOR = '-- next command --\n';

/** Runs commands in one shell that has `lakeweir`, and resolves what each printed. A failure rejects. */
export async function runInShell(commands: readonly string[], cwd: string): Promise<string[]> {
  const bin = scratchFolder();
  symlinkSync(CLI, join(bin, 'lakeweir'));
  const env = { ...process.env, PATH: `${bin}${delimiter}${process.env.PATH}` };
  const script = commands.join(`\nprintf -- '${SEPARATOR}'\n`);
  return (await runTool('bash', ['-e', '-o', 'pipefail', '-c', script], { cwd, env })).split(
    SEPARATOR,
  );
}
