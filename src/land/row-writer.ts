import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlString } from '../duckdb/sql-text.js';
import type { RowPart, RowSink } from '../formats/batch.js';
import type { StageShape } from '../lake/stage-shape.js';
import type { StageTransaction } from '../lake/stage-transaction.js';
import type { StageView } from '../lake/stage-view.js';
import { BatchTable } from './batch-table.js';

/** Below this, one thread is enough. */
const LARGE_BYTES = 8 * 2 ** 20;
/** The rows of a larger batch would spill from a table. */
const TABLE_BYTES = 512 * 2 ** 20;

/** Writes a batch's rows to Stage, numbered in their order. */
export class RowWriter {
  readonly #database: DuckDb;
  readonly #shape: StageShape;
  readonly #transaction: StageTransaction;
  readonly #asOf: string;

  constructor(database: DuckDb, shape: StageShape, transaction: StageTransaction, asOf: string) {
    this.#database = database;
    this.#shape = shape;
    this.#transaction = transaction;
    this.#asOf = asOf;
  }

  /**
   * DuckDB numbers a stream of rows on one thread. Slices give it a thread each, and rows that are
   * numbered already get them all. So does a table, at the cost of filling it.
   */
  writeAll({ select, slices }: RowPart, batchBytes: number): Promise<number> {
    if (batchBytes < LARGE_BYTES) return this.#transaction.write(this.#dated(select));
    const usesEveryThread = slices.length === 1 || slices.length >= this.#database.threads;
    if (!usesEveryThread && batchBytes <= TABLE_BYTES) {
      return this.#throughTable((table) => table.add(select));
    }
    if (slices.length === 0) return this.#transaction.write(this.#dated(select));
    const dated = slices.map((slice) => this.#dated(slice));
    return this.#transaction.writeSlices(dated, '_row + 1');
  }

  /** With delta processing: among the rows themselves, and against a Stage if one is given. */
  writeChanged<Report>(
    read: (sink: RowSink) => Promise<Report>,
    staged: StageView | undefined,
  ): Promise<Report> {
    return this.#throughTable(async (table) => {
      const report = await read(({ select }) => table.add(select));
      await table.dropUnchanged((await staged?.heldRows())?.sql);
      return report;
    });
  }

  async #throughTable<Result>(fill: (table: BatchTable) => Promise<Result>): Promise<Result> {
    const table = new BatchTable(this.#database, this.#shape);
    await table.start();
    try {
      const result = await fill(table);
      await this.#transaction.write(this.#dated(table.rows), '_position + 1');
      return result;
    } finally {
      await table.end();
    }
  }

  #dated(select: string): string {
    return `SELECT *, DATE ${sqlString(this.#asOf)} AS as_of_date FROM (${select})`;
  }
}
