import { asBuffer, type SqliteFile } from '../../sqlite/sqlite-file.js';
import type { Bounds, Parcel } from '../event-log.js';
import { type Batch, lostBatch, type Segment } from '../record-cursor.js';

const BATCH_BYTES = 2 ** 19;

interface StoredSegment {
  readonly start: number;
  readonly end: number;
  readonly timeMs: number;
  readonly records: Uint8Array;
}

/** The records of the embedded log. Each call runs inside the caller's transaction. */
export class Segments {
  readonly #file: SqliteFile;

  constructor(file: SqliteFile) {
    this.#file = file;
  }

  append(parcels: Iterable<Parcel>, nowMs: number): void {
    // A partition's time never runs backwards, even if the machine's does.
    const advance = `UPDATE partitions SET end = end + ?, time_ms = max(time_ms, ?)
      WHERE topic = ? AND partition = ? RETURNING end, time_ms AS timeMs`;
    const insert = 'INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)';
    for (const { topic, partition, count, records } of parcels) {
      const { end, timeMs } = this.#file.rows<StoredSegment>(
        advance,
        count,
        nowMs,
        topic,
        partition,
      )[0]!;
      this.#file.run(insert, topic, partition, end - count, end, timeMs, records);
    }
  }

  bounds(topic: string): Bounds[] {
    const select = 'SELECT start, end FROM partitions WHERE topic = ? ORDER BY partition';
    return this.#file
      .rows<Bounds>(select, topic)
      .map(({ start, end }) => ({ start, stable: end, end }));
  }

  offsetsAt(topic: string, timeMs: number): number[] {
    const select = `SELECT coalesce((
        SELECT start FROM segments s WHERE s.topic = p.topic AND s.partition = p.partition
        AND s.time_ms >= ? ORDER BY s.end LIMIT 1), end)
      FROM partitions p WHERE topic = ? ORDER BY partition`;
    return this.#file.column(select, timeMs, topic);
  }

  read(topic: string, partition: number, offset: number): Batch {
    const { start, end } = this.bounds(topic)[partition]!;
    if (offset < start) return lostBatch(offset, start);
    const select = `SELECT start, end, time_ms AS timeMs, records FROM segments
      WHERE topic = ? AND partition = ? AND end > ? ORDER BY end`;
    const stored = this.#file.eachRow<StoredSegment>(select, topic, partition, offset);
    const segments: Segment[] = [];
    let nextOffset = offset;
    let size = 0;
    for (const { start, end, timeMs, records } of stored) {
      segments.push({ records: asBuffer(records), baseOffset: start, timeMs, appendTime: true });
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
    const file = this.#file;
    const topics = file.rows<{ name: string; retentionMs: number; input: number }>(
      'SELECT name, retention_ms AS retentionMs, input FROM topics',
    );
    const firstUnread = `SELECT min(next_offset) FROM positions WHERE topic = ? AND partition = ?
      AND (? OR job IN (SELECT value FROM json_each(?)))`;
    const remove =
      'DELETE FROM segments WHERE topic = ? AND partition = ? AND end <= ? RETURNING end';
    const moveStart = 'UPDATE partitions SET start = ? WHERE topic = ? AND partition = ?';
    const jobs = JSON.stringify(runningJobs);
    for (const { name, retentionMs, input } of topics) {
      for (const [partition, firstYoung] of this.offsetsAt(name, nowMs - retentionMs).entries()) {
        const [first] = file.column<number | null>(firstUnread, name, partition, input, jobs);
        const unread = first ?? (input ? 0 : firstYoung);
        const ends = file.column<number>(remove, name, partition, Math.min(firstYoung, unread));
        const start = ends.reduce((last, end) => Math.max(last, end), 0);
        if (start > 0) file.run(moveStart, start, name, partition);
      }
    }
  }
}
