import type { EventLog, Topic } from './event-log.js';
import { type PartitionRange, readRange } from './read-topic.js';
import type { RecordCursor } from './record-cursor.js';

/** The records on either side of where a condition stops holding. */
export interface Boundary<Found> {
  readonly before?: Found;
  readonly after?: Found;
}

/** What the range's first committed record is read as. */
export async function peek<Found>(
  log: EventLog,
  topic: Topic,
  range: PartitionRange,
  read: (record: RecordCursor) => Found | Promise<Found>,
): Promise<Found | undefined> {
  for await (const records of readRange(log, topic, range)) {
    while (records.next()) if (!records.fault) return read(records);
  }
  return undefined;
}

/** A binary search of a partition whose records are in order, so that `isBefore` holds up to a point. */
export async function searchPartition<Found extends { readonly position: number }>(
  log: EventLog,
  topic: Topic,
  range: PartitionRange,
  read: (record: RecordCursor) => Found | Promise<Found>,
  isBefore: (found: Found) => boolean,
): Promise<Boundary<Found>> {
  const boundary: { before?: Found; after?: Found } = {};
  let low = range.start;
  let high = range.stable ?? range.end;
  // Most searches are for the last record, which a transaction's marker may follow.
  for (let at = Math.max(low, high - 2); low < high; at = Math.floor((low + high) / 2)) {
    const probe = { partition: range.partition, start: at, end: high };
    const found = await peek(log, topic, probe, read);
    if (found && isBefore(found)) {
      boundary.before = found;
      low = found.position + 1;
    } else {
      boundary.after = found ?? boundary.after;
      high = at;
    }
  }
  return boundary;
}
