/** The benchmark's rows. In each kind, an order's number is its place in the file. */
import { parseColumnType } from '../../src/columns/column-type.js';
import { formsOf } from '../../src/columns/type-forms.js';

/** By column: its type in the topology, and its value for the order numbered `n`. */
export type Orders = Record<string, readonly [type: string, value: string]>;

/** About 80 bytes a row. */
export const ORDERS: Orders = {
  order_id: ['string', `'ORD-' || lpad(n::VARCHAR, 9, '0')`],
  customer: ['int', 'hash(n) % 100000'],
  product: ['string', `'product ' || hash(n + 1) % 5000`],
  quantity: ['int', 'hash(n + 2) % 50'],
  amount: ['decimal(12,2)', 'hash(n + 3) % 1000000 * 0.01'],
  placed: ['date', `DATE '2026-01-01' + (n % 300)::INTEGER`],
  updated: ['timestamp', `TIMESTAMP '2026-01-01' + to_seconds(n)`],
  status: ['string', `['open', 'paid', 'void'][1 + n % 3]`],
};

const measures = (group: number): Orders => ({
  [`code_${group}`]: ['string', `'C' || hash(n, ${group}) % 900`],
  [`count_${group}`]: ['long', `hash(n, ${group}, 1) % 10000000000`],
  [`weight_${group}`]: ['double', `hash(n, ${group}, 2) % 1000000 / 1000`],
  [`price_${group}`]: ['decimal(9,3)', `nullif(hash(n, ${group}, 3) % 100000, n % 10) * 0.001`],
  [`flag_${group}`]: ['boolean', `if(n % 7 > 0, hash(n, ${group}, 4) % 2 = 0, NULL)`],
  [`due_${group}`]: ['date', `DATE '2026-01-01' + (hash(n, ${group}, 5) % 700)::INTEGER`],
});

/** 50 columns of every type, some with gaps. */
export const WIDE_ORDERS: Orders = Object.assign(
  {},
  ORDERS,
  ...[1, 2, 3, 4, 5, 6, 7].map(measures),
);

/** Free text, with separators, quotes, line ends and accents. */
export const WORDY_ORDERS: Orders = {
  ...ORDERS,
  product: ['string', `'Monitor, ' || hash(n + 1) % 5000 || '" wide, "Café" edition'`],
  note: [
    'string',
    `CASE n % 4 WHEN 0 THEN 'Ring twice,' || chr(10) || 'then say "' || md5(n::VARCHAR)[:8] || '"'
      WHEN 1 THEN 'Müller, Zoë' WHEN 2 THEN 'Leave at door ' || n % 977 END`,
  ],
};

export const columnsOf = (orders: Orders): Record<string, string> =>
  Object.fromEntries(Object.entries(orders).map(([name, [type]]) => [name, type]));

/** A time without a zone is what DuckDB reads fastest. */
export const duckDbTypesOf = (orders: Orders): [name: string, type: string][] =>
  Object.entries(orders).map(([name, [type]]) => [
    name,
    type === 'timestamp' ? 'TIMESTAMP' : formsOf(parseColumnType(type)!).duckdb,
  ]);

/** The orders whose numbers a SELECT gives as `n`. */
export function selectOrders(orders: Orders, numbers: string): string {
  const values = duckDbTypesOf(orders).map(
    ([name, type]) => `(${orders[name]![1]})::${type} AS ${name}`,
  );
  return `SELECT ${values.join(', ')} FROM (${numbers})`;
}

export const firstOrders = (orders: Orders, count: number): string =>
  selectOrders(orders, `FROM range(${count}) t(n)`);

/** A SELECT whose one row is equal for equal sets of orders. */
export function checksumOf(orders: Orders, rows: string): string {
  const values = duckDbTypesOf(orders).map(([name, type]) =>
    type === 'TIMESTAMP' ? `epoch_us(${name})` : `${name}::${type}`,
  );
  return `SELECT count(*)::VARCHAR AS count, sum(hash(${values}))::VARCHAR AS sum FROM (${rows})`;
}
