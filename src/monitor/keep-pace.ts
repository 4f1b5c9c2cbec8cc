import type { Job, Topic } from '../log/event-log.js';
import type { JobSettings } from '../log/run-job.js';

const POLL_MS = 20;
const WARN_AFTER_MS = 30_000;

export interface Pace {
  readonly partition: number;
  /** The log's time of the last record that the partition has applied. */
  readonly timeMs: number;
  readonly maxLeadOffsets: number;
}

/**
 * Resolves once no other partition is far behind a time. What a partition forwards ahead of the
 * others waits in its home's memory for partners that they still hold. The partition with the
 * earliest time never waits, as long as each commits before it calls this.
 */
export async function keepPace(
  { log, clock, logger }: JobSettings,
  job: Job,
  writes: Topic,
  { partition, timeMs, maxLeadOffsets }: Pace,
  stop: AbortSignal,
): Promise<void> {
  const offsets = await log.offsetsAt(writes, timeMs);
  for (let warnAtMs = clock.now() + WARN_AFTER_MS; !stop.aborted;) {
    const progress = await log.progress(job);
    const slow = offsets.findIndex(
      (offset, other) => other !== partition && offset - (progress[other] ?? 0) > maxLeadOffsets,
    );
    if (slow < 0) return;
    if (clock.now() >= warnAtMs) {
      warnAtMs = clock.now() + WARN_AFTER_MS;
      logger.warn(
        { topic: writes.name, partition },
        `Waiting for partition ${slow} to catch up, since it may hold writes for the same keys.`,
      );
    }
    await clock.sleep(POLL_MS, stop);
  }
}
