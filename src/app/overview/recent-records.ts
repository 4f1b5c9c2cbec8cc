/** Reading topics from their end, at a cost that doesn't grow with them. */
import { RecordPrinter } from '../../events/record-printer.js';
import type { Topics } from '../../events/topics.js';
import type { Topic } from '../../log/event-log.js';
import { type PartitionRange, readRange } from '../../log/read-topic.js';
import { savedCursor } from '../../relay/relay.js';
import { RESUBMISSIONS, Resubmitted } from '../dead-letters/resubmitted.js';
import { findMonitor } from '../monitor-feature.js';
import type { LoggedRecord, SearchReport, TextRecord } from '../reports.js';
import type { Workspace } from '../workspace.js';
import { hasLongValue, shortened, textRecordOf } from './text-record.js';

export interface Search {
  /** Words that must all be among a record's values, in any case. */
  readonly text: string;
  /** An offset, to go on from an earlier page. */
  readonly before?: number | undefined;
  readonly limit: number;
}

const TAIL_RECORDS = 15;
const FIRST_SPAN = 100;
const MAX_SPAN = 2000;
export const MAX_SEARCHED = 20_000;

/** Oldest first. `accept` may change a record's fields, or refuse it. */
async function recordsIn(
  topics: Topics,
  topic: Topic,
  range: PartitionRange,
  accept: (fields: TextRecord, offset: number) => TextRecord | undefined = (fields) => fields,
): Promise<LoggedRecord[]> {
  const { partition } = range;
  const printer = new RecordPrinter(topics);
  const found: LoggedRecord[] = [];
  for await (const records of readRange(topics.log, topic, range)) {
    while (records.next()) {
      const { offset, timeMs } = records;
      const line = await printer.printOne(records, partition);
      const fields = line && accept(textRecordOf(line), offset);
      if (!fields) continue;
      const place = { topic: topic.name, partition, offset, at: new Date(timeMs).toISOString() };
      found.push({ ...place, fields: shortened(fields), isCut: hasLongValue(fields) });
    }
  }
  return found;
}

/** A monitor's latest tuples and expired rows, newest first. */
export async function tailMonitor(workspace: Workspace, name: string): Promise<LoggedRecord[]> {
  findMonitor(workspace.topology, name);
  const topics = await workspace.topics();
  const tail = async (kind: string): Promise<LoggedRecord[]> => {
    const topic = await topics.find(`${kind}.${name}`);
    if (!topic) return [];
    // On Kafka every other offset may be a transaction's marker.
    const reads = (await topics.log.bounds(topic)).map(({ start, stable: end }, partition) =>
      recordsIn(topics, topic, { partition, start: Math.max(start, end - 2 * TAIL_RECORDS), end }),
    );
    return (await Promise.all(reads)).flat();
  };
  return (await Promise.all(['tuples', 'expired'].map(tail)))
    .flat()
    .sort((one, other) => Date.parse(other.at) - Date.parse(one.at) || other.offset - one.offset)
    .slice(0, TAIL_RECORDS);
}

/** Newest first, in a topic with one partition. */
async function search(
  topics: Topics,
  name: string,
  { text, before = Number.POSITIVE_INFINITY, limit }: Search,
  complete: (fields: TextRecord, offset: number) => TextRecord | undefined,
): Promise<SearchReport> {
  const topic = await topics.find(name);
  if (!topic) return { records: [], before: null };
  const words = text.toLowerCase().match(/\S+/g) ?? [];
  const accept = (given: TextRecord, offset: number): TextRecord | undefined => {
    const fields = complete(given, offset);
    const values = Object.values(fields ?? {})
      .join('\n')
      .toLowerCase();
    return words.every((word) => values.includes(word)) ? fields : undefined;
  };
  const bounds = (await topics.log.bounds(topic))[0]!;
  const records: LoggedRecord[] = [];
  let end = Math.min(before, bounds.stable);
  const floor = Math.max(bounds.start, end - MAX_SEARCHED);
  for (
    let span = FIRST_SPAN;
    end > floor && records.length <= limit;
    span = Math.min(span * 4, MAX_SPAN)
  ) {
    const start = Math.max(floor, end - span);
    records.push(
      ...(await recordsIn(topics, topic, { partition: 0, start, end }, accept)).reverse(),
    );
    end = start;
  }
  if (records.length > limit)
    return { records: records.slice(0, limit), before: records[limit - 1]!.offset };
  return { records, before: end > bounds.start ? end : null };
}

export const searchAudit = async (workspace: Workspace, query: Search): Promise<SearchReport> =>
  search(await workspace.topics(), 'audit', query, (fields) => fields);

/** Each letter gains a `status`. */
export async function searchDeadLetters(
  workspace: Workspace,
  query: Search & { readonly status: 'waiting' | 'resubmitted' | 'all' },
): Promise<SearchReport> {
  const topics = await workspace.topics();
  const resubmitted = Resubmitted.parse(await savedCursor(topics, RESUBMISSIONS));
  return search(topics, 'dead-letters', query, (fields, offset) => {
    const status = resubmitted.has(offset) ? 'resubmitted' : 'waiting';
    return query.status === 'all' || query.status === status ? { ...fields, status } : undefined;
  });
}
