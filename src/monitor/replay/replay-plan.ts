import type { MonitorRules } from '../../correlator/rules.js';
import { LakeweirError, UsageError } from '../../diagnostics/errors.js';
import type { Topics } from '../../events/topics.js';
import type { Bounds, Topic } from '../../log/event-log.js';
import { peek } from '../../log/search-partition.js';
import type { Table } from '../../topology/monitor-schema.js';
import { jobNameOf } from '../monitor-rules.js';
import { type Bound, formatOffsets } from './bound.js';
import { rulesInForce, type Snapshot, SnapshotShelf, snapshotTopicOf } from './snapshots.js';

/** What is replayed, and on which writes. */
export interface Subject {
  readonly topics: Topics;
  readonly table: Table;
  readonly monitor: MonitorRules;
  readonly writes: Topic;
  readonly nowMs: number;
  readonly retentionMs: number;
}

export interface Range {
  readonly from?: Bound | undefined;
  /** Exclusive. */
  readonly to?: Bound | undefined;
  /** Takes over the live state nearest to `from`, even if it was built under other rules. */
  readonly carryOver?: boolean | undefined;
  /** Leaves out the writes that no worker has committed yet. */
  readonly committedOnly?: boolean | undefined;
  readonly onlyPartition?: number | undefined;
}

export interface PartitionReplay {
  readonly partition: number;
  /** Writes from here up to `from` only build state. */
  readonly warmUpFrom: number;
  readonly from: number;
  readonly to: number;
  /** How far the live run has committed. */
  readonly liveOffset: number;
  /** How many offsets of the range `committedOnly` has left out. */
  readonly uncommitted: number;
  /** The state at `warmUpFrom`. Without it the monitor starts empty. */
  readonly readState?: (() => Promise<Buffer>) | undefined;
  /** That state was built under other rules. */
  readonly carriesOver: boolean;
  /** It need not match the live run, so it takes writes that went round where they first came. */
  readonly isRough?: boolean;
  /** The live run had no cause to record the time for a shorter lifetime, so the replay ends with this one. */
  readonly closingTimeMs?: number | undefined;
}

/** What one partition still has to replay from. */
interface History extends Bounds {
  readonly partition: number;
  readonly shelf: SnapshotShelf | undefined;
  /** The first snapshot whose later writes are all there, where retention has removed some. */
  readonly earliestSnapshot: Snapshot | undefined;
  readonly earliest: number;
}

async function historiesOf({ topics, table, writes }: Subject): Promise<History[]> {
  const shelves = await SnapshotShelf.allIn(topics.log, await topics.find(snapshotTopicOf(table)));
  return Promise.all(
    (await topics.log.bounds(writes)).map(async (bounds, partition) => {
      const shelf = shelves[partition];
      const earliestSnapshot = bounds.start > 0 ? await shelf?.earliest(bounds.start) : undefined;
      const earliest = bounds.start > 0 ? (earliestSnapshot?.offset ?? bounds.stable) : 0;
      return { ...bounds, partition, shelf, earliestSnapshot, earliest };
    }),
  );
}

/** By partition; undefined for one that the bound leaves out. */
async function offsetsOf(
  { topics, writes }: Subject,
  bound: Bound,
  histories: readonly History[],
): Promise<(number | undefined)[]> {
  if (bound.kind === 'earliest') return histories.map(({ earliest }) => earliest);
  if (bound.kind === 'offsets')
    return histories.map(({ partition }) => bound.offsets.get(partition));
  const offsets = await topics.log.offsetsAt(writes, bound.timeMs);
  return histories.map(({ start, partition }) => Math.max(offsets[partition]!, start));
}

/** A time that falls on the first write left may also have had writes that are gone. */
async function startsInRemoved(
  { nowMs, retentionMs }: Subject,
  { start, shelf }: History,
  bound: Bound | undefined,
  from: number,
): Promise<boolean> {
  if (bound?.kind !== 'time' || start === 0 || from > start) return false;
  const lastRemoved = await shelf?.latest(start - 1);
  return bound.timeMs < nowMs - retentionMs || bound.timeMs <= (lastRemoved?.timeMs ?? 0);
}

function refusal({ writes, nowMs }: Subject, cut: History, all: readonly History[]): LakeweirError {
  const offsets = formatOffsets(all.map(({ partition, earliest }) => [partition, earliest]));
  const times = all
    .filter(({ start }) => start > 0)
    .map(({ earliestSnapshot }) => earliestSnapshot?.timeMs ?? nowMs);
  const time = new Date(Math.max(...times) + 1).toISOString();
  return new LakeweirError(
    `Retention has removed offsets 0 to ${cut.start - 1} of ${writes.name} partition ${cut.partition}, ` +
      'so a replay from there would not give what the live run gave.\n' +
      `The earliest exact start is --from ${offsets} (which "--from earliest" stands for), or as a time --from ${time}.`,
  );
}

