import avsc from 'avsc';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { Row } from '../../src/columns/row.js';
import { BadDataError } from '../../src/diagnostics/errors.js';
import { writerFields } from '../../src/events/avro-schema.js';
import { pickJson, Wanted } from '../../src/events/field-picker.js';
import { RowDecoder } from '../../src/events/row-decoder.js';
import { JsonEncoder } from '../../src/events/row-encoder.js';
import { avroSchemaOf } from '../../src/events/row-shape.js';
import { UTC } from '../../src/time/time-zone.js';
import { columnsOf } from '../correlator/driver.js';

const FIELDS = columnsOf({
  s: 'string',
  i: 'int',
  l: 'long',
  d: 'double',
  m: 'decimal(9,2)',
  b: 'boolean',
  day: 'date',
  at: 'timestamp',
});

async function decoded(value: Buffer, schema?: object): Promise<string> {
  const find = async () => writerFields([JSON.stringify(schema)]);
  const decoder = new RowDecoder(FIELDS, UTC, schema && { find, texts: async () => [] });
  const row = new Row(FIELDS.length);
  // Bytes around the value show that a reader keeps within it.
  const bytes = Buffer.concat([Buffer.from('{"'), value, Buffer.from('1"}')]);
  while (!decoder.decode(bytes, 2, 2 + value.length, row)) await decoder.fetchSchema();
  const out = new ByteWriter();
  new JsonEncoder(FIELDS, { omitNulls: true }).encode(row, out);
  return out.view().toString();
}

const framed = (body: Buffer): Buffer => Buffer.concat([Buffer.from([0, 0, 0, 0, 1]), body]);
const recordOf = (name: string, type: unknown): object => ({
  type: 'record',
  name: 'r',
  fields: [{ name, type }],
});

describe('JSON', () => {
  test.each([
    ['\ufeff { "i" : 1 ,\r\n "s" : null }\n', '{"i":1}'],
    ['{"\\u0073":"a\\n\\ud83d\\ude00"}', '{"s":"a\\n😀"}'],
    ['{"l":9007199254740993,"m":1.5}', '{"l":9007199254740993,"m":"1.50"}'],
    ['{"l":"-12","i":1.0,"d":-0.5e1}', '{"i":1,"l":-12,"d":-5}'],
    ['{"s":"","i":0,"b":false}', '{"s":"","i":0,"b":false}'],
  ])('%j reads as %s', async (json, printed) => {
    expect(await decoded(Buffer.from(json))).toBe(printed);
  });

  test.each([
    ['', 'not a JSON object: expected { at byte 1'],
    ['[1]', 'not a JSON object'],
    ['{"i":1', 'expected ,'],
    ['{"i":1,}', 'expected "'],
    ['{,"s":"a"}', 'expected " at byte 2'],
    ['{"s":"a""s":"b"}', 'expected , at byte 9'],
    ['{"s"', 'expected : at byte 5'],
    ['{"i":01}', 'expected ,'],
    ['{"i":1} {}', 'expected the end'],
    ['{"s":"\\x"}', 'malformed'],
    ['{"i":"1"}', 'column i: the string "1" is not an int'],
    ['{"i":1.5}', 'column i: "1.5" is not an int'],
    ['{"i":3000000000}', 'column i: "3000000000" is not an int'],
    ['{"s":1}', 'column s: the number "1" is not a string'],
    ['{"s":{"a":1}}', 'column s: the object'],
    ['{"at":1772611200}', 'column at: the number'],
    ['{"m":0.001}', 'is not a decimal(9,2)'],
    ['{"i":1,"i":2}', 'given twice'],
    ['{"dai":null}', 'there is no column "dai". Did you mean day?'],
  ])('%j is refused: %s', async (json, reason) => {
    await expect(decoded(Buffer.from(json))).rejects.toThrow(reason);
  });

  test('text that is not UTF-8 is refused', async () => {
    await expect(decoded(Buffer.from('{"s":"caf\xe9"}', 'latin1'))).rejects.toThrow('not UTF-8');
  });

  test('numbers and strings read as JSON.parse reads them', async () => {
    const short = fc.tuple(fc.integer(), fc.nat(9)).map(([digits, scale]) => digits / 10 ** scale);
    const values = fc.record({
      s: fc.string({ unit: 'grapheme' }),
      d: fc.oneof(short, fc.double({ noNaN: true, noDefaultInfinity: true })),
    });
    await fc.assert(
      fc.property(values, async (value) => {
        const json = JSON.stringify(value);
        expect(await decoded(Buffer.from(json))).toBe(json);
      }),
      { seed: 2, numRuns: 1500 },
    );
  });

  test('the scanner accepts just what JSON.parse accepts', async () => {
    const mutated = fc
      .tuple(
        fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })),
        fc.nat(),
        fc.nat(2),
        fc.constantFrom(...'{}[]",:\\-+.0e \tn\u0001', ''),
      )
      .map(([object, place, cut, put]) => {
        const json = JSON.stringify(object);
        const at = 1 + (place % json.length);
        return json.slice(0, at) + put + json.slice(at + cut);
      });
    const accepts = (read: () => unknown): boolean => {
      try {
        read();
        return true;
      } catch (error) {
        if (error instanceof BadDataError || error instanceof SyntaxError) return false;
        throw error;
      }
    };
    await fc.assert(
      fc.property(mutated, (json) => {
        const bytes = Buffer.from(json);
        expect(accepts(() => pickJson(bytes, 0, bytes.length, new Wanted()))).toBe(
          accepts(() => JSON.parse(json)),
        );
      }),
      { seed: 3, numRuns: 5000 },
    );
  });
});

