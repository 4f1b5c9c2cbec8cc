import { expect, test } from 'vitest';
import { typeName } from '../../src/columns/column-type.js';
import { longestChain } from '../../src/topology/flows.js';
import { parseTopology } from '../../src/topology/load-topology.js';

const VALID = `name: shop
tables:
  orders:
    key: [id]
    columns: {id: string, paid: double, on: date}
    sources: [{entity: payments, map: {id: order_id, paid: amount, on: as_of_date}}]
  totals:
    columns: {paid: double}
    sources: [{entity: settled, map: {paid: paid}}]
monitors:
  done: {table: orders, watch: [paid]}
  counted: {table: totals, watch: []}
entities:
  payments:
    columns: {order_id: long, amount: int, note: string}
  settled: {source: tuples.done, key: [id]}
  unpaid: {source: expired.done}
  sums: {source: tuples.counted}
`;

const parse = (text: string) => parseTopology(text, 'shop.yaml', {});

test("an entity with a source has its table's columns, and what Lakeweir adds to them", () => {
  const topology = parse(VALID);
  const columnsOf = (entity: string): string =>
    topology.entities
      .get(entity)!
      .columns.map(({ name, type }) => `${name} ${typeName(type)}`)
      .join(', ');
  expect(columnsOf('settled')).toBe('id string, paid double, on date, _id string');
  expect(columnsOf('unpaid')).toBe(
    'id string, paid double, on date, _id string, _missing string, _reason string',
  );
  expect(longestChain(topology)).toBe(2);
});

const PAYMENTS = '{entity: payments, map: {id: order_id, paid: amount, on: as_of_date}}';

test.each([
  [
    'tuples.done,',
    'tuples.don,',
    'line 16, entities.settled.source: There is no monitor "don". Did you mean done?',
  ],
  [
    'tuples.done,',
    'done,',
    "line 16, entities.settled.source: A source is a monitor's tuples.MONITOR",
  ],
  [
    'key: [id]}',
    'key: [ids]}',
    'line 16, entities.settled.key.0: There is no column "ids". Did you mean id?',
  ],
  [
    'key: [id]}',
    'columns: {a: int}}',
    'entities.settled.columns: An entity with a source appends every row',
  ],
  ['entity: settled', 'topic: paid, ifLost: end', "Only an entity's source has ifLost."],
  ['key: [id]}', 'mode: end-of-day}', 'Leave out mode.'],
  ['key: [id]}', 'where: paid > 0}', 'Leave out where.'],
  ['key: [id]}', 'kee: [id]}', 'Unknown key "kee". Did you mean key?'],
  [
    'on: date}',
    'on: date, as_of_date: date}',
    "Stage adds as_of_date itself. Rename the table's as_of_date.",
  ],
  [
    'entity: payments',
    'entity: payment',
    'line 6, tables.orders.sources.0.entity: There is no entity "payment". Did you mean payments?',
  ],
  [
    'paid: amount',
    'paid: amout',
    'map.paid: There is no column of payments named "amout". Did you mean amount?',
  ],
  ['paid: amount', 'paid: note', "payments.note is of type string, and can't become double."],
  [
    'paid: amount',
    'paid: {field: amount, unit: ms}',
    'Only a topic has fields with unit or binary.',
  ],
  ['id: order_id, ', '', 'The key column id is not mapped.'],
  [
    PAYMENTS,
    '{entity: unpaid, map: {id: id}}',
    'line 6, tables.orders.sources.0: Rows would go round for ever: table orders -> expired.done -> entity unpaid -> table orders.',
  ],
  [
    PAYMENTS,
    '{entity: sums, map: {id: _id}}',
    'table orders -> tuples.done -> entity settled -> table totals -> tuples.counted -> entity sums -> table orders.',
  ],
  [
    PAYMENTS,
    '{topic: shop.tuples.done, map: {id: id}}',
    'table orders -> tuples.done -> table orders.',
  ],
  [
    PAYMENTS,
    '{topic: shop.writes.orders, map: {id: id}}',
    'table orders -> writes.orders -> table orders.',
  ],
])('refuses %s changed to %s', (right, wrong, message) => {
  expect(() => parse(VALID.replace(right, wrong))).toThrow(message);
});
