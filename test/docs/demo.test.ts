import { expect, test } from 'vitest';
import { runTool } from '../services/tool.js';
import { runInShell } from './shell.js';

test('the demo passes its checks, and what it suggests next works', {
  timeout: 240_000,
}, async () => {
  const printed = await runTool(process.execPath, ['--import', 'tsx', 'scripts/demo.ts']);
  expect(printed).toContain("The 8,759 tuples equal the source's rows.");
  const suggested = printed.split('Try next\n')[1]!.trim().split('\n');
  const outputs = await runInShell(suggested, '.');
  expect(outputs.join('')).toContain('Populated daily: 365 rows inserted');
});
