import { LakeweirError } from '../../diagnostics/errors.js';
import type { SqliteFile } from '../../sqlite/sqlite-file.js';
import type { Saved } from '../event-log.js';

export interface PlacedSegment {
  readonly start: number;
  /** Covers the offsets that hold no record after it, such as Kafka's transaction markers. */
  readonly end: number;
  readonly timeMs: number;
  readonly records: Buffer;
}

/** Puts what another log held into the embedded one. It is valid inside one transaction. */
export class Transplant {
  readonly #file: SqliteFile;

  constructor(file: SqliteFile) {
    this.#file = file;
  }

  /** The topic must hold nothing yet. It is kept for ever, until a worker gives it its retention. */
  topic(
    name: string,
    isInput: boolean,
    partitions: readonly { start: number; end: number }[],
  ): void {
    const file = this.#file;
    if (file.rows('SELECT 1 FROM partitions WHERE topic = ? AND end > 0', name).length > 0) {
      throw new LakeweirError(
        `${name} already has records, so the recording's can't keep their offsets. ` +
          'Nothing was loaded. Load it into an empty folder, with --data.',
      );
    }
    file.run('DELETE FROM partitions WHERE topic = ?', name);
    file.run(
      'REPLACE INTO topics VALUES (?, ?, ?, ?)',
      name,
      partitions.length,
      Number.POSITIVE_INFINITY,
      Number(isInput),
    );
    for (const [partition, { start, end }] of partitions.entries())
      file.run('INSERT INTO partitions VALUES (?, ?, ?, ?, 0)', name, partition, start, end);
  }

  /** A partition's segments must come in order, and reach its end. */
  segments(topic: string, partition: number, segments: readonly PlacedSegment[]): void {
    for (const { start, end, timeMs, records } of segments)
      this.#file.run(
        'INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)',
        topic,
        partition,
        start,
        end,
        timeMs,
        records,
      );
    this.#file.run(
      'UPDATE partitions SET time_ms = max(time_ms, ?) WHERE topic = ? AND partition = ?',
      segments.at(-1)?.timeMs ?? 0,
      topic,
      partition,
    );
  }

  /** Replaces what a task has committed, and fences its owner. Its state is added by `statePage`. */
  task(job: string, partition: number, offset: Saved['offset'], input: string | undefined): void {
    const file = this.#file;
    file.run(
      `INSERT INTO tasks VALUES (?, ?, 0, ?)
         ON CONFLICT DO UPDATE SET epoch = epoch + 1, next_offset = excluded.next_offset`,
      job,
      partition,
      offset ?? null,
    );
    file.run('DELETE FROM state_pages WHERE job = ? AND partition = ?', job, partition);
    if (input)
      file.run('REPLACE INTO positions VALUES (?, ?, ?, ?)', input, partition, job, offset ?? null);
  }

  statePage(job: string, partition: number, page: Buffer): void {
    this.#file.run('INSERT INTO state_pages VALUES (NULL, ?, ?, ?)', job, partition, page);
  }
}
