import { resolve } from 'node:path';

/** A name as SQL, whatever it holds. */
export const sqlName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A text as an SQL literal. A NUL would end the statement early, so it is spelled out. */
export function sqlString(text: string): string {
  const literal = `'${text.replaceAll("'", "''")}'`;
  return text.includes('\0') ? `(${literal.replaceAll('\0', "' || chr(0) || '")})` : literal;
}

/**
 * One file for a `read_…` function, which would take `s[1].csv` for a pattern. Pass
 * `hive_partitioning = false` too, or a folder named `a=1` adds a column.
 */
export const sqlReadPath = (path: string): string =>
  sqlString(resolve(path).replace(/[[*?]/g, '[$&]'));

/** One file for `COPY … TO`, which knows no patterns. */
export const sqlWritePath = (path: string): string => sqlString(resolve(path));

/** DuckDB's default. */
const MIN_LINE_BYTES = 2_000_000;

/** CSV that Lakeweir wrote: no header, every text in quotes, and nothing for null. */
export interface OwnCsv {
  readonly path: string;
  readonly columns: readonly (readonly [name: string, duckdbType: string])[];
  readonly longestLineBytes: number;
  /** Some text holds a line end, so threads could not find where rows start. */
  readonly hasLineEnds: boolean;
}

export function sqlReadOwnCsv({ path, columns, longestLineBytes, hasLineEnds }: OwnCsv): string {
  const lineBytes = Math.max(MIN_LINE_BYTES, longestLineBytes);
  return `read_csv(${sqlReadPath(path)}, auto_detect = false, hive_partitioning = false, header = false,
    delim = ',', quote = '"', escape = '"', comment = '', new_line = '\\n', allow_quoted_nulls = false,
    max_line_size = ${lineBytes}, buffer_size = ${lineBytes * 4}, parallel = ${!hasLineEnds},
    columns = {${columns.map(([name, type]) => `${sqlName(name)}: '${type}'`).join(', ')}})`;
}
