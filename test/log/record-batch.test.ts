import { gzipSync, zstdCompressSync } from 'node:zlib';
import { crc32c } from '@node-rs/crc32';
import * as fc from 'fast-check';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { describe, expect, test } from 'vitest';
import { ByteWriter, varintSize } from '../../src/bytes/byte-writer.js';
import {
  type AbortedTransaction,
  batchHeader,
  readBatches,
} from '../../src/log/kafka/record-batch.js';
import { assignSticky } from '../../src/log/kafka/sticky-assignment.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { partitionOf } from '../../src/log/partitioner.js';
import { valuesIn } from './records.js';

const TOPIC = { name: 't', partitions: 1, maxRecordBytes: 8_000_000, appendTimes: true };
const CONTROL = 0x30;
const ABORT_KEY = Buffer.from([0, 0, 0, 0]);

interface Shape {
  readonly key?: Buffer;
  readonly attributes?: number;
  readonly pack?: (records: Buffer) => Buffer;
  readonly edit?: (batch: Buffer) => void;
}

function batch(
  offset: number,
  producerId: number,
  values: readonly string[],
  { key, attributes = 0x10, pack, edit }: Shape = {},
): Buffer {
  const outbox = new Outbox();
  for (const value of values)
    outbox.lane(TOPIC, 0).add(key ? spanOf(key) : null, spanOf(Buffer.from(value)));
  const parcels = outbox.take();
  const plain = Buffer.concat(parcels.map(({ records }) => records));
  const stamp = { producerId: BigInt(producerId), producerEpoch: 0, sequence: 0, timeMs: 1 };
  const records = pack?.(plain) ?? plain;
  const parcel = { topic: 't', partition: 0, count: values.length, records };
  const bytes = Buffer.concat([batchHeader(parcel, stamp), records]);
  bytes.writeBigInt64BE(BigInt(offset), 0);
  bytes.writeInt16BE(attributes, 21);
  edit?.(bytes);
  bytes.writeUInt32BE(crc32c(bytes.subarray(21)), 17);
  return bytes;
}

const abort = (offset: number, producerId: number): Buffer =>
  batch(offset, producerId, [''], { key: ABORT_KEY, attributes: CONTROL });
const commit = (offset: number, producerId: number): Buffer =>
  batch(offset, producerId, [''], { key: Buffer.from([0, 0, 0, 1]), attributes: CONTROL });
const aborted = (producerId: number, firstOffset: number): AbortedTransaction => ({
  producerId: BigInt(producerId),
  firstOffset,
});

async function read(
  batches: readonly Buffer[],
  offset = 0,
  aborts: AbortedTransaction[] = [],
): Promise<[string[], number]> {
  const { segments, nextOffset } = await readBatches(Buffer.concat(batches), offset, aborts);
  return [valuesIn({ segments, offset, nextOffset, caughtUp: true }), nextOffset];
}

