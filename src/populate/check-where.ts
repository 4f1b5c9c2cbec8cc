import { formsOf } from '../columns/type-forms.js';
import { LakeweirError, messageOf } from '../diagnostics/errors.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName } from '../duckdb/sql-text.js';
import { allColumns, type StageShape } from '../lake/stage-shape.js';
import type { LocalTable } from './local-table.js';

/** Refuses a `where` that is not a condition on one row of the source. */
export async function checkWhere(
  duckDb: DuckDb,
  table: LocalTable,
  source: StageShape,
): Promise<void> {
  if (table.where === undefined) return;
  const refuse = (fault: string): never => {
    throw new LakeweirError(
      `Local table ${table.name}, where: ${fault}\nWrite a DuckDB condition on the columns of ${source.name}, like status = 'paid'.`,
    );
  };
  const columns = allColumns(source).map(
    ({ name, type }) => `NULL::${formsOf(type).duckdb} AS ${sqlName(name)}`,
  );
  const condition = `(${table.where}\n)`;
  const [result] = await duckDb
    .describe(`SELECT ${condition} FROM (SELECT ${columns}) WHERE ${condition} IS NULL`)
    .catch((error) => refuse(messageOf(error).split('\n\n')[0]!));
  if (result!.type !== 'BOOLEAN') refuse(`it gives a ${result!.type}, not true or false.`);
}
