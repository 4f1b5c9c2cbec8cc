import avsc from 'avsc';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ByteReader } from '../../src/bytes/byte-reader.js';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { cellText, parseCell } from '../../src/columns/cell.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { Row } from '../../src/columns/row.js';
import { JsonReader } from '../../src/events/json-reader.js';
import { AvroEncoder, JsonEncoder, type RowEncoder } from '../../src/events/row-encoder.js';
import { TimeZone, UTC } from '../../src/time/time-zone.js';
import { EXAMPLES } from './examples.js';

function reprinted(typeName: string, text: string, zone = UTC): string {
  const type = parseColumnType(typeName)!;
  const cell = new ByteWriter();
  parseCell(type, text, zone, cell);
  return cellText(type, cell.bytes, 0, cell.length);
}

function encoded(encoder: RowEncoder, row: Row): Buffer {
  const out = new ByteWriter();
  encoder.encode(row, out);
  return out.view();
}

describe.each(EXAMPLES)('%s %j', (typeName, text, json, avro) => {
  const fields = [{ name: 'v', type: parseColumnType(typeName)!, required: true }];

  test('prints as JSON and as Avro', () => {
    const row = new Row(1);
    parseCell(fields[0]!.type, text, UTC, row.cells);
    row.claim(0, 0);
    expect(encoded(new JsonEncoder(fields), row).toString()).toBe(`{"v":${json}}`);
    expect(encoded(new AvroEncoder(fields, 7), row).toString('hex')).toBe(`0000000007${avro}`);
  });

  test('reads back from its printed JSON', () => {
    const row = new Row(1);
    const bytes = Buffer.from(`{"v":${json}}`);
    new JsonReader(fields, UTC).read(bytes, 0, bytes.length, row);
    expect(encoded(new AvroEncoder(fields, 7), row).toString('hex', 5)).toBe(avro);
  });
});

test.each([
  ['int', '2.6'],
  ['int', '2147483648'],
  ['int', '0x1F'],
  ['int', ''],
  ['long', '9223372036854775808'],
  ['long', '1e999999999'],
  ['double', '1e400'],
  ['double', '1e-400'],
  ['double', '9007199254740993'],
  ['double', ' '],
  ['decimal(5,2)', '1.239'],
  ['decimal(5,2)', '1000'],
  ['boolean', 'yes'],
  ['date', '2026-02-29'],
  ['date', '04-03-26'],
  ['timestamp', '2026-03-04'],
  ['timestamp', '2026-03-04T24:00:00Z'],
  ['timestamp', '2026-03-04T08:00:00.0000001Z'],
  ['timestamp', '9999-12-31T23:00:00-05:00'],
  ['string', '\ud800'],
])('%s refuses %j rather than change it', (type, text) => {
  expect(() => reprinted(type, text)).toThrow(JSON.stringify(text));
});

describe('a time without an offset', () => {
  const berlin = new TimeZone('Europe/Berlin');

  test.each([
    ['2026-01-15T08:00:00', '2026-01-15T07:00:00.000Z'],
    ['2026-07-15 08:00', '2026-07-15T06:00:00.000Z'],
    ['2026-03-29T03:00:00', '2026-03-29T01:00:00.000Z'],
    ['2026-10-25T02:30:00+01:00', '2026-10-25T01:30:00.000Z'],
  ])("%s is in the topology's zone", (text, instant) => {
    expect(reprinted('timestamp', text, berlin)).toBe(instant);
  });

  test.each([
    ['2026-03-29T02:30:00', 'never occurs'],
    ['2026-10-25T02:30:00', 'occurs twice'],
  ])('%s is refused because it %s', (text, fault) => {
    expect(() => reprinted('timestamp', text, berlin)).toThrow(fault);
  });
});

test('every long survives as a varint, and small ones are the bytes that avsc writes', async () => {
  const avroLong = avsc.Type.forSchema('long');
  const anyWidth = fc
    .tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.nat(63))
    .map(([value, shift]) => value >> BigInt(shift));
  await fc.assert(
    fc.property(anyWidth, (value) => {
      const out = new ByteWriter();
      if (Number.isSafeInteger(Number(value))) out.varint(Number(value));
      else out.bigVarint(value);
      expect(BigInt(new ByteReader().open(out.view()).long())).toBe(value);
      if (Math.abs(Number(value)) < 2 ** 51)
        expect(out.view()).toEqual(avroLong.toBuffer(Number(value)));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
