import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlString } from '../duckdb/sql-text.js';
import type { RowPart, RowSink } from '../formats/batch.js';
import { firstOutOfOrder } from '../lake/row-sets.js';
import type { StageShape } from '../lake/stage-shape.js';
import { type StageTransaction, sqlOneFile } from '../lake/stage-transaction.js';
import type { StageView } from '../lake/stage-view.js';
import type { Batch } from './batch-plan.js';
import { BatchTable } from './batch-table.js';
import { unchangedPositions } from './delta-processing.js';

/** Below this, one thread is enough. */
const LARGE_BYTES = 8 * 2 ** 20;
/** Each slice makes a file, so more threads start only for so much text each. */
const THREAD_BYTES = 32 * 2 ** 20;
/** It bounds the room that copies take. */
const MAX_SLICE_BYTES = 256 * 2 ** 20;

/** Writes a batch's rows to Stage, numbered in their order. */
export class RowWriter {
  readonly #database: DuckDb;
  readonly #shape: StageShape;
  readonly #transaction: StageTransaction;
  readonly #batch: Batch;
  readonly #bytes: number;

  constructor(database: DuckDb, shape: StageShape, transaction: StageTransaction, batch: Batch) {
    this.#database = database;
    this.#shape = shape;
    this.#transaction = transaction;
    this.#batch = batch;
    this.#bytes = batch.files.reduce((sum, file) => sum + file.bytes, 0);
  }

  /**
   * DuckDB numbers a stream of rows on one thread. Slices give it a thread each, and rows that are
   * numbered already get them all.
   */
  writeAll({ select, numbered, text, file }: RowPart): Promise<number> {
    if (numbered !== undefined && this.#bytes >= LARGE_BYTES)
      return this.#transaction.write(this.#dated(numbered, file), '_row + 1');
    if (!text || text.bytes < LARGE_BYTES)
      return this.#transaction.write(this.#dated(select, file));
    const threads = Math.min(
      this.#database.statementsAtOnce,
      1 + Math.ceil(text.bytes / THREAD_BYTES),
    );
    const slices = text.cut(threads * Math.ceil(text.bytes / threads / MAX_SLICE_BYTES));
    return this.#transaction.writeSlices(
      slices.map(({ rowsBefore, read }) => ({
        rowsBefore,
        read: (use) => read((rows) => use(this.#dated(rows, file))),
      })),
      threads,
    );
  }

  /** With delta processing: among the rows themselves, and against a Stage if one is given. */
  async writeChanged<Report>(
    read: (sink: RowSink) => Promise<Report>,
    staged: StageView | undefined,
  ): Promise<Report> {
    const { files } = this.#batch;
    // Rows that have only each other to repeat seldom do, so large files go straight to Stage.
    if (!staged?.head.files.length && this.#bytes >= LARGE_BYTES * files.length) {
      const report = await read((part) => this.writeAll(part));
      await this.#dropWrittenRepeats();
      return report;
    }
    const table = new BatchTable(this.#database, this.#shape);
    await table.start();
    try {
      const report = await read(({ select }) => table.add(select));
      await table.dropUnchanged((await staged?.heldRows())?.sql);
      const file = files.length === 1 ? files[0]!.name : undefined;
      await this.#transaction.write(this.#dated(table.rows, file), '_position + 1');
      return report;
    } finally {
      await table.end();
    }
  }

  async #dropWrittenRepeats(): Promise<void> {
    const database = this.#database;
    const { sql } = await this.#transaction.writtenRows();
    const { key } = this.#shape;
    // Exports are often in key order, which is quicker to prove than that no key repeats.
    if (key.length > 0 && (await database.rows(firstOutOfOrder(sql, key))).length === 0) return;
    await database.run(
      `CREATE OR REPLACE TEMP VIEW _incoming AS SELECT * RENAME (_seq AS _position) FROM (${sql});
       CREATE OR REPLACE TEMP TABLE _unchanged AS ${unchangedPositions(this.#shape)}`,
    );
    try {
      if ((await database.rows('FROM _unchanged LIMIT 1')).length === 0) return;
      await this.#transaction.keepOnly(
        `FROM (${sql}) ANTI JOIN _unchanged ON _seq = _position ORDER BY _seq`,
      );
    } finally {
      await database.run('DROP TABLE _unchanged');
    }
  }

  /** `file` is that of all the rows, if they have one. */
  #dated(select: string, file: string | undefined): string {
    const replaced = file === undefined ? '' : `REPLACE (${sqlOneFile(file)} AS _file)`;
    return `SELECT * ${replaced}, DATE ${sqlString(this.#batch.asOf)} AS as_of_date FROM (${select})`;
  }
}
