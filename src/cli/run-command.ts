import { type AddCommand, interruption, withWorkspace } from './invocation.js';

export const addRunCommand: AddCommand = (program) => {
  program
    .command('run')
    .description('run the pipelines')
    .option('--drain', 'exit once all waiting input is processed')
    .action(async ({ drain }: { drain?: boolean }) => {
      const stop = interruption();
      const { runWorker } = await import('../app/worker.js');
      await withWorkspace(program, (workspace) => runWorker(workspace, { stop, drain }));
    });
};
