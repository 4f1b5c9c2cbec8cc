import { type AddCommand, withWorkspace } from './invocation.js';

export const addStatusCommand: AddCommand = (program) => {
  program
    .command('status')
    .description('show where things stand')
    .argument('[local-table]', 'show only this local table')
    .action((localTable: string | undefined) =>
      withWorkspace(program, async (workspace, output) => {
        if (localTable !== undefined) {
          const { localTableStatus } = await import('../app/populate-feature.js');
          return output.rows([await localTableStatus(workspace, localTable)]);
        }
        const { featuresOf } = await import('../app/features.js');
        for (const feature of await featuresOf(workspace.topology))
          await output.rows(await feature.status(workspace));
      }),
    );
};
