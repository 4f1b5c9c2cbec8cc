import { type AddCommand, interruption, withWorkspace } from './invocation.js';

export const addReadCommand: AddCommand = (program) => {
  program
    .command('read')
    .description('print a topic from its start')
    .argument('<topic>', 'such as tuples.press_ready or dead-letters')
    .option('-f, --follow', 'go on printing records as they come')
    .action((topic: string, { follow }: { follow?: boolean }) =>
      withWorkspace(program, async (workspace, output) => {
        const { followTopic, readTopic } = await import('../app/read-topic.js');
        if (follow)
          await followTopic(workspace, topic, interruption(), (lines) => output.jsonLines(lines));
        else await output.pages(readTopic(workspace, topic));
      }),
    );
};
