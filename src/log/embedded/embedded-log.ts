import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Observable } from 'rxjs';
import { LakeweirError } from '../../diagnostics/errors.js';
import { type SqliteFile, sqliteFault } from '../../sqlite/sqlite-file.js';
import type { Clock } from '../../time/clock.js';
import type { Parcel } from '../event-log.js';
import {
  type Appender,
  type Bounds,
  type EventLog,
  FencedError,
  InDoubtError,
  type Job,
  type Lease,
  MAX_RECORD_BYTES,
  type Position,
  positionsOf,
  type Reader,
  type Saved,
  type Step,
  type Task,
  type Topic,
  type TopicSpec,
} from '../event-log.js';
import { tryLock } from '../process-lock.js';
import { type Batch, emptyBatch } from '../record-cursor.js';
import { AppendWatch } from './append-watch.js';
import { LogFile } from './log-file.js';
import { Segments } from './segments.js';
import { Transplant } from './transplant.js';

const TRIM_INTERVAL_MS = 60_000;
const STATE_PAGE_BYTES = 4 * 2 ** 20;

/** The event log in one SQLite file. */
export class EmbeddedLog implements EventLog {
  readonly #folder: string;
  readonly #file: LogFile;
  readonly #sql: SqliteFile;
  readonly #segments: Segments;
  readonly #clock: Clock;
  readonly #watch: AppendWatch;
  /** Only a worker knows which jobs still read, so only a process that has joined one trims. */
  readonly #joinedJobs = new Set<string>();
  #ownAppends = 0;
  #trimmedMs = Number.NEGATIVE_INFINITY;

  private constructor(folder: string, file: LogFile, clock: Clock) {
    this.#folder = folder;
    this.#file = file;
    this.#sql = file.sql;
    this.#segments = new Segments(file.sql);
    this.#clock = clock;
    this.#watch = new AppendWatch(folder, clock, () => this.#version());
  }

  static async open(folder: string, clock: Clock): Promise<EmbeddedLog> {
    return new EmbeddedLog(folder, await LogFile.open(folder, clock), clock);
  }

