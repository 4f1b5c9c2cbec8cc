import { crc32, deflateRawSync } from 'node:zlib';
import avro from 'avsc';
import * as fc from 'fast-check';
import { compressSync } from 'snappy';
import { expect, test } from 'vitest';
import { parseColumnType } from '../../src/columns/column-type.js';
import { formsOf } from '../../src/columns/type-forms.js';
import { BadFileError } from '../../src/formats/batch.js';
import { EXAMPLES } from '../columns/examples.js';
import { read } from './reading.js';

const SYNC = Buffer.alloc(16, 7);
const encode = (schema: unknown, value: unknown): Buffer =>
  avro.Type.forSchema(schema as avro.Schema).toBuffer(value);
const record = (fields: Record<string, unknown>, name = 'row'): object => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
});

/** A container with one block of one row for each of these encoded rows. */
function container(schema: object, blocks: Buffer[], codec = 'null'): Buffer {
  const metadata = { 'avro.schema': JSON.stringify(schema), 'avro.codec': codec };
  return Buffer.concat([
    Buffer.from('Obj\x01'),
    encode({ type: 'map', values: 'string' }, metadata),
    SYNC,
    ...blocks.flatMap((block) => [encode('long', 1), encode('bytes', block), SYNC]),
  ]);
}

function snappy(bytes: Buffer): Buffer {
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(crc32(bytes));
  return Buffer.concat([compressSync(bytes), checksum]);
}

/** A frame of one raw block. */
const zstandard = (bytes: Buffer): Buffer =>
  Buffer.concat([
    Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0x20, bytes.length, (bytes.length << 3) | 1, 0, 0),
    bytes,
  ]);

const stock = { columns: { sku: 'string', qty: 'int' } };
const schema = record({ sku: ['null', 'string'], qty: 'long' });
const rows = [
  { sku: 'A', qty: 1 },
  { sku: null, qty: 2 },
].map((row) => encode(schema, row));

test.each(EXAMPLES)('%s %j', async (type, _, json, hex) => {
  const file = container(record({ v: formsOf(parseColumnType(type)!).avro }), [
    Buffer.from(hex, 'hex'),
  ]);
  expect((await read({ columns: { v: type } }, file)).lines).toEqual([`{"v":${json}}`]);
});

test.each([
  ['deflate', (bytes: Buffer) => deflateRawSync(bytes)],
  ['snappy', snappy],
  ['zstandard', zstandard],
])('reads the codec %s', async (codec, pack) => {
  expect((await read(stock, container(schema, rows.map(pack), codec))).rows).toEqual([
    ['A', 1],
    [null, 2],
  ]);
});

test('nested values become JSON text', async () => {
  const node = record(
    { tags: { type: 'map', values: { type: 'array', items: 'int' } }, next: ['null', 'node'] },
    'node',
  );
  const value = { tags: { a: [1, 2] }, next: { tags: {}, next: null } };
  const file = container(record({ v: node }), [encode(node, value)]);
  expect((await read({ columns: { v: 'string' } }, file)).rows).toEqual([[JSON.stringify(value)]]);
});

test.each([
  ['another codec', container(schema, rows, 'xz'), /codec "xz" is not supported/],
  [
    'a value that does not fit',
    container(schema, [encode(schema, { sku: 'A', qty: 2 ** 40 })]),
    /f row 1, column qty/,
  ],
  [
    'a block that unpacks to too much',
    container(schema, [Buffer.from('ffffffff0f00000000', 'hex')], 'snappy'),
    /over the limit/,
  ],
  [
    'endless nulls',
    container(record({ sku: { type: 'array', items: 'null' } }), [encode('long', 2 ** 40)]),
    /holds over/,
  ],
])('refuses %s', async (_, file, message) => {
  await expect(read(stock, file)).rejects.toThrow(message);
});

test('a file that is cut anywhere inside a block is refused', async () => {
  const file = container(schema, rows);
  for (let size = container(schema, rows.slice(0, 1)).length + 1; size < file.length; size++) {
    await expect(read(stock, file.subarray(0, size))).rejects.toThrow(/cut short/);
  }
});

test('damage never gives another error than a refusal', async () => {
  const file = container(schema, rows);
  await fc.assert(
    fc.property(fc.nat(file.length - 1), fc.nat(255), async (at, byte) => {
      const damaged = Buffer.from(file).fill(byte, at, at + 1);
      await read(stock, damaged).catch((error) => expect(error).toBeInstanceOf(BadFileError));
    }),
    { seed: 7, numRuns: 150 },
  );
});
