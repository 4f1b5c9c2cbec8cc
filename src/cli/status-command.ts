import { type AddCommand, withWorkspace } from './invocation.js';

export const addStatusCommand: AddCommand = (program) => {
  program
    .command('status')
    .description('show where things stand')
    .action(() =>
      withWorkspace(program, async (workspace, output) => {
        const { featuresOf } = await import('../app/features.js');
        for (const feature of await featuresOf(workspace.topology))
          await output.rows(await feature.status(workspace));
      }),
    );
};
