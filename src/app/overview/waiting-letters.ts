import { readRange } from '../../log/read-topic.js';
import { savedCursor } from '../../relay/relay.js';
import { RESUBMISSIONS, Resubmitted } from '../dead-letters/resubmitted.js';
import type { Workspace } from '../workspace.js';

/** The offsets of the letters that waited at the last count, as ranges, and how far that read. */
interface Backlog {
  runs: { start: number; end: number }[];
  readTo: number;
}

const backlogs = new WeakMap<Workspace, Backlog>();

/** Reads each letter once, since on Kafka an offset may also be a marker. Calls must not overlap. */
export async function countWaitingLetters(workspace: Workspace): Promise<number> {
  const topics = await workspace.topics();
  const topic = await topics.find('dead-letters');
  if (!topic) return 0;
  const backlog = backlogs.get(workspace) ?? { runs: [], readTo: 0 };
  backlogs.set(workspace, backlog);
  const { start, stable } = (await topics.log.bounds(topic))[0]!;
  const range = { partition: 0, start: Math.max(start, backlog.readTo), end: stable };
  for await (const records of readRange(topics.log, topic, range)) {
    while (records.next()) {
      if (records.fault) continue;
      const last = backlog.runs.at(-1);
      backlog.readTo = records.offset + 1;
      if (last?.end === records.offset) last.end++;
      else backlog.runs.push({ start: records.offset, end: backlog.readTo });
    }
  }
  backlog.readTo = stable;
  backlog.runs = backlog.runs.filter(({ end }) => end > start);
  if (backlog.runs.length === 0) return 0;
  const resubmitted = Resubmitted.parse(await savedCursor(topics, RESUBMISSIONS));
  let waiting = 0;
  for (const run of backlog.runs) {
    for (let offset = Math.max(run.start, start); offset < run.end; offset++)
      if (!resubmitted.has(offset)) waiting++;
  }
  return waiting;
}
