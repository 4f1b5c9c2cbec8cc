import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { Row } from '../../src/columns/row.js';
import { JsonEncoder } from '../../src/events/row-encoder.js';

const encoder = new JsonEncoder([
  { name: 'number', type: { kind: 'double' } },
  { name: 'text', type: { kind: 'string' } },
]);

test('doubles and strings print as JSON.stringify prints them', async () => {
  const short = fc.tuple(fc.integer(), fc.nat(9)).map(([digits, at]) => Number(`${digits}e-${at}`));
  const any = fc.double({ noNaN: true, noDefaultInfinity: true });
  const numbers = fc.oneof(short, any).filter((number) => !Object.is(number, -0));
  const texts = fc.oneof(fc.string({ maxLength: 40 }), fc.string({ unit: 'grapheme' }));
  await fc.assert(
    fc.property(numbers, texts, (number, text) => {
      const row = new Row(2);
      row.cells.double(number);
      row.claim(0, 0);
      row.setText(1, text);
      const out = new ByteWriter();
      encoder.encode(row, out);
      expect(out.view().toString()).toBe(JSON.stringify({ number, text }));
    }),
    { numRuns: 10_000 },
  );
});
