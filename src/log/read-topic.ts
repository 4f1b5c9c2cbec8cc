import { LakeweirError } from '../diagnostics/errors.js';
import type { EventLog, Topic } from './event-log.js';
import { type Batch, RecordCursor } from './record-cursor.js';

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

/** The last batch may reach past the range's end. */
async function* readBatches(
  log: EventLog,
  topic: Topic,
  { partition, start, end, stable = end }: PartitionRange,
  signal?: AbortSignal,
): AsyncGenerator<Batch> {
  if (start >= end) return;
  const reader = log.openReader(topic.name, partition, start);
  try {
    for (let offset = start; offset < end && !signal?.aborted;) {
      const batch = await reader.poll(POLL_MS);
      if (batch.segments.length > 0) yield batch;
      if (batch.nextOffset === offset && batch.caughtUp && offset >= stable) return;
      offset = batch.nextOffset;
    }
  } finally {
    reader.close();
  }
}

/** A range's committed records, a batch at a time. It reads on only when asked. */
export async function* readRange(
  log: EventLog,
  topic: Topic,
  range: PartitionRange,
  signal?: AbortSignal,
): AsyncGenerator<RecordCursor> {
  for await (const batch of readBatches(log, topic, range, signal))
    yield new RecordCursor(batch, Math.min(range.end, batch.nextOffset));
}

/** A range's batches, of which the last may reach past its end. Rejects if retention overtakes it. */
export async function* readUnbroken(
  log: EventLog,
  topic: Topic,
  range: PartitionRange,
): AsyncGenerator<Batch> {
  for await (const batch of readBatches(log, topic, range)) {
    const start = batch.segments[0]!.fault ? (await log.bounds(topic))[range.partition]!.start : 0;
    if (start > batch.offset) {
      throw new LakeweirError(
        `Retention removed offsets ${batch.offset} to ${start - 1} of ${topic.name} partition ${range.partition} ` +
          'while they were being read. Try again with a later --from.',
      );
    }
    yield batch;
  }
}
