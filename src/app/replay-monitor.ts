import { UsageError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { type Bound, parseBound } from '../monitor/replay/bound.js';
import { emptyTally, type Tally } from '../monitor/replay/partition-run.js';
import { type DiffCounts, diffLines } from '../monitor/replay/replay-diff.js';
import {
  publishReplay,
  type Replay,
  type RowKind,
  replayLines,
} from '../monitor/replay/replay-output.js';
import { planReplay, type Range, type Subject } from '../monitor/replay/replay-plan.js';
import type { Topology } from '../topology/topology-schema.js';
import { findMonitor } from './monitor-feature.js';
import type { Workspace } from './workspace.js';

export interface RangeRequest {
  readonly monitor: string;
  /** A time, a time ago like `15m`, offsets like `0:120,3:75`, or `earliest`. */
  readonly from?: string | undefined;
  /** Exclusive. */
  readonly to?: string | undefined;
}

export interface ReplayRequest extends RangeRequest {
  /** Whose table and monitor to run. The log stays the workspace's. */
  readonly changed?: Topology | undefined;
  /** Starts changed rules from the live state nearest to `from`, which is quicker than from the log's start. */
  readonly carryOver?: boolean | undefined;
  readonly only?: RowKind | undefined;
}

/** The counts are whole once `pages` has ended. */
export interface ReplayResult {
  readonly ranges: readonly { partition: number; warmUpFrom: number; from: number; to: number }[];
  /** The replay took over state that was built under other rules, as a restarted worker would. */
  readonly carriesOver: boolean;
  /** Offsets of the range that a diff leaves out, because no worker has committed them. */
  readonly notCompared: number;
  readonly tally: Readonly<Tally>;
}

export interface PagedResult extends ReplayResult {
  /** JSON Lines. The replay runs only as they are read, and may be left early. */
  readonly pages: AsyncIterable<Buffer>;
}

/** Undefined while nothing has been written to the monitor's table. */
export async function subjectOf(
  workspace: Workspace,
  { monitor: name, from, to, changed }: ReplayRequest,
): Promise<{ subject: Subject; range: Range } | undefined> {
  const topology = changed ?? workspace.topology;
  const [table, monitor] = findMonitor(topology, name);
  const topics = (await workspace.topics()).inZone(topology.timezone);
  const writes = await topics.find(`writes.${table.name}`);
  if (!writes) return undefined;
  const nowMs = workspace.clock.now();
  const bound = (option: string, text: string | undefined): Bound | undefined =>
    text === undefined ? undefined : parseBound(text, writes, { option, zone: topics.zone, nowMs });
  return {
    subject: {
      topics,
      table,
      monitor,
      writes,
      nowMs,
      retentionMs: workspace.topology.logRetention,
    },
    range: { from: bound('--from', from), to: bound('--to', to) },
  };
}

async function prepare(
  workspace: Workspace,
  request: ReplayRequest,
  committedOnly = false,
): Promise<{ replay?: Replay; result: ReplayResult }> {
  const tally = emptyTally();
  const found = await subjectOf(workspace, request);
  if (!found) return { result: { ranges: [], carriesOver: false, notCompared: 0, tally } };
  const { subject, range } = found;
  const { carryOver, only } = request;
  const partitions = await planReplay(subject, { ...range, carryOver, committedOnly });
  return {
    replay: { subject, partitions, kinds: only ? [only] : ['tuples', 'expired'], tally },
    result: {
      ranges: partitions.map(({ partition, warmUpFrom, from, to }) => ({
        partition,
        warmUpFrom,
        from,
        to,
      })),
      carriesOver: partitions.some(({ carriesOver }) => carriesOver),
      notCompared: partitions.reduce((sum, { uncommitted }) => sum + uncommitted, 0),
      tally,
    },
  };
}

async function* noPages(): AsyncGenerator<Buffer> {}

/** A monitor's tuples and expired rows for a range of writes. Rejects a range that can't be exact. */
export async function replayMonitor(
  workspace: Workspace,
  request: ReplayRequest,
): Promise<PagedResult> {
  const { replay, result } = await prepare(workspace, request);
  return { ...result, pages: replay ? replayLines(replay) : noPages() };
}

/** How a replay differs from what the live run published, as far as that has committed. */
export async function diffReplay(
  workspace: Workspace,
  request: ReplayRequest,
): Promise<PagedResult & { readonly counts: Readonly<DiffCounts> }> {
  const { replay, result } = await prepare(workspace, request, true);
  const counts = { added: 0, dropped: 0, altered: 0, same: 0 };
  return { ...result, counts, pages: replay ? diffLines(replay, counts) : noPages() };
}

function checkNotLive(topic: string, topologies: readonly Topology[]): void {
  if (!/^(?!__|\.+$)[\w.-]{1,240}$/.test(topic))
    throw new UsageError(
      `${quoted(topic)} is no name for a topic. Use letters, digits, ., _ and -.`,
    );
  for (const { name, tables } of topologies) {
    const sources = [...tables.values()].flatMap((table) => table.sources);
    if (topic.startsWith(`${name}.`) || sources.some((source) => source.topic === topic)) {
      throw new UsageError(
        `${topic} is a topic of the live topology, which a replay leaves alone. ` +
          `Choose one that is no source and does not start with "${name}.".`,
      );
    }
  }
}

/** Publishes the tuples to a topic, and the expired rows to that name with `.expired`: all or none. */
export async function replayToTopic(
  workspace: Workspace,
  request: ReplayRequest,
  topic: string,
): Promise<ReplayResult> {
  const names = { tuples: topic, expired: request.only ? topic : `${topic}.expired` };
  for (const name of Object.values(names))
    checkNotLive(name, [workspace.topology, request.changed ?? workspace.topology]);
  const { replay, result } = await prepare(workspace, request);
  if (replay) await publishReplay(replay, names);
  return result;
}
