import { withDuckDb } from '../../src/duckdb/duckdb.js';
import { sqlWritePath } from '../../src/duckdb/sql-text.js';

/** Rising integers are the best case of a loader that indexes row by row. */
export type KeyKind = 'rising' | 'random';

export const columnsFor = (key: KeyKind): Record<string, string> => ({
  order_id: key === 'rising' ? 'long' : 'string',
  customer: 'string',
  status: 'string',
  quantity: 'int',
  amount: 'decimal(12,2)',
  weight: 'double',
  due: 'date',
  placed_at: 'timestamp',
});

/** What every side's table must give. */
export const CHECKSUM = `SELECT count(*), count(DISTINCT status), sum(quantity),
  sum(length(customer)), max(weight), count(amount), count(due), count(placed_at) FROM`;

export interface Orders {
  readonly key: KeyKind;
  readonly count: number;
  readonly csv: string;
  readonly parquet: string;
  readonly checksum: string;
}

const ordersSql = (
  key: KeyKind,
  first: number,
  count: number,
  revisedFrom: number,
): string => `SELECT
    ${key === 'rising' ? 'i' : 'md5(i::VARCHAR)[:20]'} AS order_id,
    'customer-' || hash(i, 1) % 200000 AS customer,
    ['open', 'paid', 'shipped'][1 + i % 3] AS status,
    (hash(i, 2) % 50)::INTEGER + (i >= ${revisedFrom})::INTEGER AS quantity,
    (hash(i, 3) % 10000000 / 100)::DECIMAL(12,2) AS amount,
    hash(i, 4) % 1000000 / 1000 AS weight,
    DATE '2026-01-01' + (i % 365)::INTEGER AS due,
    make_timestamptz(1767225600000000 + i * 1234567) AS placed_at
  FROM range(${first}, ${first + count}) numbers(i)`;

/** Writes the same orders as `stem`.csv and `stem`.parquet. Revised ones have another quantity. */
export function writeOrders(
  stem: string,
  key: KeyKind,
  count: number,
  first = 0,
  revisedFrom = first + count,
): Promise<Orders> {
  const [csv, parquet] = [`${stem}.csv`, `${stem}.parquet`];
  const orders = ordersSql(key, first, count, revisedFrom);
  return withDuckDb({ timezone: 'UTC', spillFolder: `${stem}.spill` }, async (duckDb) => {
    await duckDb.run(`COPY (${orders}) TO ${sqlWritePath(parquet)}`);
    await duckDb.run(
      `COPY (SELECT * REPLACE (strftime(make_timestamp(epoch_us(placed_at)), '%Y-%m-%dT%H:%M:%S.%fZ')
       AS placed_at) FROM (${orders})) TO ${sqlWritePath(csv)}`,
    );
    const [sums] = await duckDb.rows(`${CHECKSUM} (${orders})`);
    return { key, count, csv, parquet, checksum: Object.values(sums!).join('|') };
  });
}
