/**
 * Which rows of a batch, the view `_incoming`, bring nothing new. Rows are compared by value:
 * DuckDB's hash collides on strings that differ in two characters, which would lose a change.
 */
import { sqlName } from '../duckdb/sql-text.js';
import { repeatedHashes, sameValues } from '../lake/row-sets.js';
import type { StageShape } from '../lake/stage-shape.js';

const listOf = (names: readonly string[]): string => names.map(sqlName).join(', ');

/**
 * The positions in `_incoming` of rows that equal the row before them of their key. For a key's first
 * row that is Stage's latest, which one join finds. The others are few, and the hash only picks them.
 */
function unchangedByKey({ columns, key }: StageShape, staged: string): string {
  const compared = [...columns.map(({ name }) => name), '_deleted'];
  const [values, keys] = [listOf(compared), listOf(key)];
  // The lowest bit carries the comparison through `max`, which is faster than `arg_max`.
  return `
    WITH _later AS MATERIALIZED (
      SELECT _position, row(${values}) IS NOT DISTINCT FROM lag(row(${values})) OVER _key AS _is_same
      FROM _incoming SEMI JOIN (${repeatedHashes('FROM _incoming', key)}) ON _hash = hash(${keys})
      WINDOW _key AS (PARTITION BY ${keys} ORDER BY _position) QUALIFY row_number() OVER _key > 1)
    SELECT _position FROM _later WHERE _is_same
    UNION ALL
    SELECT _position FROM (SELECT ${values}, _seq FROM (${staged})) _staged
      JOIN (FROM _incoming ANTI JOIN _later USING (_position)) _first USING (${keys})
      GROUP BY _position
      HAVING max(_staged._seq * 2 + (${sameValues('_staged', '_first', compared)})::INTEGER) % 2 = 1`;
}

/**
 * The positions in `_incoming` of rows that Stage or an earlier file has, as a multiset: a file's third copy
 * of a row is new only if none of those has three. The hash only picks the rows worth counting.
 */
function unchangedByValue({ columns }: StageShape, staged: string): string {
  const names = columns.map(({ name }) => name);
  const values = listOf(names);
  return `
    WITH _known AS MATERIALIZED (
      SELECT ${values} FROM (${staged}) _staged
      SEMI JOIN _incoming ON ${sameValues('_staged', '_incoming', names)}),
    _repeated AS MATERIALIZED (${repeatedHashes('FROM _incoming', names)})
    SELECT _position FROM (FROM _incoming WHERE hash(${values}) NOT IN (FROM _repeated)) _single
      SEMI JOIN _known ON ${sameValues('_single', '_known', names)}
    UNION ALL
    SELECT _position FROM (
        SELECT *, row_number() OVER (PARTITION BY ${values}, _file ORDER BY _position) AS _copy
        FROM (
          SELECT ${values}, NULL AS _file, -1 AS _position FROM _known
          UNION ALL SELECT ${values}, _file, _position FROM _incoming)
        WHERE hash(${values}) IN (FROM _repeated))
      QUALIFY row_number() OVER (PARTITION BY ${values}, _copy ORDER BY _position) > 1`;
}

/** A SELECT of the positions of the unchanged rows, given one of the staged rows, if any count. */
export const unchangedPositions = (
  shape: StageShape,
  staged = 'SELECT *, 0 AS _seq FROM _incoming WHERE false',
): string => (shape.key.length > 0 ? unchangedByKey : unchangedByValue)(shape, staged);
