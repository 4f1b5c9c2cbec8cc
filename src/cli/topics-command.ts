import { type AddCommand, withWorkspace } from './invocation.js';

export const addTopicsCommand: AddCommand = (program) => {
  program
    .command('topics')
    .description('list the Kafka topics that the topology needs, with their settings')
    .option('--acls', 'list the ACLs that a worker needs instead')
    .action(({ acls }: { acls?: boolean }) =>
      withWorkspace(program, async (workspace, output) => {
        const { listAcls, listTopics } = await import('../app/kafka-needs.js');
        await output.rows(await (acls ? listAcls : listTopics)(workspace));
      }),
    );
};
