import { expect, onTestFinished, test } from 'vitest';
import { FetchSize } from '../../src/log/kafka/fetch-size.js';

const MIB = 2 ** 20;

/** A reader that has fetched one mebibyte. */
function reader({
  records = 1000,
  unpacked = MIB,
  caughtUp = false,
  mostRecords = 30_000,
} = {}): FetchSize {
  const size = new FetchSize(mostRecords);
  onTestFinished(() => size.close());
  const segment = { records: Buffer.alloc(unpacked), baseOffset: 0, timeMs: 0, appendTime: true };
  size.follow({ segments: [segment], offset: 0, nextOffset: records, caughtUp }, MIB);
  return size;
}

test.each([
  ['large records in a backlog', {}, 4],
  ['records of which 30,000 take 2 MiB', { records: 15_000 }, 2],
  ['small records', { records: 40_000 }, 1],
  ['records that unpack to twice their size', { unpacked: 2 * MIB }, 2],
  ['records that unpack to much more', { unpacked: 16 * MIB }, 1],
  ['a reader that asks for no more', { mostRecords: 0 }, 1],
  ['no backlog', { caughtUp: true }, 1],
])('the next fetch, with %s', (_, fetched, mebibytes) => {
  expect(reader(fetched).bytes).toBe(mebibytes * MIB);
});

test('readers that are behind share a budget, until they close', () => {
  const readers = Array.from({ length: 20 }, () => reader());
  expect([0, 7, 19].map((index) => readers[index]!.bytes / MIB)).toEqual([4, 2, 1]);
  for (const each of readers) each.close();
  expect(reader().bytes).toBe(4 * MIB);
});
