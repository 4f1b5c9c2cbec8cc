import { emptyTally } from '../../monitor/replay/partition-run.js';
import { replayLines } from '../../monitor/replay/replay-output.js';
import type { PartitionReplay, Subject } from '../../monitor/replay/replay-plan.js';
import type { Topology } from '../../topology/topology-schema.js';
import { sum } from '../overview/pending-summary.js';
import { shortened, textRecordOf } from '../overview/text-record.js';
import { subjectOf } from '../replay-monitor.js';
import type { EditPreview, TextRecord } from '../reports.js';
import type { Workspace } from '../workspace.js';

const RECENT_WRITES = 10_000;
const SHOWN_TUPLES = 5;

/** Each starts empty, since a warm-up under changed rules would read the whole log. */
async function recentRanges({ topics, writes, nowMs }: Subject): Promise<PartitionReplay[]> {
  const share = Math.ceil(RECENT_WRITES / writes.partitions);
  return (await topics.log.bounds(writes)).map(({ start, stable: to }, partition) => {
    const from = Math.max(start, to - share);
    const range = { partition, warmUpFrom: from, from, to, isRough: true };
    return { ...range, liveOffset: to, uncommitted: 0, carriesOver: false, closingTimeMs: nowMs };
  });
}

async function replay(
  subject: Subject,
  partitions: PartitionReplay[],
): Promise<EditPreview['edited']> {
  const tally = emptyTally();
  const rows: TextRecord[] = [];
  for await (const page of replayLines({ subject, partitions, kinds: ['tuples'], tally })) {
    const lines =
      rows.length < SHOWN_TUPLES ? page.toString().split('\n', SHOWN_TUPLES - rows.length) : [];
    rows.push(...lines.filter(Boolean).map((line) => shortened(textRecordOf(line))));
  }
  return { tuples: tally.tuples, expired: tally.expired, rows };
}

/** What a monitor makes of its table's recent writes, as it is and as it would be. */
export async function tryMonitor(
  workspace: Workspace,
  monitor: string,
  changed: Topology,
): Promise<Pick<EditPreview, 'writes' | 'current' | 'edited'>> {
  const edited = (await subjectOf(workspace, { monitor, changed }))?.subject;
  if (!edited) return { writes: 0, current: null, edited: { tuples: 0, expired: 0, rows: [] } };
  const ranges = await recentRanges(edited);
  const isComparable = workspace.topology.monitors.has(monitor);
  const current = isComparable ? (await subjectOf(workspace, { monitor }))?.subject : undefined;
  return {
    writes: sum(ranges.map(({ from, to }) => to - from)),
    current: current ? await replay(current, ranges) : null,
    edited: await replay(edited, ranges),
  };
}
