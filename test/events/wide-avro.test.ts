import avsc from 'avsc';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { Row } from '../../src/columns/row.js';
import { AvroReader } from '../../src/events/avro-reader.js';
import { writerFields } from '../../src/events/avro-schema.js';
import { JsonEncoder } from '../../src/events/row-encoder.js';
import { UTC } from '../../src/time/time-zone.js';

/** Zeros and empty text are the bytes that a null is. */
const VALUES = { double: [0, 1.5], int: [0, 7], string: ['', 'text'], boolean: [false, true] };

const field = fc.record({
  kind: fc.constantFrom('double', 'int', 'string', 'boolean'),
  union: fc.constantFrom('null first', 'null first', 'null first', 'null last', 'none'),
  pick: fc.constantFrom(0, 1, 2, 2, 2),
});

test('any mix of nulls and values in a wide record reads as avsc wrote it, and no further', async () => {
  await fc.assert(
    fc.property(fc.array(field, { minLength: 1, maxLength: 40, size: 'max' }), (given) => {
      const type = avsc.Type.forSchema({
        type: 'record',
        name: 'wide',
        fields: given.map(({ kind, union }, at) => ({
          name: `c${at}`,
          type: { 'null first': ['null', kind], 'null last': [kind, 'null'], none: kind }[union],
        })),
      } as avsc.Schema);
      const record = Object.fromEntries(
        given.map(({ kind, union, pick }, at) => [
          `c${at}`,
          VALUES[kind][union === 'none' ? pick % 2 : pick] ?? null,
        ]),
      );
      const columns = given.map(({ kind }, at) => ({ name: `c${at}`, type: { kind } })).reverse();
      const reader = new AvroReader(writerFields([JSON.stringify(type.schema())]), columns, UTC);
      const exact = type.toBuffer(record);
      const followed = Buffer.concat([exact, Buffer.alloc(12)]);
      for (const bytes of [exact, followed]) {
        const row = new Row(columns.length);
        reader.read(bytes, 0, exact.length, row);
        const json = new ByteWriter();
        new JsonEncoder(columns).encode(row, json);
        expect(JSON.parse(json.view().toString())).toEqual(record);
        expect(() => reader.read(bytes, 0, exact.length - 1, row)).toThrow(/ends early/);
      }
      expect(() => reader.read(followed, 0, exact.length + 1, new Row(columns.length))).toThrow(
        /longer than its schema/,
      );
    }),
    { seed: 50, numRuns: 400 },
  );
});
