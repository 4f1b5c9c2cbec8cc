import { type AddCommand, withWorkspace } from './invocation.js';

export const addPendingCommand: AddCommand = (program) => {
  program
    .command('pending')
    .description('list the keys that wait, with their missing columns and age')
    .argument('<monitor>')
    .action((monitor: string) =>
      withWorkspace(program, async (workspace, output) => {
        const { listPending } = await import('../app/monitor-feature.js');
        await output.pages(listPending(workspace, monitor));
      }),
    );
};
