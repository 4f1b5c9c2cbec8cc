import type { EventLog, Parcel, Topic } from '../log/event-log.js';
import { Outbox, spanOf } from '../log/outbox.js';
import { RecordCursor } from '../log/record-cursor.js';
import { Turns } from '../time/turns.js';

const byLog = new WeakMap<EventLog, SharedCommits>();

/**
 * A commit takes about as long for one write as for a thousand. So those that come while one is
 * under way share the next, and none waits for a timer.
 */
export class SharedCommits {
  readonly #log: EventLog;
  readonly #outbox = new Outbox();
  readonly #turns = new Turns();
  #next: Promise<void> | undefined;

  private constructor(log: EventLog) {
    this.#log = log;
  }

  static of(log: EventLog): SharedCommits {
    if (!byLog.has(log)) byLog.set(log, new SharedCommits(log));
    return byLog.get(log)!;
  }

  /** As the log's `publish`, for records that have no header. */
  publish(topic: Topic, parcels: Iterable<Parcel>): Promise<void> {
    // Kafka takes one parcel for each partition at a time, so the records must share parcels too.
    for (const { partition, count, records } of parcels) {
      const lane = this.#outbox.lane(topic, partition);
      const segments = [{ records, baseOffset: 0, timeMs: 0, appendTime: true }];
      const record = new RecordCursor({ segments, offset: 0, nextOffset: count, caughtUp: true });
      while (record.next()) {
        const key = record.key();
        lane.add(key && spanOf(key), spanOf(record.value()!));
      }
    }
    this.#next ??= this.#turns.take(() => {
      this.#next = undefined;
      return this.#log.publish(this.#outbox.take());
    });
    return this.#next;
  }
}
