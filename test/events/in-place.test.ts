import { expect, test } from 'vitest';
import { Row } from '../../src/columns/row.js';
import { writerFields } from '../../src/events/avro-schema.js';
import { RowDecoder } from '../../src/events/row-decoder.js';
import type { SchemaRegistry } from '../../src/events/schema-registry.js';
import { UTC } from '../../src/time/time-zone.js';

const FIELDS = [
  { name: 'id', type: { kind: 'string' } },
  { name: 'n', type: { kind: 'long' } },
] as const;
const SCHEMA = {
  type: 'record',
  name: 'w',
  fields: FIELDS.map(({ name, type }) => ({ name, type: type.kind })),
};

const avro = (id: string, ...varint: number[]): Buffer =>
  Buffer.from([0, 0, 0, 0, 1, id.length << 1, ...Buffer.from(id), ...varint]);

test('reading in place gives the same cells, and leaves the records as they were', async () => {
  const registry = { find: async () => writerFields([JSON.stringify(SCHEMA)]) };
  const decoder = new RowDecoder(FIELDS, UTC, registry as unknown as SchemaRegistry, {
    inPlace: true,
  });
  const padded = avro('d', 0x88, 0x80, 0);
  const records = [
    avro('a', 2),
    Buffer.from('{"id":"b","n":2}'),
    avro('c', 6),
    padded,
    avro('e', 10),
  ];
  const bytes = Buffer.concat(records);
  const row = new Row(FIELDS.length);
  const cells: [id: string, varint: string, isInPlace: boolean][] = [];
  let start = 0;
  for (const { length } of records) {
    while (!decoder.decode(bytes, start, start + length, row)) await decoder.fetchSchema();
    const varint = row.cells.bytes.toString('hex', row.starts[1], row.ends[1]);
    cells.push([row.text(0), varint, row.cells.bytes === bytes]);
    start += length;
  }
  expect(cells).toEqual([
    ['a', '02', true],
    ['b', '04', false],
    ['c', '06', true],
    ['d', '08', false],
    ['e', '0a', false],
  ]);
  expect(bytes).toEqual(Buffer.concat(records));
});
