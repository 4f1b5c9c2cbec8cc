import { concatMap, concatWith, defer, EMPTY, filter, type Observable, of, repeat } from 'rxjs';
import { giveBack } from '../bytes/buffer-pool.js';
import type { Clock } from '../time/clock.js';
import type { Position, Reader, StateChange, Task } from './event-log.js';
import type { Outbox } from './outbox.js';
import type { Batch } from './record-cursor.js';

/** What a job does with one partition. Its calls never overlap. */
export interface Processor {
  /** Committed together with the offset after the last applied batch. Its parcels' buffers are then used again. */
  readonly outbox: Outbox;
  /** For how long only a record could give it work. Its reader must then heed a poll's signal. */
  readonly restMs?: number;
  /** How many records it takes at a time in a backlog, if that is more than a usual batch has. */
  readonly backlogRecords?: number;
  /** Also gets batches without records, several times a second unless it rests. A rejection drops the task. */
  apply(batch: Batch): Promise<void>;
  /** Other tasks go by its progress, so each commit must show that. */
  readonly isFollowed?: boolean;
  /** Asks for a commit, and then for `pause` to be awaited before the next poll. */
  readonly mustPause?: boolean;
  pause?(stop: AbortSignal): Promise<void>;
  /** What changed since the last call. */
  takeState?(): StateChange | undefined;
  /** How far it has read, if its job has no single input. */
  positions?(): Position[];
}

export interface TaskRun {
  readonly task: Task;
  readonly reader: Reader;
  readonly processor: Processor;
  readonly offset: number;
  readonly commitIntervalMs: number;
  readonly clock: Clock;
  /** Commits what has been applied, then completes. */
  readonly stop: AbortSignal;
}

const IDLE_POLL_MS = 200;
/** Waking is most of what an idle worker costs, so a task that has been quiet this often rests. */
const QUIET_POLLS_BEFORE_REST = 10;
const MAX_REST_MS = 5000;
const MAX_STEP_BYTES = 16 * 2 ** 20;
/** Showing progress is two of a Kafka transaction's five requests, so commits that follow closely share it. */
const BACKLOG_PROGRESS_MS = 500;
const CAUGHT_UP_PROGRESS_MS = 100;

/** With no backlog a commit comes sooner than the interval, but not so often that brokers suffer. */
export const caughtUpCommitMs = (commitIntervalMs: number): number =>
  Math.min(commitIntervalMs, 20);

/** Lets one commit run while the next step is built, and no more than one. */
class OverlappedCommits {
  readonly #run: TaskRun;
  #inFlight: Promise<void> = Promise.resolve();
  #failed = false;
  #isCommitting = false;
  #lastStartMs = Number.NEGATIVE_INFINITY;
  #lastShownMs = Number.NEGATIVE_INFINITY;
  /** As progress shows it. Unset at first, so that even an idle task shows its own. */
  #committedOffset: number | undefined;
  #offset: number;
  #caughtUp = true;
  /** After a poll that waited in vain, the time for a commit has come whatever the clock says. */
  #quietPolls = 0;
  #stepHasBatches = false;
  #isPutOff = false;

  constructor(run: TaskRun) {
    this.#run = run;
    this.#offset = run.offset;
  }

  /** How long a poll may wait before a commit is due. */
  get patienceMs(): number {
    if (this.#failed) return 0;
    const { processor, commitIntervalMs, clock } = this.#run;
    const waitingBytes = processor.outbox.sizeBytes;
    if (waitingBytes === 0 && this.#offset === this.#committedOffset) return this.#idleMs;
    if (waitingBytes >= MAX_STEP_BYTES || this.#quietPolls > 0) return 0;
    // Progress that was put off waits for more records to go with.
    if (waitingBytes === 0 && this.#isPutOff && !this.#stepHasBatches) return CAUGHT_UP_PROGRESS_MS;
    const intervalMs = this.#caughtUp ? caughtUpCommitMs(commitIntervalMs) : commitIntervalMs;
    const remainingMs = intervalMs - Math.abs(clock.now() - this.#lastStartMs);
    return Math.max(0, Math.min(remainingMs, IDLE_POLL_MS));
  }

  get #idleMs(): number {
    // A commit that fails must be noticed soon.
    if (this.#isCommitting || this.#quietPolls < QUIET_POLLS_BEFORE_REST) return IDLE_POLL_MS;
    return Math.max(IDLE_POLL_MS, Math.min(this.#run.processor.restMs ?? 0, MAX_REST_MS));
  }

  /** Only while records keep coming, since it would otherwise take a commit of its own. */
  get #canPutOffProgress(): boolean {
    if (this.#run.processor.isFollowed || (this.#caughtUp && !this.#stepHasBatches)) return false;
    const gapMs = this.#caughtUp ? CAUGHT_UP_PROGRESS_MS : BACKLOG_PROGRESS_MS;
    return Math.abs(this.#lastStartMs - this.#lastShownMs) < gapMs;
  }

  applied(batch: Batch): void {
    const isQuiet = batch.caughtUp && batch.nextOffset === this.#offset;
    this.#quietPolls = isQuiet ? this.#quietPolls + 1 : 0;
    this.#stepHasBatches ||= !isQuiet;
    this.#offset = batch.nextOffset;
    this.#caughtUp = batch.caughtUp;
  }

  /** Resolves once the commit before has ended and this one has begun. */
  async start(isLast = false): Promise<void> {
    await this.#inFlight;
    const { task, processor, clock } = this.#run;
    const parcels = processor.outbox.take();
    if (parcels.length === 0 && this.#offset === this.#committedOffset) return;
    this.#lastStartMs = clock.now();
    const isInterim = !isLast && this.#canPutOffProgress;
    this.#stepHasBatches = false;
    this.#isPutOff = isInterim;
    if (isInterim) {
      this.#quietPolls = 0;
    } else {
      this.#lastShownMs = this.#lastStartMs;
      this.#committedOffset = this.#offset;
    }
    const state = processor.takeState?.();
    this.#inFlight = task.commit({
      parcels,
      state,
      offset: this.#offset,
      positions: processor.positions?.(),
      isInterim,
    });
    this.#isCommitting = true;
    this.#inFlight.then(
      () => {
        this.#isCommitting = false;
        for (const { records } of parcels) giveBack(records);
        if (state) giveBack(state.bytes);
      },
      () => {
        this.#failed = true;
      },
    );
  }

  async finish(): Promise<void> {
    await this.start(true);
    await this.#inFlight;
  }
}

/** Polls, applies and commits. It polls again only when there is room, so two steps are the most in memory. */
export function runTask(run: TaskRun): Observable<void> {
  const commits = new OverlappedCommits(run);
  const pause = (): Promise<void> => commits.finish().then(() => run.processor.pause?.(run.stop));
  return defer(() => run.reader.poll(commits.patienceMs, run.stop)).pipe(
    concatMap((batch) => run.processor.apply(batch).then(() => commits.applied(batch))),
    filter(() => commits.patienceMs === 0 || run.processor.mustPause === true),
    concatMap(() => (run.processor.mustPause ? pause() : commits.start())),
    repeat({ delay: () => (run.stop.aborted ? EMPTY : of(0)) }),
    concatWith(defer(() => commits.finish())),
  );
}
