import { type AddCommand, type GlobalOptions, withWorkspace } from './invocation.js';

export const addValidateCommand: AddCommand = (program) => {
  program
    .command('validate')
    .description('check the topology')
    .action(() =>
      withWorkspace(program, async (workspace, output) => {
        const { validateTopology } = await import('../app/validate-topology.js');
        await validateTopology(workspace);
        const { topology: file } = program.opts<GlobalOptions>();
        await output.result(`${file} is valid.`, { file, valid: true });
      }),
    );
};
