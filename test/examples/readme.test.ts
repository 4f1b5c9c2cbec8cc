import { cpSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/project.js';
import { runInShell } from './shell.js';

/** The commands in a page's console blocks, each with what the page says it prints. */
const transcriptOf = (page: string): { command: string; printed: string }[] =>
  [...page.matchAll(/^```console\n(.*?)^```/gms)]
    .flatMap(([, block]) => block!.split(/^\$ /m).slice(1))
    .map((entry) => {
      const [command, ...lines] = entry.split('\n');
      return { command: command!, printed: lines.join('\n') };
    });

const patternOf = (printed: string): RegExp =>
  new RegExp(`^${printed.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '.+')}$`);

test.each(['factory', 'retail', 'reconciliation'])(
  'the commands of the %s example print what its README shows',
  { timeout: 240_000 },
  async (example) => {
    const folder = scratchFolder();
    const filter = (path: string): boolean => basename(path) !== '.lakeweir';
    cpSync(join('topology', example), folder, { recursive: true, filter });
    const transcript = transcriptOf(readFileSync(join(folder, 'README.md'), 'utf8'));
    expect(transcript.length).toBeGreaterThan(5);
    const outputs = await runInShell(
      transcript.map(({ command }) => command),
      folder,
    );
    for (const [at, { command, printed }] of transcript.entries())
      expect.soft(outputs[at], command).toMatch(patternOf(printed));
  },
);
