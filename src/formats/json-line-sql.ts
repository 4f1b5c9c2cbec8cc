import type { Column } from '../columns/column-type.js';
import { sqlName, sqlString } from '../duckdb/sql-text.js';
import { utcClock } from './value-sql.js';

const inQuotes = (text: string): string => `'"' || ${text} || '"'`;

function jsonSql({ name, type }: Column): string {
  const value = sqlName(name);
  const text = `CAST(${value} AS VARCHAR)`;
  switch (type.kind) {
    case 'string':
      return `CAST(to_json(${value}) AS VARCHAR)`;
    case 'double':
      return `CASE WHEN isnan(${value}) THEN '"NaN"' WHEN isinf(${value}) THEN ${inQuotes(`replace(${text}, 'inf', 'Infinity')`)}
        WHEN suffix(${text}, '.0') THEN ${text}[:-3] ELSE ${text} END`;
    case 'decimal':
      // DuckDB prints no zero before the point of a type that has no digit there.
      return inQuotes(type.precision === type.scale ? `replace(${text}, '.', '0.')` : text);
    case 'date':
      return inQuotes(text);
    case 'timestamp': {
      const clock = (digits: string): string =>
        `strftime(${utcClock(value)}, '"%Y-%m-%dT%H:%M:%S.${digits}Z"')`;
      return `CASE WHEN epoch_us(${value}) % 1000 = 0 THEN ${clock('%g')} ELSE ${clock('%f')} END`;
    }
    default:
      return text;
  }
}

/** A VARCHAR expression: the columns of these names as one object of printed JSON, with no line end. */
export function jsonLineSql(columns: readonly Column[]): string {
  const members = columns.map(
    (column, at) =>
      `${sqlString(`${at === 0 ? '' : ','}${JSON.stringify(column.name)}:`)}, coalesce(${jsonSql(column)}, 'null')`,
  );
  return `concat(${["'{'", ...members, "'}'"].join(', ')})`;
}