  async ensureTopic({ name, partitions, retentionMs, input }: TopicSpec): Promise<Topic> {
    const current = 'SELECT 1 FROM topics WHERE name = ? AND retention_ms = ?';
    if ((await this.#file.read(() => this.#sql.rows(current, name, retentionMs))).length === 0) {
      const save = `INSERT INTO topics VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET retention_ms = excluded.retention_ms RETURNING partitions`;
      await this.#file.write(() => {
        const [kept] = this.#sql.column<number>(save, name, partitions, retentionMs, Number(input));
        for (let partition = 0; partition < kept!; partition++) {
          this.#sql.run('INSERT OR IGNORE INTO partitions VALUES (?, ?, 0, 0, 0)', name, partition);
        }
      });
    }
    return (await this.findTopic(name))!;
  }

  async findTopic(name: string): Promise<Topic | undefined> {
    const { length: partitions } = await this.#file.read(() => this.#segments.bounds(name));
    if (partitions === 0) return undefined;
    return { name, partitions, maxRecordBytes: MAX_RECORD_BYTES, appendTimes: true };
  }

  bounds(topic: Topic): Promise<Bounds[]> {
    return this.#file.read(() => this.#segments.bounds(topic.name));
  }

  offsetsAt(topic: Topic, timeMs: number): Promise<number[]> {
    return this.#file.read(() => this.#segments.offsetsAt(topic.name, timeMs));
  }

  publish(parcels: Iterable<Parcel>): Promise<void> {
    return this.#file.write(() => this.#append(parcels));
  }

  announce(parcels: readonly Parcel[]): Promise<void> {
    return this.publish(parcels);
  }

  openAppender(): Appender {
    const append = (parcels: readonly Parcel[]): Promise<void> =>
      this.publish(parcels).catch((error: Error) => {
        // A commit whose sync failed may still be on the disk.
        const isInDoubt = sqliteFault(error.cause) === 'io';
        throw isInDoubt ? new InDoubtError(error.message, { cause: error }) : error;
      });
    return { append, close: () => {} };
  }

  /** Takes in another log's records with their offsets and times: all that the work adds, or nothing. */
  transplant<Result>(work: (into: Transplant) => Result): Promise<Result> {
    return this.#file.write(() => {
      this.#ownAppends++;
      return work(new Transplant(this.#sql));
    });
  }

  openReader(topic: string, partition: number, start: number): Reader {
    let offset = start;
    let emptyAtVersion: number | undefined;
    const poll = async (waitMs: number, wake?: AbortSignal): Promise<Batch> => {
      // SQLite answers at once, so a backlog would otherwise starve timers and signals.
      await nextTurn();
      const startMs = this.#clock.now();
      for (;;) {
        const version = await this.#version();
        if (version !== emptyAtVersion) {
          const batch = await this.#file.read(() => this.#segments.read(topic, partition, offset));
          offset = batch.nextOffset;
          if (batch.segments.length > 0) return batch;
          emptyAtVersion = version;
        }
        const leftMs = waitMs - Math.abs(this.#clock.now() - startMs);
        if (!(await this.#watch.changeFrom(version, leftMs, wake))) return emptyBatch(offset, true);
      }
    };
    return { poll, close: () => {} };
  }

  join(job: Job, leave: AbortSignal): Observable<Lease[]> {
    return new Observable((subscriber) => {
      const release = tryLock(join(this.#folder, 'locks'), job.name);
      if (!release) {
        throw new LakeweirError(
          `Another worker is already running ${job.name} on ${this.#folder}. Stop it first, or use Kafka to run several.`,
        );
      }
      subscriber.add(release);
      this.#joinedJobs.add(job.name);
      const confirm = async (): Promise<void> => {};
      subscriber.next(
        Array.from({ length: job.partitions }, (_, partition) => ({
          partition,
          revoked: leave,
          confirm,
          saveOffset: (offset) =>
            this.#file.write(() =>
              this.#savePosition(job, { topic: job.input!, partition, offset }),
            ),
        })),
      );
      leave.addEventListener('abort', () => subscriber.complete());
      if (leave.aborted) subscriber.complete();
    });
  }

  claim(job: Job, partition: number): Promise<{ task: Task; saved: Saved }> {
    return this.#file.write(() => {
      const fence = `INSERT INTO tasks VALUES (?, ?, 0, NULL)
        ON CONFLICT DO UPDATE SET epoch = epoch + 1 RETURNING epoch`;
      const epoch = this.#sql.column<number>(fence, job.name, partition)[0]!;
      const commit = (step: Step): Promise<void> =>
        this.#file.write(() => this.#commit(job, partition, epoch, step));
      return { task: { commit, close: () => {} }, saved: this.#saved(job, partition) };
    });
  }

  inspect(job: Job, partition: number): Promise<Saved> {
    return this.#file.read(() => this.#saved(job, partition));
  }

  progress(job: Job): Promise<(number | undefined)[]> {
    const select =
      'SELECT next_offset FROM positions WHERE topic = ? AND partition = ? AND job = ?';
    return this.#file.read(() =>
      Array.from(
        { length: job.partitions },
        (_, partition) => this.#sql.column<number>(select, job.input ?? '', partition, job.name)[0],
      ),
    );
  }

  async close(): Promise<void> {
    this.#file.close();
    this.#watch.close();
  }

  #append(parcels: Iterable<Parcel>): void {
    this.#segments.append(parcels, this.#clock.now());
    this.#ownAppends++;
    this.#watch.stir();
  }

  #commit(job: Job, partition: number, epoch: number, step: Step): void {
    const { parcels, state, offset } = step;
    const changes = this.#sql.run(
      'UPDATE tasks SET next_offset = ? WHERE job = ? AND partition = ? AND epoch = ?',
      offset,
      job.name,
      partition,
      epoch,
    );
    if (changes === 0) throw new FencedError(`Another process has taken over ${job.name}.`);
    this.#append(parcels);
    for (const read of positionsOf(job, partition, step)) this.#savePosition(job, read);
    if (state?.replaces) {
      this.#sql.run('DELETE FROM state_pages WHERE job = ? AND partition = ?', job.name, partition);
    }
    for (let at = 0; state && at < state.bytes.length; at += STATE_PAGE_BYTES) {
      const page = state.bytes.subarray(at, at + STATE_PAGE_BYTES);
      this.#sql.run('INSERT INTO state_pages VALUES (NULL, ?, ?, ?)', job.name, partition, page);
    }
    if (this.#joinedJobs.size > 0 && this.#clock.now() - this.#trimmedMs >= TRIM_INTERVAL_MS) {
      this.#trimmedMs = this.#clock.now();
      this.#segments.trim(this.#trimmedMs, [...this.#joinedJobs]);
    }
  }

  #savePosition(job: Job, { topic, partition, offset }: Position): void {
    this.#sql.run('REPLACE INTO positions VALUES (?, ?, ?, ?)', topic, partition, job.name, offset);
  }

  #offset(job: Job, partition: number): number | undefined {
    const select = 'SELECT next_offset FROM tasks WHERE job = ? AND partition = ?';
    return this.#sql.column<number | null>(select, job.name, partition)[0] ?? undefined;
  }

  #saved(job: Job, partition: number): Saved {
    const select = 'SELECT bytes FROM state_pages WHERE job = ? AND partition = ? ORDER BY id';
    const pages = this.#sql.column<Uint8Array>(select, job.name, partition);
    return { offset: this.#offset(job, partition), state: Buffer.concat(pages) };
  }

  /** Rises whenever any process has written. SQLite's own counter leaves out this connection. */
  #version(): Promise<number> {
    return this.#file.read(
      () => this.#sql.column<number>('PRAGMA data_version')[0]! + this.#ownAppends,
    );
  }
}
