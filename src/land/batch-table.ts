import { formsOf } from '../columns/type-forms.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName } from '../duckdb/sql-text.js';
import type { StageShape } from '../lake/stage-shape.js';
import { unchangedPositions } from './delta-processing.js';

/** A batch's rows in a temporary table, which spills to disk when it must. */
export class BatchTable {
  /** A SELECT of the rows, each with a `_position` that rises in their order. */
  readonly rows = 'FROM _incoming';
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

  /** Delta processing: among the rows themselves, and against a SELECT of staged rows if given. */
  async dropUnchanged(staged: string | undefined): Promise<void> {
    await this.#database.run(
      `DELETE FROM _batch WHERE rowid IN (${unchangedPositions(this.#shape, staged)})`,
    );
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
