import { LakeweirError } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import { printable } from './text-table.js';

export const addExportCommand: AddCommand = (program) => {
  program
    .command('export')
    .description("copy an entity's original files to a folder")
    .argument('<entity>')
    .argument('<dir>')
    .action((entity: string, folder: string) =>
      withWorkspace(program, async (workspace, output) => {
        const { exportEntity } = await import('../app/land-operations.js');
        const faults: string[] = [];
        let count = 0;
        for await (const file of exportEntity(workspace, entity, folder)) {
          if (output.json) await output.rows([file]);
          if (file.reason === null) count++;
          else faults.push(printable(`Not exported: ${file.reason}`));
        }
        if (!output.json) await output.raw(`Exported ${counted(count, 'file')} to ${folder}.\n`);
        if (faults.length > 0) throw new LakeweirError(faults.join('\n'));
      }),
    );
};
