import { type AddCommand, withWorkspace } from './invocation.js';

/** What fits a terminal. `--json` has every field. */
const FILE_COLUMNS = [
  'entity',
  'file',
  'status',
  'batch',
  'asOf',
  'rows',
  'bytes',
  'recordedAt',
  'reason',
];
const BATCH_COLUMNS = [
  ...['entity', 'batch', 'status', 'mode', 'asOf', 'files'],
  ...['read', 'staged', 'unchanged', 'filtered', 'rejected', 'recordedAt'],
];

export const addLedgerCommand: AddCommand = (program) => {
  program
    .command('ledger')
    .description('show what became of each file (DIQM)')
    .argument('[entity]')
    .option('--batches', 'show what each batch did (DPQM)')
    .action((entity: string | undefined, { batches }: { batches?: boolean }) =>
      withWorkspace(program, async (workspace, output) => {
        const { ledgerBatches, ledgerFiles } = await import('../app/land-operations.js');
        const records: Record<string, unknown>[] = await (batches ? ledgerBatches : ledgerFiles)(
          workspace,
          entity,
        );
        const columns = batches ? BATCH_COLUMNS : FILE_COLUMNS;
        const shown = (record: Record<string, unknown>): object =>
          Object.fromEntries(columns.map((name) => [name, record[name]]));
        await output.rows(output.json ? records : records.map(shown));
      }),
    );
};
