import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { DuckDb } from '../../src/duckdb/duckdb.js';
import { LocalStorage } from '../../src/lake/local-storage.js';
import type { RowSet } from '../../src/lake/row-sets.js';
import type { Snapshot } from '../../src/lake/snapshot.js';
import { Stage } from '../../src/lake/stage.js';
import type { StageShape } from '../../src/lake/stage-shape.js';
import { systemClock } from '../../src/time/clock.js';

export const STOCK: StageShape = {
  name: 'stock',
  key: ['sku'],
  columns: [
    { name: 'sku', type: { kind: 'string' } },
    { name: 'qty', type: { kind: 'int' } },
  ],
};

/** A negative quantity is a delete. */
export type StockRow = readonly [sku: string, qty: number];

let root: string;
let database: DuckDb;

beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), 'lakeweir-'));
  database = await DuckDb.open({ timezone: 'Asia/Tokyo', spillFolder: root });
});

afterAll(() => {
  database.close();
  rmSync(root, { recursive: true });
});

/** A Stage in a folder of its own, with a manual clock. */
export class TestStage {
  readonly folder: string;
  readonly stage: Stage;
  nowMs = Date.UTC(2026, 2, 4);

  constructor(shape = STOCK, folder = mkdtempSync(join(root, 'stage-'))) {
    this.folder = folder;
    const clock = { ...systemClock, now: () => this.nowMs };
    this.stage = new Stage({ shape, storage: new LocalStorage(folder), database, clock });
  }

  async commitSelect(kind: 'append' | 'overwrite', select: string): Promise<Snapshot> {
    return this.stage.transact((await this.stage.view()).head, async (transaction) => {
      await transaction.write(
        `SELECT *, DATE '2026-03-04' AS as_of_date, 'f' AS _file FROM (${select})`,
      );
      return transaction.commit({ kind });
    });
  }

  commit(kind: 'append' | 'overwrite', rows: readonly StockRow[]): Promise<Snapshot> {
    const values = [['', 0], ...rows].map(([sku, qty]) => `('${sku}', ${qty})`).join(', ');
    return this.commitSelect(
      kind,
      `SELECT *, qty < 0 AS _deleted FROM (VALUES ${values}) t(sku, qty) WHERE sku <> ''`,
    );
  }
}

/** Some columns of a row set, in `_seq` order. */
export async function read(
  rows: RowSet | Promise<RowSet>,
  columns = 'sku, qty',
): Promise<unknown[][]> {
  const found = await database.rows(`SELECT ${columns} FROM (${(await rows).sql}) ORDER BY _seq`);
  return found.map((row) => Object.values(row));
}
