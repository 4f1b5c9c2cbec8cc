import { counted } from '../diagnostics/wording.js';
import { tuneEngine } from './engine-flags.js';
import { type AddCommand, withWorkspace } from './invocation.js';

export const addWriteCommand: AddCommand = (program) => {
  program
    .command('write')
    .description('publish JSON Lines, a JSON array or CSV as writes: all, or none if one is bad')
    .argument('<table>')
    .argument('[file]', 'standard input by default')
    .action((table: string, file: string | undefined) =>
      withWorkspace(program, async (workspace, output) => {
        await tuneEngine();
        const { writeFile } = await import('../app/write-file.js');
        const writes = await writeFile(
          workspace,
          table,
          file === undefined || file === '-' ? process.stdin : file,
        );
        await output.result(`Published ${counted(writes, 'write')} to ${table}.`, {
          table,
          writes,
        });
      }),
    );
};
