import { z } from 'zod';
import { rowsReport } from '../../app/reports.js';
import type { Workspace } from '../../app/workspace.js';
import { typeName } from '../../columns/column-type.js';
import type { TextRow } from '../../populate/target.js';
import type { TableView } from '../../populate/view.js';
import { parseFilter, parseSort, type ViewQuery } from '../../populate/view-query.js';
import { csvLines } from '../../populate/view-text.js';
import { sendDownload } from '../bodies.js';
import { type Call, type Route, route, wholeNumber } from '../route.js';

const repeatable = (example: string) =>
  z
    .union([z.string(), z.array(z.string()).max(20)])
    .default([])
    .describe(`Like ${example}. It may be repeated.`);

const selection = z.strictObject({
  filter: repeatable('"amount>=100", "name~Ann" or "note is null"'),
  sort: repeatable('amount:desc'),
  rows: z
    .enum(['current', 'all'])
    .default('current')
    .describe('Of Stage: all that it holds, or the current rows.'),
});

type View = <Result>(
  workspace: Workspace,
  name: string,
  query: ViewQuery & { rows: 'current' | 'all' },
  use: (view: TableView) => Promise<Result>,
) => Promise<Result>;

function routesOf(base: string, loadView: () => Promise<View>): Route[] {
  const view = async <Result>(
    { workspace, name, query }: Call<z.output<typeof selection>, unknown>,
    page: Pick<ViewQuery, 'limit' | 'offset'>,
    use: (view: TableView) => Promise<Result>,
  ): Promise<Result> => {
    const filters = [query.filter].flat().map(parseFilter);
    const sort = [query.sort].flat().map(parseSort);
    return (await loadView())(workspace, name, { filters, sort, rows: query.rows, ...page }, use);
  };
  const reading = { method: 'GET', standsAlone: true } as const;
  return [
    route({
      ...reading,
      path: `${base}/rows`,
      summary: 'A page of rows.',
      query: selection.extend({
        limit: wholeNumber.min(1).max(1000).default(50),
        offset: wholeNumber.default(0),
      }),
      answers: rowsReport,
      handle(call) {
        const { limit, offset } = call.query;
        return view(call, { limit: limit + 1, offset }, async ({ columns, pages }) => {
          const rows: TextRow[] = [];
          for await (const page of pages()) rows.push(...page);
          return {
            columns: columns.map(({ name, type }) => ({ name, type: typeName(type) })),
            rows: rows.slice(0, limit),
            hasMore: rows.length > limit,
          };
        });
      },
    }),
    route({
      ...reading,
      path: `${base}/count`,
      summary: 'How many rows pass the filters.',
      query: selection,
      answers: z.object({ count: z.number() }),
      handle: (call) => view(call, {}, async ({ count }) => ({ count: await count() })),
    }),
    route({
      ...reading,
      path: `${base}/csv`,
      summary:
        "All rows that pass the filters. Text that a spreadsheet would run gains a leading '.",
      query: selection,
      answers: 'text/csv',
      handle(call) {
        const file = { name: `${call.name}.csv`, type: 'text/csv; charset=utf-8' };
        return view(call, {}, (rows) => sendDownload(call.reply, file, csvLines(rows)));
      },
    }),
  ];
}

export const rowRoutes: readonly Route[] = [
  ...routesOf(
    '/api/local-tables/:name',
    async () => (await import('../../app/local-tables.js')).viewLocalTable,
  ),
  ...routesOf(
    '/api/entities/:name',
    async () => (await import('../../app/view-stage.js')).viewStage,
  ),
];
