import type { Workspace } from '../app/workspace.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { counted, withCommas } from '../diagnostics/wording.js';
import { tuneEngine } from './engine-flags.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import { withProgress } from './run-progress.js';

async function isConfirmed(question: string): Promise<boolean> {
  const { createInterface } = await import('node:readline');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((resolve) => {
    terminal.on('close', resolve).question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  // Ctrl-C and Ctrl-D leave the cursor behind the question.
  if (answer === undefined) console.error();
  return /^y(es)?$/i.test(answer?.trim() ?? '');
}

/** Shows the counts and asks. Resolves the version of the table that the answer is for. */
async function confirmedVersion(
  workspace: Workspace,
  name: string,
  after: string,
): Promise<number> {
  const { previewLocalTableClear } = await import('../app/local-tables.js');
  const preview = await previewLocalTableClear(workspace, name, after);
  const counts =
    `Clearing ${name} after ${preview.after} undoes ${counted(preview.undoneRuns, 'run')}: ` +
    `${counted(preview.removed, 'row')} would go, and ${counted(preview.restored, 'row')} would come back.`;
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new LakeweirError(
      `${counts}\nNothing was changed, as there is no terminal to ask on. Add --yes to go ahead.`,
    );
  }
  console.error(counts);
  if (!(await isConfirmed('Go ahead?'))) throw new LakeweirError('Nothing was changed.');
  return preview.version;
}

export const addClearCommand: AddCommand = (program) => {
  program
    .command('clear')
    .description('take a local table back to what it was at a time')
    .argument('<local-table>')
    .requiredOption('--after <time>', 'undo the runs after this time: YYYY-MM-DDThh:mm:00.000Z')
    .option('--yes', "don't ask first")
    .action((name: string, { after, yes }: { after: string; yes?: boolean }) =>
      withWorkspace(program, async (workspace, output) => {
        await tuneEngine();
        const { clearLocalTable } = await import('../app/local-tables.js');
        const version = yes ? undefined : await confirmedVersion(workspace, name, after);
        const result = await withProgress((options) =>
          clearLocalTable(workspace, name, { after, version, ...options }),
        );
        const { inserted, removed, paused } = result;
        const hasTrigger = workspace.topology.localTables.get(name)!.trigger !== 'manual';
        const pause =
          paused && hasTrigger ? ` Its trigger waits for "lakeweir populate ${name}".` : '';
        await output.result(
          `Cleared ${name}: ${counted(removed, 'row')} removed, ${withCommas(inserted)} restored.${pause}`,
          result,
        );
      }),
    );
};