describe('Avro', () => {
  const logical = (type: string, logicalType: string): object => ({ type, logicalType });
  const cents = { logicalType: 'decimal', precision: 5, scale: 1 };

  function fromProducer(name: string, type: unknown, value: unknown): Promise<string> {
    const schema = recordOf(name, type);
    return decoded(
      framed(avsc.Type.forSchema(schema as avsc.Schema).toBuffer({ [name]: value })),
      schema,
    );
  }

  test.each([
    ['l', 'int', -5, '-5'],
    ['i', ['long', 'null'], 7, '7'],
    ['d', 'float', 1.5, '1.5'],
    ['d', 'float', -0, '-0'],
    ['d', 'long', 3, '3'],
    ['s', { type: 'enum', name: 'e', symbols: ['ON', 'OFF'] }, 'OFF', '"OFF"'],
    ['s', logical('string', 'uuid'), 'é', '"é"'],
    ['m', { type: 'bytes', ...cents }, Buffer.from([0xff, 0xf1]), '"-1.50"'],
    ['m', { type: 'fixed', name: 'f', size: 2, ...cents }, Buffer.from([0, 15]), '"1.50"'],
    ['day', logical('int', 'date'), 1, '"1970-01-02"'],
    ['at', logical('long', 'timestamp-millis'), 1500, '"1970-01-01T00:00:01.500Z"'],
    ['at', ['null', logical('long', 'timestamp-micros')], 1, '"1970-01-01T00:00:00.000001Z"'],
    ['at', 'string', '2026-03-04T10:00:00+02:00', '"2026-03-04T08:00:00.000Z"'],
  ])('column %s takes %j', async (name, type, value, json) => {
    expect(await fromProducer(name, type, value)).toBe(`{"${name}":${json}}`);
  });

  test('a null in a field that the table lacks is no write to it', async () => {
    expect(await fromProducer('extra', ['null', 'int'], null)).toBe('{}');
  });

  test.each([
    ['i', 'long', 2 ** 31, 'is not an int'],
    ['i', 'double', 1.5, 'is not an int'],
    ['at', 'long', 1, 'is not a timestamp'],
    ['at', logical('long', 'timestamp-nanos'), 1, 'finer than a microsecond'],
    ['day', logical('int', 'date'), 2 ** 30, 'outside the range'],
    ['s', 'bytes', Buffer.from('x'), 'is not a string'],
    ['extra', ['null', 'int'], 1, 'there is no column "extra"'],
  ])('column %s refuses %j', async (name, type, value, reason) => {
    await expect(fromProducer(name, type, value)).rejects.toThrow(reason);
  });

  test('a padded varint is the same value', async () => {
    expect(await decoded(framed(Buffer.from([0x82, 0x80, 0])), recordOf('i', 'int'))).toBe(
      '{"i":1}',
    );
  });

  test('any bytes are read or refused, and nothing else goes wrong', async () => {
    const schema = avroSchemaOf({ name: 'all', fields: FIELDS });
    const bytes = fc.array(fc.oneof(fc.constant(0), fc.constantFrom(0, 2, 0xff), fc.nat(255)), {
      minLength: 7,
      maxLength: 16,
    });
    const outcomes = new Set<string>();
    await fc.assert(
      fc.property(bytes, async (body) => {
        const outcome = await decoded(framed(Buffer.from(body)), schema).then(
          JSON.parse,
          (error) => error,
        );
        outcomes.add(outcome.constructor.name);
      }),
      { seed: 4, numRuns: 1500 },
    );
    expect(outcomes).toEqual(new Set(['Object', 'BadDataError']));
  });
});
