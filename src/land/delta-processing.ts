import { formsOf } from '../columns/type-forms.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName } from '../duckdb/sql-text.js';
import { sameValues } from '../lake/row-sets.js';
import type { StageShape } from '../lake/stage-shape.js';

const listOf = (names: readonly string[]): string => names.map(sqlName).join(', ');

/**
 * The positions in `_incoming` of rows that equal the row before them of their key. Most keys come once in a
 * batch, and a join settles those; only the others are sorted.
 */
function unchangedByKey({ columns, key }: StageShape, staged: string): string {
  const compared = [...columns.map(({ name }) => name), '_deleted'];
  const [values, keys] = [listOf(compared), listOf(key)];
  return `
    WITH _known AS MATERIALIZED (
      SELECT ${values}, _seq FROM (${staged}) _staged SEMI JOIN _incoming USING (${keys})),
    _latest AS NOT MATERIALIZED (
      FROM _known WHERE _seq IN (SELECT max(_seq) FROM _known GROUP BY ${keys})),
    _repeated AS MATERIALIZED (SELECT ${keys} FROM _incoming GROUP BY ALL HAVING count(*) > 1)
    SELECT _position FROM _incoming
      ANTI JOIN _repeated USING (${keys})
      SEMI JOIN _latest ON ${sameValues('_incoming', '_latest', compared)}
    UNION ALL
    SELECT _position FROM (
        SELECT ${values}, -1 AS _position FROM _known SEMI JOIN _repeated USING (${keys})
          QUALIFY _seq = max(_seq) OVER (PARTITION BY ${keys})
        UNION ALL
        SELECT ${values}, _position FROM _incoming SEMI JOIN _repeated USING (${keys}))
      QUALIFY row(${values})
        IS NOT DISTINCT FROM lag(row(${values})) OVER (PARTITION BY ${keys} ORDER BY _position)`;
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
    _repeated AS MATERIALIZED (
      SELECT hash(${values}) AS _hash FROM _incoming GROUP BY ALL HAVING count(*) > 1)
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

/**
 * Holds a batch's rows and drops those that bring nothing new. Rows are compared by value: DuckDB's
 * hash collides on strings that differ in two characters, which would lose a change.
 */
export class DeltaProcessing {
  readonly #database: DuckDb;
  readonly #shape: StageShape;

  constructor(database: DuckDb, shape: StageShape) {
    this.#database = database;
    this.#shape = shape;
  }

  async start(): Promise<void> {
    const columns = this.#shape.columns.map(
      ({ type }, index) => `_${index} ${formsOf(type).duckdb}`,
    );
    await this.#database.run(
      `CREATE OR REPLACE TEMP TABLE _batch (${columns.join(', ')}, _file VARCHAR, _deleted BOOLEAN);
       CREATE OR REPLACE TEMP VIEW _incoming AS SELECT ${this.#named()}, rowid AS _position FROM _batch`,
    );
  }

  /** Takes rows in order, with the entity's columns, `_file` and `_deleted`. A failure adds none. */
  add(select: string): Promise<number> {
    return this.#database.run(`INSERT INTO _batch ${select}`);
  }

  /** The rows, still in order, that are new or changed against a SELECT of staged rows, if any. */
  async changedRows(staged = 'SELECT *, 0 AS _seq FROM _incoming WHERE false'): Promise<string> {
    const unchanged = this.#shape.key.length > 0 ? unchangedByKey : unchangedByValue;
    await this.#database.run(
      `DELETE FROM _batch WHERE rowid IN (${unchanged(this.#shape, staged)})`,
    );
    return `SELECT ${this.#named()} FROM _batch`;
  }

  async end(): Promise<void> {
    await this.#database.run('DROP TABLE IF EXISTS _batch');
  }

  /** The table's own columns are numbered, or one named `rowid` would hide the rows' order. */
  #named(): string {
    const columns = this.#shape.columns.map(({ name }, index) => `_${index} AS ${sqlName(name)}`);
    return `${columns.join(', ')}, _file, _deleted`;
  }
}
