/** The benchmark's input: orders with eight columns, about 80 bytes a row. */
import type { DuckDb } from '../../src/duckdb/duckdb.js';
import { sqlWritePath } from '../../src/duckdb/sql-text.js';
import { flush } from '../../src/lake/durable-files.js';

export const COLUMNS = {
  order_id: 'string',
  customer: 'int',
  product: 'string',
  quantity: 'int',
  amount: 'decimal(12,2)',
  placed: 'date',
  updated: 'timestamp',
  status: 'string',
};

/** The orders whose numbers a SELECT gives as `n`. Where `changed` holds, the quantity is another. */
export const orders = (numbers: string, changed = 'false'): string => `
  SELECT 'ORD-' || lpad(n::VARCHAR, 9, '0') AS order_id,
    (hash(n) % 100000)::INTEGER AS customer,
    'product ' || hash(n + 1) % 5000 AS product,
    (hash(n + 2) % 50)::INTEGER + (${changed})::INTEGER AS quantity,
    (hash(n + 3) % 1000000 * 0.01)::DECIMAL(12,2) AS amount,
    DATE '2026-01-01' + (n % 300)::INTEGER AS placed,
    TIMESTAMP '2026-01-01' + to_seconds(n) AS updated,
    ['open', 'paid', 'void'][1 + n % 3] AS status
  FROM (${numbers})`;

export const firstOrders = (count: number): string => orders(`FROM range(${count}) t(n)`);

/** Flushed, so that no side pays for writing the input. */
export async function writeCsv(database: DuckDb, select: string, path: string): Promise<void> {
  await database.run(`COPY (${select}) TO ${sqlWritePath(path)} (FORMAT csv)`);
  await flush(path);
}

/** A SELECT whose one row is equal for equal sets of orders. */
export const checksumOf = (rows: string): string => `
  SELECT count(*)::VARCHAR AS count, sum(hash(order_id, customer::INTEGER, product,
    quantity::INTEGER, amount::VARCHAR, placed, epoch_us(updated), status))::VARCHAR AS sum
  FROM (${rows})`;