/** The time up to which a partition is known to have had no write but those of the range. */
async function closingTime(
  { topics, writes, nowMs }: Subject,
  bound: Bound | undefined,
  { partition, stable }: History,
  to: number,
): Promise<number> {
  const rest = { partition, start: to, end: stable };
  const nextMs = (await peek(topics.log, writes, rest, ({ timeMs }) => timeMs)) ?? nowMs;
  return bound?.kind === 'time' ? Math.min(bound.timeMs - 1, nextMs) : nextMs;
}

/** Chooses where a partition's state comes from. */
async function warmUp(
  subject: Subject,
  range: Range,
  history: History,
  { from, to }: Pick<PartitionReplay, 'from' | 'to'>,
): Promise<Pick<PartitionReplay, 'warmUpFrom' | 'readState' | 'carriesOver' | 'closingTimeMs'>> {
  const { shelf, start, earliestSnapshot } = history;
  const { topics, table, monitor, writes } = subject;
  const own = rulesInForce(topics, table, [monitor]);
  const live = (await shelf?.latest())?.rules;
  if (live && live.key !== own.key && writes.partitions > 1) {
    throw new LakeweirError(
      `The key of table ${table.name} differs from the live one, by which its writes were shared among ${writes.partitions} partitions. ` +
        'Try another key with "lakeweir test", or on a table with one partition.',
    );
  }
  const isOwn = ({ rules }: Snapshot): boolean =>
    rules.monitors[monitor.name]?.digest === own.monitors[monitor.name]!.digest;
  const nearest = await shelf?.latest(from);
  const suits = nearest && nearest.offset >= start && (isOwn(nearest) || range.carryOver);
  const snapshot = suits ? nearest : earliestSnapshot;
  const livesShorter =
    live && monitor.lifetimeMs < (live.monitors[monitor.name]?.lifetimeMs ?? Infinity);
  return {
    warmUpFrom: snapshot?.offset ?? start,
    readState: snapshot && (() => shelf!.read(snapshot)),
    carriesOver: snapshot !== undefined && !isOwn(snapshot),
    closingTimeMs: livesShorter ? await closingTime(subject, range.to, history, to) : undefined,
  };
}

/** By partition, how far the live run has committed. */
export const liveProgress = ({ topics, table, writes }: Subject): Promise<(number | undefined)[]> =>
  topics.log.progress({
    name: topics.qualified(jobNameOf(table)),
    partitions: writes.partitions,
    input: writes.name,
  });

/** Finds each partition's offsets and warm-up, or refuses a range that can't be exact. */
export async function planReplay(subject: Subject, range: Range): Promise<PartitionReplay[]> {
  // Read first, so that the live rows of all that it counts are in their topics.
  const progress = await liveProgress(subject);
  const histories = await historiesOf(subject);
  const froms = range.from && (await offsetsOf(subject, range.from, histories));
  const tos = range.to && (await offsetsOf(subject, range.to, histories));
  const inReverse =
    range.from?.kind === 'time' && range.to?.kind === 'time'
      ? range.from.timeMs > range.to.timeMs
      : range.from?.kind === 'offsets' &&
        range.to?.kind === 'offsets' &&
        froms!.some((from = 0, partition) => from > (tos![partition] ?? from));
  if (inReverse) throw new UsageError('--from is after --to.');

  const plan = async (history: History): Promise<PartitionReplay[]> => {
    const { partition, stable, earliest } = history;
    const from = froms ? froms[partition] : 0;
    const wantedTo = tos ? tos[partition] : stable;
    const isChosen = (range.onlyPartition ?? partition) === partition;
    if (from === undefined || wantedTo === undefined || !isChosen) return [];
    const liveOffset = progress[partition] ?? 0;
    const end = Math.min(wantedTo, stable);
    const isCut = from < end && from < earliest;
    if (isCut || (await startsInRemoved(subject, history, range.from, from)))
      throw refusal(subject, history, histories);
    if (from > end || from < earliest) return [];
    const to = range.committedOnly ? Math.max(from, Math.min(end, liveOffset)) : end;
    const place = { partition, from, to, liveOffset, uncommitted: end - to };
    return [{ ...place, ...(await warmUp(subject, range, history, place)) }];
  };
  return (await Promise.all(histories.map(plan))).flat();
}
