import type { EventLog, Topic } from './event-log.js';
import { RecordCursor } from './record-cursor.js';

const POLL_MS = 250;

export interface PartitionRange {
  readonly partition: number;
  readonly start: number;
  /** Exclusive. Infinity follows the partition until the signal aborts. */
  readonly end: number;
  /** From here on the range may lie in an open transaction, which is waited for only briefly. */
  readonly stable?: number;
}

/** All that each partition holds now. */
export const wholeTopic = async (log: EventLog, topic: Topic): Promise<PartitionRange[]> =>
  (await log.bounds(topic)).map((bounds, partition) => ({ partition, ...bounds }));

/** A range's committed records, a batch at a time. It reads on only when asked. */
export async function* readRange(
  log: EventLog,
  topic: Topic,
  { partition, start, end, stable = end }: PartitionRange,
  signal?: AbortSignal,
): AsyncGenerator<RecordCursor> {
  if (start >= end) return;
  const reader = log.openReader(topic.name, partition, start);
  try {
    for (let offset = start; offset < end && !signal?.aborted; ) {
      const batch = await reader.poll(POLL_MS);
      if (batch.segments.length > 0) yield new RecordCursor(batch, Math.min(end, batch.nextOffset));
      if (batch.nextOffset === offset && batch.caughtUp && offset >= stable) return;
      offset = batch.nextOffset;
    }
  } finally {
    reader.close();
  }
}
