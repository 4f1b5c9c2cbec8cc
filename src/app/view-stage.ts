import { formsOf } from '../columns/type-forms.js';
import { sqlName, sqlString } from '../duckdb/sql-text.js';
import { jsonLineSql } from '../formats/json-line-sql.js';
import { Stage } from '../lake/stage.js';
import { allColumns } from '../lake/stage-shape.js';
import type { StageView } from '../lake/stage-view.js';
import type { TableView } from '../populate/view.js';
import { type ViewDialect, type ViewQuery, ViewSql } from '../populate/view-query.js';
import { lookUp } from '../topology/look-up.js';
import { openLakeDatabase } from './lake-database.js';
import { sitesOf } from './land-sites.js';
import { textRecordOf } from './overview/text-record.js';
import type { Workspace } from './workspace.js';

/** Values become text only after the sort, in `jsonLineSql`. */
const DUCKDB: ViewDialect = {
  asText: (sql) => sql,
  comparable: (sql, type) => `CAST(${sql} AS ${formsOf(type).duckdb})`,
  contains: (text, part) => `contains(${text}, ${part})`,
  rowId: '_seq',
};

/** Where `_seq` has no gaps, a condition that spares DuckDB all the rows after a page. */
async function seqsOfPage(view: StageView, { limit, offset = 0 }: ViewQuery): Promise<string> {
  const firstSeq = (await view.files()).reduce(
    (least, file) => Math.min(least, file.firstSeq),
    Infinity,
  );
  const hasNoGaps = (await (await view.heldRows()).count()) === view.cursor.seq - firstSeq + 1;
  return hasNoGaps && limit !== undefined ? `_seq < ${firstSeq + offset + limit}` : 'true';
}

/** An entity's current rows, or all that its Stage holds, in the way of a local table's view. */
export async function viewStage<Result>(
  workspace: Workspace,
  name: string,
  query: ViewQuery & { readonly rows: 'current' | 'all' },
  use: (view: TableView) => Promise<Result>,
): Promise<Result> {
  const { entity, storage, clock, zone } = lookUp(sitesOf(workspace), 'entity', name);
  const columns = allColumns(entity);
  const viewed = { noun: 'Entity', name, columns, key: [], unique: [] };
  const sql = new ViewSql(viewed, DUCKDB, zone, query);
  const bound = (text: string): string =>
    text.replace(/\$(\d+)/g, (_, number) => sqlString(String(sql.parameters[number - 1])));
  const database = await openLakeDatabase(workspace);
  try {
    const view = await new Stage({ shape: entity, storage, database, clock }).view();
    const rows = await (query.rows === 'all' ? view.heldRows() : view.currentRows());
    const isPlain = query.rows === 'all' && !query.filters?.length && !query.sort?.length;
    const needed = isPlain ? await seqsOfPage(view, query) : 'true';
    await database.run(`CREATE VIEW ${sqlName(name)} AS FROM (${rows.sql}) WHERE ${needed}`);
    return await use({
      columns,
      async *pages() {
        const lines = `SELECT ${jsonLineSql(columns)} FROM (${bound(sql.page)})`;
        for await (const page of database.stream<[string]>(lines))
          yield page.map(([line]) => Object.values(textRecordOf(line)));
      },
      count: async () =>
        isPlain
          ? rows.count()
          : Number(Object.values((await database.rows(bound(sql.count)))[0]!)[0]),
    });
  } finally {
    database.close();
  }
}
