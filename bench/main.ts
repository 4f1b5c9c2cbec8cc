import { existsSync, readdirSync } from 'node:fs';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { withTemporaryFolder } from '../test/services/temporary-folder.js';
import { jsonLine, table } from './harness/report.js';
import type { Side, Suite } from './harness/suite.js';

interface Flags {
  readonly json?: boolean;
  readonly scale: number;
  readonly only?: Side;
  readonly case?: string;
}

const suiteFile = (name: string): URL => new URL(`${name}/suite.ts`, import.meta.url);
const SUITES = readdirSync(new URL('.', import.meta.url)).filter(
  (name) => name !== 'harness' && existsSync(suiteFile(name)),
);
const SIDES: readonly Side[] = ['lakeweir', 'peer'];

function parseScale(text: string): number {
  const scale = Number(text);
  if (scale > 0 && Number.isFinite(scale)) return scale;
  throw new InvalidArgumentError('Give a number above 0, such as 0.1.');
}

async function runSuite(name: string, flags: Flags): Promise<void> {
  const { suite } = (await import(suiteFile(name).href)) as { suite: Suite };
  if (flags.case && !suite.cases.includes(flags.case)) {
    program.error(`${name} has no case "${flags.case}". It has: ${suite.cases.join(', ')}.`);
  }
  const cases = flags.case ? [flags.case] : suite.cases;
  const sides = flags.only ? [flags.only] : SIDES;
  await withTemporaryFolder('bench', async (scratch) => {
    for await (const result of suite.run({ scale: flags.scale, cases, sides, scratch })) {
      console.log((flags.json ? jsonLine : table)(name, result));
    }
  });
}

const program: Command = new Command('npm run bench --')
  .description('Runs Lakeweir beside a peer that does the same job.')
  .addArgument(new Argument('[suite]', 'all of them by default').choices(SUITES))
  .option('--json', 'print one JSON line for each case')
  .option('--scale <factor>', 'multiply the size of the input', parseScale, 1)
  .option('--case <name>', 'run one case of the suite')
  .addOption(new Option('--only <side>', 'run one side').choices(SIDES))
  .action(async (suite: string | undefined, flags: Flags) => {
    for (const name of suite ? [suite] : SUITES) await runSuite(name, flags);
  });

await program.parseAsync();
