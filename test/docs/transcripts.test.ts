import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/project.js';
import { readPage, transcriptOf } from './pages.js';
import { runInShell } from './shell.js';

const TIMEOUT = { timeout: 240_000 };

const patternOf = (printed: string): RegExp =>
  new RegExp(`^${printed.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '.+')}$`);

/** Does what a reader would: saves the page's files and runs its console blocks, in order. */
async function follow(path: string, folder: string): Promise<void> {
  const steps = readPage(path).blocks.flatMap((block) => {
    if (block.file)
      return { command: `cat >> ${block.file} <<'END'\n${block.text}END`, printed: '' };
    return block.language === 'console' ? transcriptOf(block) : [];
  });
  expect(steps.length).toBeGreaterThan(4);
  const outputs = await runInShell(
    steps.map(({ command }) => command),
    folder,
  );
  for (const [at, { command, printed }] of steps.entries())
    expect.soft(outputs[at], command).toMatch(patternOf(printed));
}

test.each(['README.md', 'docs/tutorial.md'])(
  'the commands of %s print what it shows',
  TIMEOUT,
  (path) => follow(path, scratchFolder()),
);

test.each(['factory', 'retail', 'reconciliation'])(
  'the commands of the %s example print what its README shows',
  TIMEOUT,
  async (example) => {
    const folder = scratchFolder();
    const filter = (path: string): boolean => basename(path) !== '.lakeweir';
    cpSync(join('topology', example), folder, { recursive: true, filter });
    await follow(join(folder, 'README.md'), folder);
  },
);
