import type { Observable } from 'rxjs';
import { LakeweirError, OutageError } from '../diagnostics/errors.js';
import type { Batch } from './record-cursor.js';

/** The record size of topics that Lakeweir creates. A tuple holds several writes. */
export const MAX_RECORD_BYTES = 8_000_000;

export interface TopicSpec {
  readonly name: string;
  readonly partitions: number;
  /** Infinity keeps records for ever. */
  readonly retentionMs: number;
  /** Lakeweir consumes the topic, so its records must carry the log's time, not a producer's. */
  readonly input: boolean;
}

export interface Topic {
  readonly name: string;
  readonly partitions: number;
  /** The most that a record's key, value and header may hold together. */
  readonly maxRecordBytes: number;
  readonly appendTimes: boolean;
}

export interface Bounds {
  /** The first offset that retention has left. */
  readonly start: number;
  /** Where the first open transaction starts, else `end`. */
  readonly stable: number;
  /** The offset that the next record gets. */
  readonly end: number;
}

/** Work with one task, and one state, for each partition. */
export interface Job {
  readonly name: string;
  readonly partitions: number;
  /** The topic it consumes, if any. */
  readonly input?: string;
}

export interface Saved {
  /** The next input offset; undefined before the first commit. */
  readonly offset: number | undefined;
  /** What the steps appended, since the last one that replaced it. */
  readonly state: Buffer;
}

export interface StateChange {
  readonly bytes: Buffer;
  /** Whether the bytes replace the state, or are appended to it. */
  readonly replaces: boolean;
}

/** Records for one partition, laid out as inside a Kafka record batch. Both logs store that. */
export interface Parcel {
  readonly topic: string;
  readonly partition: number;
  readonly count: number;
  readonly records: Buffer;
}

/** The next offset to read. */
export interface Position {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}

export interface Step {
  readonly parcels: readonly Parcel[];
  readonly state?: StateChange | undefined;
  readonly offset: number;
  /** For `progress` to show, from a job that reads several topics and has no single input. */
  readonly positions?: readonly Position[] | undefined;
  /** Another step follows, so a log on which that is costly need not let `progress` show this one. */
  readonly isInterim?: boolean;
}

export const positionsOf = (
  { input }: Job,
  partition: number,
  { offset, positions = [] }: Step,
): readonly Position[] => (input ? [{ topic: input, partition, offset }] : positions);

/** The task has a newer owner, or the log gave it up. Claim it again to go on. */
export class FencedError extends OutageError {}

/** The right to commit for one partition of a job. Calls must not overlap. */
export interface Task {
  /**
   * Stores outputs, state and the next offset together, or nothing.
   * After a rejection the outcome is unknown: claim the task again before going on.
   */
  commit(step: Step): Promise<void>;
  close(): void;
}

/** Reads one partition's committed records in order. Calls must not overlap. */
export interface Reader {
  /**
   * Resolves a batch without records when none come in time. Records that were lost to retention
   * come as one record with a `fault`. The signal cuts the wait short.
   */
  poll(waitMs: number, wake?: AbortSignal): Promise<Batch>;
  close(): void;
}

/** How a log on which each read is costly may do with fewer. */
export interface ReadPace {
  /** For how long records may gather, once the reader has caught up. */
  readonly gatherMs?: number;
  /** In a backlog, a batch may be larger than usual as long as it has no more records than this. */
  readonly backlogRecords?: number | undefined;
}

/** An append failed, and any of its records may be stored all the same. */
export class InDoubtError extends LakeweirError {}

/** Appends outside any transaction, so a process that dies holds up no reader. Calls must not overlap. */
export interface Appender {
  /**
   * Stores each record durably, once and in order, and retries through an outage for up to the
   * given time. Any rejection but an InDoubtError means that nothing was stored.
   */
  append(parcels: readonly Parcel[], patienceMs: number): Promise<void>;
  close(): void;
}

/** A partition that the group gave to this process. */
export interface Lease {
  readonly partition: number;
  /** Aborts when the partition moves to another process. */
  readonly revoked: AbortSignal;
  /** Resolves when the group has next been heard from, so that `revoked` is up to date. */
  confirm(): Promise<void>;
  /** Sets what `progress` shows, for a job that has an input and claims no task. */
  saveOffset(offset: number): Promise<void>;
}

/** Moves bytes. Any call may reject with an OutageError. */
export interface EventLog {
  /** Creates the topic if it is missing. One that exists keeps its partitions. */
  ensureTopic(spec: TopicSpec): Promise<Topic>;
  findTopic(name: string): Promise<Topic | undefined>;
  /** By partition. */
  bounds(topic: Topic): Promise<Bounds[]>;
  /** By partition, the first offset whose time is at or after the given one, else the end. */
  offsetsAt(topic: Topic, timeMs: number): Promise<number[]>;
  /** Appends all parcels durably, or none. The size says how long that may take. */
  publish(parcels: Iterable<Parcel>, sizeBytes?: number): Promise<void>;
  /**
   * Appends events that may come twice. It takes no transaction, so a process that dies holds up no
   * reader, and after a rejection any of them may be stored.
   */
  announce(parcels: readonly Parcel[]): Promise<void>;
  openAppender(): Appender;
  openReader(topic: string, partition: number, offset: number, pace?: ReadPace): Reader;
  /**
   * Shares a job's partitions among the processes that join, until the signal aborts.
   * Emits after each sharing, with the partitions that this process gained, if any.
   */
  join(job: Job, leave: AbortSignal): Observable<Lease[]>;
  /** Fences the task's earlier owner, then reads what it committed. */
  claim(job: Job, partition: number): Promise<{ task: Task; saved: Saved }>;
  /** Reads what a task committed, without disturbing its owner. */
  inspect(job: Job, partition: number): Promise<Saved>;
  /** By partition, the committed input offset. It may lag a commit, and never leads one. */
  progress(job: Job): Promise<(number | undefined)[]>;
  close(): Promise<void>;
}
