import avsc from 'avsc';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader } from '../../src/bytes/byte-reader.js';
import { ByteWriter } from '../../src/bytes/byte-writer.js';

const avroLong = avsc.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (one: bigint, other: bigint) => Number(one - other),
});

/** Around each power of two, where a varint gets longer or a number stops being exact. */
const longs = fc
  .tuple(fc.bigInt(0n, 63n), fc.bigInt(-2n, 2n), fc.constantFrom(1n, -1n))
  .map(([power, step, sign]) => BigInt.asIntN(64, sign * 2n ** power + step));

test('varints are those of avsc, and are read as numbers wherever those are exact', async () => {
  const property = fc.property(fc.oneof(longs, fc.bigInt(-(2n ** 55n), 2n ** 55n)), (value) => {
    const bytes = avroLong.toBuffer(value);
    const out = new ByteWriter();
    out.bigVarint(value);
    expect(out.view()).toEqual(bytes);
    const exact = Number.isSafeInteger(Number(value)) ? Number(value) : value;
    expect(new ByteReader().open(bytes).long()).toBe(exact);
    expect(() => new ByteReader().open(bytes, 0, bytes.length - 1).long()).toThrow('ends early');
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});
