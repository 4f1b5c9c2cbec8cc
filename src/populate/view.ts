import type { Column } from '../columns/column-type.js';
import type { TimeZone } from '../time/time-zone.js';
import { columnsOf } from './local-table.js';
import { type Site, withStore } from './site.js';
import { fromStored } from './stored-text.js';
import type { TextRow } from './target.js';
import { type ViewQuery, ViewSql } from './view-query.js';

/** Some rows of a local table. Use `count` before or after `pages`, not during it. */
export interface TableView {
  readonly columns: readonly Column[];
  /** Each value as Lakeweir prints it, a few thousand rows at a time. */
  pages(): AsyncIterable<TextRow[]>;
  /** The rows that pass the filters, whatever the limit and the offset. */
  count(): Promise<number>;
}

/** A table that was never populated has its columns and no rows. */
export function withView<Result>(
  site: Site,
  zone: TimeZone,
  query: ViewQuery,
  use: (view: TableView) => Promise<Result>,
): Promise<Result> {
  return withStore(site, 'read', async (store) => {
    const { target } = store;
    const stored = await store.table();
    const table = stored?.definition ?? site.table;
    const columns = columnsOf(table);
    const unique = table.keep === 'history' ? ['_seq'] : table.key;
    const viewed = { noun: 'Local table', name: table.name, columns, key: table.key, unique };
    const sql = new ViewSql(viewed, target.dialect, zone, query);
    const printed = (row: TextRow): TextRow =>
      row.map((text, at) => (text === null ? null : fromStored(columns[at]!.type, text)));
    return use({
      columns,
      async *pages() {
        if (!stored) return;
        for await (const page of target.stream(sql.page, sql.parameters)) yield page.map(printed);
      },
      count: async () => (stored ? Number((await target.rows(sql.count, sql.parameters))[0]) : 0),
    });
  });
}
