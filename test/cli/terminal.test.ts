import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { optional } from '../services/optional.js';
import { runTool } from '../services/tool.js';
import { CLI, Project } from '../support/project.js';

const script = await optional(
  "util-linux's script",
  () => runTool('script', ['--version']),
  console.warn,
);

const ERASE_LINE = '\r\x1b[K';
const QUESTION = 'Go ahead? [y/N] ';
const CLEAR = 'clear copy --after 2020-01-01T00:00:00.000Z';

/** Holds back rows on their way to SQLite's thread, so that a small run lasts long enough for a bar. */
const SLOW_INSERTS = `const { prototype } = require('node:worker_threads').Worker;
const { postMessage } = prototype;
let sent = Promise.resolve();
prototype.postMessage = function (call, moved) {
  const wait = (go) => setTimeout(go, call[0] === 'insert' ? 1000 : 0);
  sent = sent.then(() => new Promise(wait)).then(() => postMessage.call(this, call, moved));
};`;

/** Runs a command on a pseudo-terminal, and types the answer when it asks. */
async function onTerminal(
  project: Project,
  command: string,
  { answer = '', columns = 80 } = {},
): Promise<{ code: number; shown: string }> {
  const line = `stty cols ${columns} rows 24; exec "$NODE" -r ./slow.cjs "$CLI" ${command}`;
  project.file('slow.cjs', SLOW_INSERTS);
  const terminal = spawn('script', ['--quiet', '--return', '--command', line, '/dev/null'], {
    cwd: project.folder,
    env: { ...process.env, SHELL: '/bin/sh', TERM: 'xterm', NODE: process.execPath, CLI },
  });
  onTestFinished(() => void terminal.kill('SIGKILL'));
  let shown = '';
  terminal.stdout.setEncoding('utf8').on('data', (text) => {
    const hadAsked = shown.includes(QUESTION);
    shown += text;
    if (!hadAsked && shown.includes(QUESTION)) terminal.stdin.write(answer);
  });
  const [code] = await once(terminal, 'close');
  return { code, shown };
}

async function staged(): Promise<Project> {
  const project = new Project({
    entities: { numbers: { columns: { n: 'int' } } },
    localTables: { copy: { source: 'numbers' } },
  });
  const rows = Array.from({ length: 1500 }, (_, n) => `${n}\n`).join('');
  await project.ok(['ingest', 'numbers', project.file('numbers.csv', `n\n${rows}`)]);
  return project;
}

describe.skipIf(!script)('on a terminal', () => {
  test.each([
    [80, `${'█'.repeat(30)} 100%  1,500 of 1,500 rows, finishing`],
    [20, '█'.repeat(19)],
  ])('of %d columns, a bar fills one line and gives way to the result', async (columns, full) => {
    const { code, shown } = await onTerminal(await staged(), 'populate copy', { columns });
    expect(code).toBe(0);
    const [result, lastBar, ...earlier] = shown.split(ERASE_LINE).reverse();
    expect(result).toMatch(/^Populated copy: 1,500 rows inserted at .*\r\n$/);
    expect(lastBar).toBe(full);
    expect(earlier.filter((bar) => bar.length >= columns || bar.includes('\n'))).toEqual([]);
  });

  test('clear shows the counts, and goes ahead only on a yes', async () => {
    const project = await staged();
    await project.ok(['populate', 'copy']);
    const [ctrlC, ctrlD] = ['\x03', '\x04'];
    for (const answer of ['n\r', '\r', 'yesterday\r', ctrlC, ctrlD]) {
      const { code, shown } = await onTerminal(project, CLEAR, { answer });
      expect(code, answer).toBe(1);
      expect(stripVTControlCharacters(shown), answer).toMatch(
        /1,500 rows would go.*\r\nGo ahead\? \[y\/N\] \w*\r+\nNothing was changed\.\r\n$/,
      );
    }
    expect(await project.json('status', 'copy')).toMatchObject([{ newRecords: 0 }]);

    const { code, shown } = await onTerminal(project, CLEAR, { answer: 'Y\r' });
    expect(code).toBe(0);
    expect(shown).toContain('Cleared copy: 1,500 rows removed, 0 restored.\r\n');
    expect(await project.json('status', 'copy')).toMatchObject([{ newRecords: 1500 }]);
  });
});
