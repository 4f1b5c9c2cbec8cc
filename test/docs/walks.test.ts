import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/project.js';
import { readPage, transcriptOf } from './pages.js';
import { runInShell } from './shell.js';

const TIMEOUT = { timeout: 240_000 };

const patternOf = (printed: string): RegExp =>
  new RegExp(`^${printed.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '.+')}$`);

/** A command with no `printed` only has to succeed. */
interface Step {
  readonly command: string;
  readonly printed?: string;
}

const saving = (file: string, text: string): Step => ({
  command: `cat >> ${file} <<'END'\n${text}END`,
});

/** What a reader does on a page: saves its files, and runs its blocks of these languages. */
const stepsOf = (path: string, languages = ['console']): Step[] =>
  readPage(path).blocks.flatMap((block) => {
    if (block.file) return saving(block.file, block.text);
    if (!languages.includes(block.language)) return [];
    return block.language === 'console' ? transcriptOf(block) : { command: block.text };
  });

async function follow(
  steps: readonly Step[],
  folder = scratchFolder(),
  given: readonly Step[] = [],
): Promise<void> {
  expect(steps).not.toEqual([]);
  const all = [...given, ...steps];
  const outputs = await runInShell(
    all.map(({ command }) => command),
    folder,
  );
  for (const [at, { command, printed }] of all.entries())
    if (printed !== undefined) expect.soft(outputs[at], command).toMatch(patternOf(printed));
}

// Their `sh` blocks install and test Lakeweir, as .ci/run does.
test.each(['README.md', 'docs/tutorial.md'])(
  'the commands of %s print what it shows',
  TIMEOUT,
  (path) => follow(stepsOf(path)),
);

const ORDERS = `printf 'order_id,amount,status\\nA1,120,paid\\nA2,8,open\\nA3,5,paid\\n' > orders_2026-03-04.csv`;
const INGESTED = `${ORDERS}; lakeweir ingest orders orders_2026-03-04.csv`;
const READINGS = `
printf 'device,temperature,pressure\\np1,71,\\np1,72,\\np1,,3\\np1,,4\\np1,73,\\n' > readings.csv
lakeweir write press readings.csv; lakeweir run --drain
cp lakeweir.yaml laptop.yaml; cp lakeweir.yaml changed.yaml; echo '    onRepeat: replace' >> changed.yaml`;

test.each([
  { page: 'files', topologyFrom: 'files', given: `${ORDERS}; mv orders_*.csv orders.csv` },
  { page: 'land', topologyFrom: 'land', given: ORDERS },
  { page: 'stage', topologyFrom: 'land', given: INGESTED },
  {
    page: 'populate',
    topologyFrom: 'populate',
    given: `export ORDERS_DB=sqlite:orders.db; ${INGESTED}`,
  },
  { page: 'replay', topologyFrom: 'monitors', given: READINGS },
])(
  'the commands of the page $page work on its example',
  TIMEOUT,
  ({ page, topologyFrom, given }) => {
    const { blocks } = readPage(`docs/${topologyFrom}.md`);
    const topology = blocks.find(({ language }) => language === 'yaml')!;
    return follow(stepsOf(`docs/${page}.md`, ['console', 'sh']), scratchFolder(), [
      saving('lakeweir.yaml', topology.text),
      { command: given },
    ]);
  },
);

test.each(['factory', 'retail', 'reconciliation'])(
  'the commands of the %s example print what its README shows',
  TIMEOUT,
  async (example) => {
    const folder = scratchFolder();
    const filter = (path: string): boolean => basename(path) !== '.lakeweir';
    cpSync(join('topology', example), folder, { recursive: true, filter });
    await follow(stepsOf(join(folder, 'README.md')), folder);
  },
);
