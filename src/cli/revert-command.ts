import { counted } from '../diagnostics/wording.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import { wholeNumber } from './whole-number.js';

export const addRevertCommand: AddCommand = (program) => {
  program
    .command('revert')
    .description('undo a batch and those after it')
    .argument('<entity>')
    .requiredOption('--batch <id>', 'the first batch to undo', wholeNumber(1))
    .action((entity: string, { batch }: { batch: number }) =>
      withWorkspace(program, async (workspace, output) => {
        const { revert } = await import('../app/land-operations.js');
        for (const record of await revert(workspace, entity, batch)) {
          const size = `${counted(record.staged, 'row')} from ${counted(record.files, 'file')}`;
          await output.result(
            `Reverted batch ${record.batch} of ${entity}, as of ${record.asOf}: ${size}.`,
            record,
          );
        }
      }),
    );
};
