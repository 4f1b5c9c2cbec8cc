import { type AddCommand, withWorkspace } from './invocation.js';

export const addReplayCommand: AddCommand = (program) => {
  program
    .command('replay')
    .description('run a monitor over its writes again, leaving live topics and state alone')
    .argument('<monitor>')
    .action((monitor: string) =>
      withWorkspace(program, async (workspace, output) => {
        const { replayMonitor } = await import('../app/monitor-feature.js');
        await output.pages(replayMonitor(workspace, monitor));
      }),
    );
};
