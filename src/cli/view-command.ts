import { UsageError } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import { wholeNumber } from './whole-number.js';

const PAGE_ROWS = 50;

interface Flags {
  readonly filter?: string[];
  readonly sort?: string[];
  readonly limit?: number;
  readonly page?: number;
  readonly csv?: boolean;
}

const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export const addViewCommand: AddCommand = (program) => {
  program
    .command('view')
    .description("print a local table's rows")
    .argument('<local-table>')
    .option(
      '--filter <test>',
      'like "amount>=100", "name~Ann" or "note is null"; repeatable',
      collect,
    )
    .option('--sort <columns>', 'like amount:desc,name', collect)
    .option(
      '--limit <rows>',
      `rows a page (default: ${PAGE_ROWS}; all with --json or --csv)`,
      wholeNumber(1),
    )
    .option('--page <number>', 'which page, from 1', wholeNumber(1))
    .option('--csv', 'print CSV')
    .action((name: string, flags: Flags) =>
      withWorkspace(program, async (workspace, output) => {
        if (flags.csv && output.json) throw new UsageError('Give --csv or --json, not both.');
        const { viewLocalTable } = await import('../app/local-tables.js');
        const { parseFilter, parseSort } = await import('../populate/view-query.js');
        const { csvLines, jsonLines } = await import('../populate/view-text.js');
        const isForPeople = !flags.csv && !output.json;
        const { page = 1, limit = isForPeople || flags.page ? PAGE_ROWS : undefined } = flags;
        const query = {
          filters: flags.filter?.map(parseFilter),
          sort: flags.sort?.flatMap((list) => list.trim().split(/\s*,\s*/)).map(parseSort),
          limit,
          offset: (page - 1) * (limit ?? 0),
        };
        await viewLocalTable(workspace, name, query, async (view) => {
          if (flags.csv) for await (const lines of csvLines(view)) await output.listed(lines);
          else await output.pages(jsonLines(view));
          if (!isForPeople) return;
          const total = await view.count();
          const pages = Math.max(Math.ceil(total / limit!), 1);
          const next = page < pages ? ` For the next, add --page ${page + 1}.` : '';
          console.error(`Page ${page} of ${pages}; ${counted(total, 'row')} in all.${next}`);
        });
      }),
    );
};
