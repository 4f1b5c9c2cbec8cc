import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { Row } from '../../src/columns/row.js';
import { JsonReader } from '../../src/events/json-reader.js';
import { JsonEncoder } from '../../src/events/row-encoder.js';
import { UTC } from '../../src/time/time-zone.js';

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

test('a record that is taken for printed is what printing it gives', async () => {
  const fields = [
    { name: 'a', type: { kind: 'double' } },
    { name: 'b', type: { kind: 'long' } },
    { name: 'c', type: { kind: 'string' } },
  ] as const;
  const [reader, printer] = [
    new JsonReader(fields, UTC),
    new JsonEncoder(fields, { omitNulls: true }),
  ];
  const rarely = (...texts: string[]): fc.Arbitrary<string> =>
    fc.oneof({ weight: 9, arbitrary: fc.constant('') }, fc.constantFrom(...texts));
  const whole = fc.stringMatching(/^-?(0|[1-9][019]{0,17})$/);
  const joined = (...parts: fc.Arbitrary<string>[]): fc.Arbitrary<string> =>
    fc.tuple(...parts).map((texts) => texts.join(''));
  const values = {
    a: joined(whole, fc.stringMatching(/^(\.[015]{1,8})?$/), rarely('e2', 'E-1')),
    b: joined(whole, rarely('.0', 'e1')),
    c: joined(fc.constant('"é x'), rarely('\\n', '\\u0041', '\\/', '\x7f'), fc.constant('"')),
  };
  const member = (name: keyof typeof values): fc.Arbitrary<string> =>
    joined(
      fc.constant(`"${name}":`),
      rarely(' '),
      fc.oneof({ weight: 9, arbitrary: values[name] }, fc.constant('null')),
    );
  const members = fc
    .shuffledSubarray(['a', 'b', 'c'] as const)
    .chain((names) => fc.tuple(...names.map(member)));
  const record = joined(
    rarely('\ufeff', ' '),
    members.map((texts) => `{${texts}}`),
    rarely('\r'),
  );
  const outcomes = { true: 0, false: 0 };
  const property = fc.property(record, (text) => {
    const [bytes, row, out] = [Buffer.from(text), new Row(fields.length), new ByteWriter()];
    const isPrinted = reader.read(bytes, 0, bytes.length, row);
    outcomes[`${isPrinted}`]++;
    printer.encode(row, out);
    if (isPrinted) expect(out.view().toString()).toBe(text);
  });
  await fc.assert(property, { seed: 1, numRuns: 20_000 });
  expect(Math.min(outcomes.true, outcomes.false)).toBeGreaterThan(2000);
});

test('longs and decimals of every length print their digits', async () => {
  const whole = (mostDigits: number): fc.Arbitrary<bigint> =>
    fc.integer({ min: 1, max: mostDigits }).chain((digits) => {
      const most = 10n ** BigInt(digits) - 1n;
      return fc.oneof(fc.bigInt(-most, most), fc.constantFrom(most, -most));
    });
  await fc.assert(
    fc.property(whole(18), whole(20), fc.nat(12), (long, unscaled, scale) => {
      const digits = String(unscaled)
        .replace('-', '')
        .padStart(scale + 1, '0');
      const point = digits.length - scale;
      const decimal = `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`;
      const fields = [
        { name: 'long', type: { kind: 'long' } },
        { name: 'decimal', type: { kind: 'decimal', precision: 38, scale } },
      ] as const;
      const [row, out] = [new Row(2), new ByteWriter()];
      row.parse(0, fields[0].type, String(long), UTC);
      row.parse(1, fields[1].type, decimal, UTC);
      new JsonEncoder(fields).encode(row, out);
      expect(out.view().toString()).toBe(`{"long":${long},"decimal":"${decimal}"}`);
    }),
    { numRuns: 10_000 },
  );
});
