import { Row } from '../columns/row.js';
import { Correlator, SILENT } from '../correlator/correlator.js';
import { longestQueue, pendingKeys, waitingRecords } from '../correlator/pending.js';
import { restore } from '../correlator/restore.js';
import type { MonitorRules } from '../correlator/rules.js';
import { quoted } from '../diagnostics/wording.js';
import { JsonLines } from '../events/json-lines.js';
import { KeyText } from '../events/key-text.js';
import { JsonEncoder } from '../events/row-encoder.js';
import type { Field } from '../events/row-shape.js';
import type { Topics } from '../events/topics.js';
import { bytesOf } from '../log/outbox.js';
import type { Table } from '../topology/monitor-schema.js';
import { jobNameOf } from './monitor-rules.js';
import { SeenWrites } from './seen-writes.js';

export interface MonitorStatus {
  readonly monitor: string;
  readonly table: string;
  /** Keys with a value that has been in no tuple yet. */
  pending: number;
  oldestAgeMs: number;
  longestQueue: number;
  tuples: number;
  expired: number;
  replaced: number;
  /** Writes that `dedupeBy` dropped. */
  duplicates: number;
  /** Offsets of the writes topic that are not yet committed. */
  lag: number;
  /** Names a queue that looks set to grow without end. */
  warning: string | null;
}

interface CommittedPartition {
  readonly correlators: readonly Correlator[];
  readonly duplicates: number;
  readonly lag: number;
}

const PENDING_FIELDS: readonly Field[] = [
  { name: '_missing', type: { kind: 'string' }, list: true },
  { name: '_since', type: { kind: 'timestamp' } },
  { name: '_age_ms', type: { kind: 'long' } },
  { name: '_queued', type: { kind: 'int' } },
];

/** One partition's monitors as last committed. */
export async function committedState(
  topics: Topics,
  table: Table,
  monitors: readonly MonitorRules[],
  { partition, partitions }: { partition: number; partitions: number },
): Promise<Omit<CommittedPartition, 'lag'> & { offset: number | undefined }> {
  const job = { name: topics.qualified(jobNameOf(table)), partitions };
  const { state, offset } = await topics.log.inspect(job, partition);
  const correlators = monitors.map((rules) => new Correlator(rules, SILENT));
  const seen = SeenWrites.of(table)?.correlator;
  restore(seen ? [...correlators, seen] : correlators, state);
  return { correlators, duplicates: seen?.counts.replaced ?? 0, offset };
}

/** The monitors as last committed, one partition in memory at a time. No worker is disturbed. */
async function* committedPartitions(
  topics: Topics,
  table: Table,
  monitors: readonly MonitorRules[],
): AsyncGenerator<CommittedPartition> {
  const writes = await topics.find(`writes.${table.name}`);
  if (!writes) return;
  for (const [partition, { start, end }] of (await topics.log.bounds(writes)).entries()) {
    const place = { partition, partitions: writes.partitions };
    const { offset = start, ...state } = await committedState(topics, table, monitors, place);
    yield { ...state, lag: Math.max(end - offset, 0) };
  }
}

/** A monitor's waiting keys as JSON Lines, oldest first within each partition. */
export async function* pendingLines(
  topics: Topics,
  table: Table,
  monitor: MonitorRules,
  nowMs: number,
): AsyncGenerator<Buffer> {
  const width = table.columns.length;
  const encoder = new JsonEncoder([...table.columns, ...PENDING_FIELDS]);
  const printed = new Row(width + PENDING_FIELDS.length);
  const lines = new JsonLines();
  for await (const { correlators } of committedPartitions(topics, table, [monitor])) {
    for (const { row, missing, sinceMs, queued } of pendingKeys(correlators[0]!)) {
      printed.copyFrom(row);
      printed.setText(width, JSON.stringify(missing));
      for (const [index, number] of [
        sinceMs * 1000,
        Math.max(nowMs - sinceMs, 0),
        queued,
      ].entries()) {
        const from = printed.cells.length;
        printed.cells.varint(number);
        printed.claim(width + 1 + index, from);
      }
      lines.add(encoder, printed);
      if (lines.isFull) yield* lines.take();
    }
  }
  yield* lines.take();
}

/** Values pair off as they come, so a queue this long means that its column comes more often than the others. */
export const LONG_QUEUE = 10;

export function growingQueueWarning(
  correlator: Correlator,
  record: number,
  queued: number,
): string {
  const { records, rules } = correlator;
  const column = records.roles.watched.find(
    (each) => records.store.queueLength(record, each) === queued,
  )!;
  records.gather(record, Number.POSITIVE_INFINITY);
  const key = new KeyText(rules.columns, records.roles.key).of(records.row);
  return (
    `The queue of ${rules.columns[column]!.name}${key ? ` for key ${quoted(bytesOf(key).toString())}` : ''} keeps growing: ` +
    `${queued} values wait for ${correlator.missing(record).join(', ')}. If the rates differ, set onRepeat: replace.`
  );
}

export async function monitorStatuses(
  topics: Topics,
  table: Table,
  monitors: readonly MonitorRules[],
  nowMs: number,
): Promise<MonitorStatus[]> {
  const nothing = {
    pending: 0,
    oldestAgeMs: 0,
    longestQueue: 0,
    tuples: 0,
    expired: 0,
    replaced: 0,
    duplicates: 0,
    lag: 0,
  };
  const statuses = monitors.map(
    ({ name }): MonitorStatus => ({ monitor: name, table: table.name, ...nothing, warning: null }),
  );
  for await (const { correlators, duplicates, lag } of committedPartitions(
    topics,
    table,
    monitors,
  )) {
    for (const [index, correlator] of correlators.entries()) {
      const status = statuses[index]!;
      status.lag += lag;
      status.duplicates += duplicates;
      for (const count of ['tuples', 'expired', 'replaced'] as const)
        status[count] += correlator.counts[count];
      for (const [record, oldest] of waitingRecords(correlator)) {
        status.pending++;
        status.oldestAgeMs = Math.max(
          status.oldestAgeMs,
          nowMs - correlator.records.store.timeMs(oldest),
        );
        const queued = longestQueue(correlator, record);
        if (queued <= status.longestQueue) continue;
        status.longestQueue = queued;
        if (queued >= LONG_QUEUE) status.warning = growingQueueWarning(correlator, record, queued);
      }
    }
  }
  return statuses;
}
