import type { Row } from '../columns/row.js';
import type { Correlator } from './correlator.js';
import { KEPT } from './value-layout.js';

export interface PendingKey {
  /** The tuple so far. Valid until the next key. */
  readonly row: Row;
  readonly missing: readonly string[];
  /** When the value that has waited longest came. */
  readonly sinceMs: number;
  /** The length of its longest queue. */
  readonly queued: number;
}

/** The records with a value that has been in no tuple yet, each with the oldest such, in that order. */
export function* waitingRecords({
  records: { store },
}: Correlator): Generator<[record: number, oldest: number]> {
  // A bit for each address. A Set of a million takes longer than the walk.
  const seen = new Uint8Array((store.heap.words.length >> 4) + 1);
  for (let value = store.oldest; value !== 0; value = store.newer(value)) {
    const record = store.record(value);
    const bit = 1 << ((record >> 1) & 7);
    if (store.role(value) === KEPT || seen[record >> 4]! & bit) continue;
    seen[record >> 4]! |= bit;
    yield [record, value];
  }
}

export const longestQueue = ({ records: { store, roles } }: Correlator, record: number): number =>
  roles.watched.reduce(
    (longest, column) => Math.max(longest, store.queueLength(record, column)),
    0,
  );

export function* pendingKeys(correlator: Correlator): Generator<PendingKey> {
  const { records } = correlator;
  for (const [record, oldest] of waitingRecords(correlator)) {
    records.gather(record, Number.POSITIVE_INFINITY);
    yield {
      row: records.row,
      missing: correlator.missing(record),
      sinceMs: records.store.timeMs(oldest),
      queued: longestQueue(correlator, record),
    };
  }
}
