import { UsageError } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import { printable } from './text-table.js';

export const addDeadLettersCommand: AddCommand = (program) => {
  const deadLetters = program
    .command('dead-letters')
    .description('list input that could not be used, and resubmit it after a fix');

  deadLetters
    .command('list', { isDefault: true })
    .description('list the dead letters that wait')
    .option('--all', 'list the resubmitted ones too')
    .action((options: { all?: boolean }) =>
      withWorkspace(program, async (workspace, output) => {
        const { listDeadLetters } = await import('../app/dead-letters/list.js');
        for await (const page of listDeadLetters(workspace, options)) {
          await output.rows(
            output.json
              ? page
              : page.map(({ _id, status, at, reason, value }) => ({
                  _id,
                  status,
                  at,
                  reason,
                  value,
                })),
          );
        }
      }),
    );

  deadLetters
    .command('resubmit')
    .description('send on the dead letters that can be used now, each once')
    .argument('[ids...]', 'their _id')
    .option('--all', 'all that wait')
    .option('--value <text>', 'a corrected value, for one dead letter')
    .action((ids: string[], { all = false, value }: { all?: boolean; value?: string }) =>
      withWorkspace(program, async (workspace, output) => {
        if (all === ids.length > 0)
          throw new UsageError('Name the dead letters to resubmit, or give --all.');
        const { resubmitDeadLetters } = await import('../app/dead-letters/resubmit.js');
        const result = await resubmitDeadLetters(workspace, { ids: all ? 'all' : ids, value });
        const { resubmitted, alreadyDone, stillBad, reasons } = result;
        const sentences = [
          `Resubmitted ${counted(resubmitted, 'dead letter')}.`,
          ...(alreadyDone > 0 ? [`${alreadyDone} had been resubmitted before.`] : []),
          ...(stillBad > 0 ? [`${stillBad} still can't be used, and will wait:`] : []),
          ...reasons.map(({ _id, reason }) => printable(`  ${_id}: ${reason}`)),
        ];
        await output.result(sentences.join('\n'), result);
        if (stillBad > 0) process.exitCode = 1;
      }),
    );
};
