import { counted, withCommas } from '../diagnostics/wording.js';
import { tuneEngine } from './engine-flags.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import { withProgress } from './run-progress.js';
import { wholeNumber } from './whole-number.js';

export const addPopulateCommand: AddCommand = (program) => {
  program
    .command('populate')
    .description("copy what is new in a local table's source")
    .argument('<local-table>')
    .option(
      '--up-to <position>',
      "only what a status counted: give that status's upTo",
      wholeNumber(0),
    )
    .option('--rebuild', 'drop the table, and fill it afresh with what Stage holds now')
    .action((name: string, flags: { upTo?: number; rebuild?: boolean }) =>
      withWorkspace(program, async (workspace, output) => {
        await tuneEngine();
        const { populateLocalTable } = await import('../app/local-tables.js');
        const result = await withProgress((options) =>
          populateLocalTable(workspace, name, { ...flags, ...options }),
        );
        const { inserted, removed, lastInsertedAt } = result;
        await output.result(
          inserted + removed === 0
            ? `${name} has nothing new.`
            : `Populated ${name}: ${counted(inserted, 'row')} inserted at ${lastInsertedAt}, ${withCommas(removed)} removed.`,
          result,
        );
      }),
    );
};
