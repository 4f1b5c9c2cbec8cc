import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { Row } from '../../src/columns/row.js';
import { messageOf } from '../../src/diagnostics/errors.js';
import { writerFields } from '../../src/events/avro-schema.js';
import { AvroPicker, pickJson, Wanted } from '../../src/events/field-picker.js';
import { ColumnTaker } from '../../src/monitor/sources/column-taker.js';
import { UTC } from '../../src/time/time-zone.js';
import type { Mapping } from '../../src/topology/source-schema.js';

const COLUMNS: readonly (readonly [type: string, unit?: Mapping['unit']])[] = [
  ...['string', 'boolean', 'int', 'long', 'double', 'decimal(9,2)', 'date', 'timestamp'].map(
    (type) => [type] as const,
  ),
  ...(['s', 'ms', 'us', 'ns'] as const).map((unit) => ['timestamp', unit] as const),
];

/** Each column gets the same cell or error from the field `v`, whether or not it may skip the text. */
function expectAsByText(pick: (wanted: Wanted) => void): void {
  for (const [typeName, unit] of COLUMNS) {
    const [quick, byText] = [false, true].map((needsText) => {
      const [write, wanted] = [new Row(1), new Wanted()];
      const column = { name: 'c', type: parseColumnType(typeName)! };
      const taker = new ColumnTaker(
        write,
        0,
        column,
        { column: 'c', field: 'v', unit, binary: false },
        UTC,
      );
      wanted.at(['v']).takers.push(needsText ? { text: taker.text.bind(taker) } : taker);
      try {
        pick(wanted);
        return write.cells.bytes.toString('hex', write.starts[0], write.ends[0]);
      } catch (error) {
        return messageOf(error);
      }
    });
    expect(quick, `${typeName} ${unit}`).toBe(byText);
  }
}

test('a JSON value gives every type of column what its text does', async () => {
  const number = fc.stringMatching(/^-?(0|[1-9][0179]{0,18})(\.[05]{1,7})?(e[1-3])?$/);
  const others = [
    'true',
    '"true"',
    '" 7"',
    '"é\\n"',
    '[1]',
    '{"a":1}',
    '"2024-02-29"',
    '"2023-02-29"',
  ];
  const instant = fc.date({ noInvalidDate: true }).map((date) => JSON.stringify(date));
  const value = fc.oneof(
    number,
    number.map((text) => `"${text}"`),
    instant,
    fc.constantFrom(...others),
  );
  const agrees = (json: string): void => {
    const bytes = Buffer.from(`{"w":0,"v":${json}}`);
    expectAsByText((wanted) => pickJson(bytes, 0, bytes.length, wanted));
  };
  await fc.assert(fc.property(value, agrees), { numRuns: 1000 });
});

test.each([
  'long',
  { type: 'int', logicalType: 'date' },
  { type: 'long', logicalType: 'timestamp-millis' },
  { type: 'long', logicalType: 'timestamp-micros' },
  { type: 'long', logicalType: 'local-timestamp-millis' },
])('an Avro %j gives every type of column what its text does', async (type) => {
  const fields = writerFields([
    JSON.stringify({ type: 'record', name: 'R', fields: [{ name: 'v', type }] }),
  ]);
  const whole = fc
    .integer({ min: 1, max: 63 })
    .chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits) - 1n));
  const agrees = (value: bigint): void => {
    const out = new ByteWriter();
    out.bigVarint(value);
    expectAsByText((wanted) => new AvroPicker().pick(out.bytes, 0, out.length, fields, wanted));
  };
  await fc.assert(fc.property(whole, agrees), { numRuns: 300 });
});
