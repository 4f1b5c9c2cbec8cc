import type { Bounds, Parcel } from '../event-log.js';
import { type Batch, lostBatch, type Segment } from '../record-cursor.js';
import type { LogFile } from './log-file.js';

const BATCH_BYTES = 2 ** 19;

/** The records of the embedded log. Each call runs inside the caller's transaction. */
export class Segments {
  readonly #file: LogFile;

  constructor(file: LogFile) {
    this.#file = file;
  }

  append(parcels: Iterable<Parcel>, nowMs: number): void {
    // A partition's time never runs backwards, even if the machine's does.
    const advance = this.#file.sql<{ end: number; timeMs: number }>(
      `UPDATE partitions SET end = end + ?, time_ms = max(time_ms, ?)
       WHERE topic = ? AND partition = ? RETURNING end, time_ms AS timeMs`,
    );
    const insert = this.#file.sql('INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)');
    for (const { topic, partition, count, records } of parcels) {
      const { end, timeMs } = advance.get(count, nowMs, topic, partition)!;
      insert.run(topic, partition, end - count, end, timeMs, records);
    }
  }

  bounds(topic: string): Bounds[] {
    return this.#file
      .sql<Bounds>(
        'SELECT start, end AS stable, end FROM partitions WHERE topic = ? ORDER BY partition',
      )
      .all(topic);
  }

  offsetsAt(topic: string, timeMs: number): number[] {
    return this.#file
      .sql<number>(
        `SELECT coalesce((SELECT start FROM segments s WHERE s.topic = p.topic AND s.partition = p.partition
                          AND s.time_ms >= ? ORDER BY s.end LIMIT 1), end)
         FROM partitions p WHERE topic = ? ORDER BY partition`,
      )
      .pluck()
      .all(timeMs, topic);
  }

  read(topic: string, partition: number, offset: number): Batch {
    const { start, end } = this.bounds(topic)[partition]!;
    if (offset < start) return lostBatch(offset, start);
    const stored = this.#file.sql<{ start: number; end: number; timeMs: number; records: Buffer }>(
      `SELECT start, end, time_ms AS timeMs, records FROM segments
       WHERE topic = ? AND partition = ? AND end > ? ORDER BY end`,
    );
    const segments: Segment[] = [];
    let nextOffset = offset;
    let size = 0;
    for (const { start, end, timeMs, records } of stored.iterate(topic, partition, offset)) {
      segments.push({ records, baseOffset: start, timeMs, appendTime: true });
      nextOffset = end;
      size += records.length;
      if (size >= BATCH_BYTES) break;
    }
    return { segments, offset, nextOffset, caughtUp: nextOffset >= end };
  }

  /**
   * Removes what is past its retention, except input that any job has yet to read, and output that
   * one of the running jobs has yet to read. So a consumer that has gone holds up no output.
   */
  trim(nowMs: number, runningJobs: readonly string[]): void {
    const topics = this.#file.sql<{ name: string; retentionMs: number; input: number }>(
      'SELECT name, retention_ms AS retentionMs, input FROM topics',
    );
    const firstUnread = this.#file
      .sql<number | null>(
        `SELECT min(next_offset) FROM positions WHERE topic = ? AND partition = ?
         AND (? OR job IN (SELECT value FROM json_each(?)))`,
      )
      .pluck();
    const remove = this.#file.sql<number>(
      'DELETE FROM segments WHERE topic = ? AND partition = ? AND end <= ? RETURNING end',
    );
    const moveStart = this.#file.sql(
      'UPDATE partitions SET start = ? WHERE topic = ? AND partition = ?',
    );
    const jobs = JSON.stringify(runningJobs);
    for (const { name, retentionMs, input } of topics.all()) {
      for (const [partition, firstYoung] of this.offsetsAt(name, nowMs - retentionMs).entries()) {
        const unread = firstUnread.get(name, partition, input, jobs) ?? (input ? 0 : firstYoung);
        const ends = remove.pluck().all(name, partition, Math.min(firstYoung, unread));
        const start = ends.reduce((last, end) => Math.max(last, end), 0);
        if (start > 0) moveStart.run(start, name, partition);
      }
    }
  }
}