describe('read_committed', () => {
  test.each<[string, Buffer[], number, AbortedTransaction[], string[], number]>([
    [
      "hides aborted records when the broker's list is not sorted",
      [
        batch(0, 1, ['no']),
        batch(1, 2, ['no']),
        abort(2, 2),
        abort(3, 1),
        batch(4, 3, ['yes']),
        commit(5, 3),
      ],
      0,
      [aborted(2, 1), aborted(1, 0)],
      ['yes'],
      6,
    ],
    [
      'hides them when a fetch starts inside two aborted transactions',
      [batch(10, 2, ['no']), batch(11, 1, ['no']), batch(12, 3, ['yes'])],
      10,
      [aborted(1, 0), aborted(2, 1)],
      ['yes'],
      13,
    ],
    [
      'does not take a data key of four zero bytes for a marker',
      [batch(0, 1, ['no'], { key: ABORT_KEY }), batch(1, 1, ['no']), abort(2, 1)],
      0,
      [aborted(1, 0)],
      [],
      3,
    ],
    [
      "shows a producer's transactions around its aborted one",
      [
        batch(0, 1, ['yes']),
        commit(1, 1),
        batch(2, 1, ['no']),
        abort(3, 1),
        batch(4, 1, ['again']),
        commit(5, 1),
      ],
      0,
      [aborted(1, 2)],
      ['yes', 'again'],
      6,
    ],
    [
      'passes a batch that compaction emptied',
      [batch(4, 1, [], { edit: (bytes) => bytes.writeInt32BE(9, 23) })],
      4,
      [],
      [],
      14,
    ],
    ['starts in the middle of a batch', [batch(0, 1, ['a', 'b', 'c'])], 2, [], ['c'], 3],
    [
      'leaves a batch that was cut off for the next fetch',
      [batch(0, 1, ['a']), batch(1, 1, ['b']).subarray(0, 64)],
      0,
      [],
      ['a'],
      1,
    ],
    ['reads offsets past 32 bits', [batch(2 ** 40, 1, ['a'])], 2 ** 40, [], ['a'], 2 ** 40 + 1],
  ])('%s', async (_, batches, offset, aborts, values, nextOffset) => {
    expect(await read(batches, offset, aborts)).toEqual([values, nextOffset]);
  });

  test('reads 130,000 records in one batch', async () => {
    // An outbox would split these among parcels, and number each from 0.
    const out = new ByteWriter();
    for (let index = 0; index < 130_000; index++) {
      for (const field of [5 + varintSize(index), 0, 0, index, -1, -1, 0]) out.varint(field);
    }
    const [values] = await read([batch(0, 1, Array(130_000).fill(''), { pack: () => out.view() })]);
    expect(values.length).toBe(130_000);
  });

  test('never gives a changed value for damaged bytes', async () => {
    const whole = batch(0, 1, ['first', 'second']);
    await fc.assert(
      fc.property(
        fc.integer({ min: 17, max: whole.length - 1 }),
        fc.integer({ min: 1, max: 255 }),
        async (at, flip) => {
          const damaged = Buffer.from(whole);
          damaged[at]! ^= flip;
          await expect(read([damaged])).rejects.toThrow('checksum');
        },
      ),
      { seed: 5, numRuns: 300 },
    );
  });
});

describe('a compressed batch that is too large or damaged is one fault, and is passed', () => {
  const huge = (): Buffer => Buffer.alloc(257 * 2 ** 20);

  test.each<[string, number, () => Buffer]>([
    ['gzip', 1, () => gzipSync(huge(), { level: 1 })],
    ['snappy', 2, () => compressSync(huge())],
    ['lz4', 3, () => compressFrameSync(huge())],
    ['zstd', 4, () => zstdCompressSync(huge())],
    ['zstd that is cut short', 4, () => zstdCompressSync(Buffer.alloc(900, 'ab')).subarray(0, -1)],
    ['zstd without a frame', 4, () => Buffer.from('no frame')],
    ['an unknown codec', 7, () => Buffer.from('?')],
  ])('%s', async (_, attributes, pack) => {
    const [values, nextOffset] = await read([
      batch(0, 1, ['a', 'b'], { attributes, pack }),
      batch(2, 1, ['next']),
    ]);
    expect(values).toEqual([expect.stringContaining("offsets 0 to 1 can't be unpacked"), 'next']);
    expect(nextOffset).toBe(3);
  });
});

test("a key's hash is the one in Kafka's own tests of murmur2", () => {
  const hashes = {
    '21': -973932308,
    foobar: -790332482,
    'a-little-bit-long-string': -985981536,
    abc: 479470107,
  };
  for (const [key, hash] of Object.entries(hashes)) {
    expect(partitionOf(Buffer.from(key), 0, key.length, 2 ** 31)).toBe(hash & 0x7fffffff);
  }
});

test('an assignment is whole and even, and a member loses only its surplus', async () => {
  await fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 24 }),
      fc.integer({ min: 1, max: 6 }),
      fc.array(fc.nat(6), { minLength: 24 }),
      (count, members, owners) => {
        const all = Array.from({ length: count }, (_, partition) => partition);
        const before = new Map(
          Array.from({ length: members }, (_, member) => [
            `m${member}`,
            all.filter((each) => owners[each] === member),
          ]),
        );
        const after = assignSticky(count, before);
        expect([...after.values()].flat().sort((one, other) => one - other)).toEqual(all);
        for (const [member, share] of after) {
          expect(Math.abs(share.length - count / members)).toBeLessThan(1);
          const had = before.get(member)!;
          expect(share.filter((each) => had.includes(each)).length).toBe(
            Math.min(had.length, share.length),
          );
        }
      },
    ),
    { seed: 6 },
  );
});
