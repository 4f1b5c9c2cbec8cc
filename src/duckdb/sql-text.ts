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
