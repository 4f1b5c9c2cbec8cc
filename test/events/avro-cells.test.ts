import avro from 'avsc';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader } from '../../src/bytes/byte-reader.js';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { parseAnyCell } from '../../src/columns/cell.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { cellMakerFor } from '../../src/events/avro-cells.js';
import type { WriterType } from '../../src/events/avro-schema.js';
import { avroValue } from '../../src/events/avro-values.js';
import { UTC } from '../../src/time/time-zone.js';

const RUNS = 2000;
const encoded = <Value>(type: string, values: fc.Arbitrary<Value>): fc.Arbitrary<Buffer> => {
  const schema = avro.Type.forSchema(type);
  return values.map((value) => schema.toBuffer(value));
};
const longs = fc.integer({ min: 1, max: 63 }).chain((bits) =>
  fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits) - 1n).map((value) => {
    const out = new ByteWriter();
    out.bigVarint(value);
    return out.view();
  }),
);
/** With the spare leading bytes that some producers write. */
const digits = (minLength: number, maxLength: number): fc.Arbitrary<Buffer> =>
  fc
    .array(fc.oneof(fc.constantFrom(0, 0xff, 0x7f, 0x80), fc.nat(255)), { minLength, maxLength })
    .map((bytes) => Buffer.from(bytes));
const decimals = encoded('bytes', digits(0, 8));
const decimal = (scale: number): WriterType => ({ name: 'bytes', logicalType: 'decimal', scale });

test.each<[WriterType, string, fc.Arbitrary<Buffer>]>([
  [decimal(2), 'decimal(12,2)', decimals],
  [decimal(2), 'decimal(3,2)', decimals],
  [decimal(0), 'decimal(38,4)', decimals],
  [decimal(0), 'decimal(38,30)', decimals],
  [{ ...decimal(1), name: 'fixed', size: 5 }, 'decimal(11,3)', digits(5, 5)],
  [{ name: 'long', logicalType: 'timestamp-millis' }, 'timestamp', longs],
  [{ name: 'long', logicalType: 'timestamp-micros' }, 'timestamp', longs],
  [{ name: 'string' }, 'string', encoded('string', fc.string({ unit: 'grapheme' }))],
  [
    { name: 'double' },
    'double',
    encoded(
      'double',
      fc.double().filter((each) => each !== 0),
    ),
  ],
  [{ name: 'int' }, 'long', longs],
  [{ name: 'long' }, 'int', longs],
  [
    { name: 'float' },
    'double',
    encoded(
      'float',
      fc.float().filter((each) => each !== 0),
    ),
  ],
  [
    { name: 'enum', symbols: ['open', 'paid'] },
    'string',
    encoded('int', fc.integer({ min: -1, max: 2 })),
  ],
])('%j gives a %s the cell that its text would', async (writer, typeName, values) => {
  const type = parseColumnType(typeName)!;
  const value = avroValue(writer);
  const makeCell = cellMakerFor(writer, value, type)!;
  let made = 0;
  const agrees = (bytes: Buffer): void => {
    const [direct, parsed] = [new ByteWriter(), new ByteWriter()];
    const reader = new ByteReader().open(bytes);
    if (makeCell(reader, direct)) {
      expect(reader.at).toBe(bytes.length);
      parseAnyCell(type, value.text(reader.open(bytes)), UTC, parsed);
      made++;
    }
    expect(direct.view().toString('hex')).toBe(parsed.view().toString('hex'));
  };
  await fc.assert(fc.property(values, agrees), { numRuns: RUNS });
  expect(made).toBeGreaterThan(0);
});
