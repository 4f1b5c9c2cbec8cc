import { ByteWriter } from '../../bytes/byte-writer.js';
import type { Correlator } from '../../correlator/correlator.js';
import { longestQueue, waitingRecords } from '../../correlator/pending.js';
import { JsonEncoder } from '../../events/row-encoder.js';
import { growingQueueWarning, LONG_QUEUE } from '../../monitor/committed-state.js';
import type { MonitorReport, TextRecord } from '../reports.js';
import { shortened, textRecordOf } from './text-record.js';

const SHOWN_KEYS = 25;
/** Shared among a table's partitions. */
export const SAMPLED_KEYS = 5000;

interface WaitingKey {
  readonly row: TextRecord;
  readonly missing: readonly string[];
  readonly sinceMs: number;
  readonly queued: number;
}

/** One monitor on one partition, at one moment. */
export interface PendingSummary {
  readonly takenMs: number;
  readonly pending: number;
  readonly tuples: number;
  readonly expired: number;
  readonly sampled: number;
  /** By watched column, how many of the sampled keys lack it. */
  readonly missing: ReadonlyMap<string, number>;
  readonly oldest: readonly WaitingKey[];
  readonly warning: string | null;
}

/** Undefined where the monitor also keeps keys that don't wait, so that only a walk can tell. */
export const quickPendingCount = ({ rules, records }: Correlator): number | undefined =>
  rules.deleteOnGet ? records.store.keys.size : undefined;

/** Call it between batches. It looks only at the oldest keys, unless it must walk to count them all. */
export function summarize(
  correlator: Correlator,
  partitions: number,
  nowMs: number,
): PendingSummary {
  const { records, rules, counts } = correlator;
  const known = quickPendingCount(correlator);
  const sampleSize = Math.max(Math.ceil(SAMPLED_KEYS / partitions), SHOWN_KEYS);
  const encoder = new JsonEncoder(rules.columns);
  const missing = new Map<string, number>();
  const oldest: WaitingKey[] = [];
  let longest = { record: 0, queued: 0 };
  let walked = 0;
  for (const [record, value] of waitingRecords(correlator)) {
    if (++walked > sampleSize) {
      if (known === undefined) continue;
      break;
    }
    const lacks = correlator.missing(record);
    const queued = longestQueue(correlator, record);
    for (const column of lacks) missing.set(column, (missing.get(column) ?? 0) + 1);
    if (queued > longest.queued) longest = { record, queued };
    if (walked > SHOWN_KEYS) continue;
    const line = new ByteWriter();
    records.gather(record, Number.POSITIVE_INFINITY);
    encoder.encode(records.row, line);
    const row = shortened(textRecordOf(line.view().toString()));
    oldest.push({ row, missing: lacks, sinceMs: records.store.timeMs(value), queued });
  }
  const { record, queued } = longest;
  return {
    takenMs: nowMs,
    pending: known ?? walked,
    tuples: counts.tuples,
    expired: counts.expired,
    sampled: Math.min(walked, sampleSize),
    missing,
    oldest,
    warning: queued >= LONG_QUEUE ? growingQueueWarning(correlator, record, queued) : null,
  };
}

export const sum = (numbers: readonly number[]): number =>
  numbers.reduce((total, each) => total + each, 0);

/** `partitions` has a gap for each that has not been read. */
export function mergeSummaries(
  monitor: string,
  watched: readonly string[],
  partitions: readonly (PendingSummary | undefined)[],
  nowMs: number,
): MonitorReport {
  const read = partitions.filter((each) => each !== undefined);
  const total = (field: 'pending' | 'tuples' | 'expired' | 'sampled'): number =>
    sum(read.map((each) => each[field]));
  const oldest = read
    .flatMap((each) => each.oldest)
    .sort((one, other) => one.sinceMs - other.sinceMs)
    .slice(0, SHOWN_KEYS)
    .map(({ sinceMs, ...key }) => ({ ...key, ageMs: Math.max(nowMs - sinceMs, 0) }));
  return {
    monitor,
    pending: total('pending'),
    oldestAgeMs: oldest[0]?.ageMs ?? 0,
    tuples: total('tuples'),
    expired: total('expired'),
    sampled: total('sampled'),
    missing: watched
      .map((column) => ({ column, keys: sum(read.map(({ missing }) => missing.get(column) ?? 0)) }))
      .sort((one, other) => other.keys - one.keys),
    oldest,
    warning: read.find(({ warning }) => warning)?.warning ?? null,
    staleMs: Math.max(0, ...read.map(({ takenMs }) => nowMs - takenMs)),
    unreadPartitions: partitions.length - read.length,
  };
}
