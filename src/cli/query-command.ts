import { type AddCommand, withWorkspace } from './invocation.js';

export const addQueryCommand: AddCommand = (program) => {
  program
    .command('query')
    .description('run a SELECT on the lake')
    .argument('<sql>', 'orders is the current rows, and stage.orders all that Stage holds')
    .action((sql: string) =>
      withWorkspace(program, async (workspace, output) => {
        const { query } = await import('../app/land-operations.js');
        for await (const lines of query(workspace, sql)) await output.jsonLines(lines);
      }),
    );
};
