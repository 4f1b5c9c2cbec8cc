import type { DuckDb } from '../duckdb/duckdb.js';
import type { Clock } from '../time/clock.js';
import { CHECKPOINT_INTERVAL, Checkpoints } from './checkpoints.js';
import { type Commit, CommitLog } from './commit-log.js';
import type { Action } from './delta-actions.js';
import { advance, EMPTY_SNAPSHOT, type Snapshot } from './snapshot.js';
import { checkShape, type StageShape } from './stage-shape.js';
import type { Storage } from './storage.js';

export interface StageOptions {
  readonly shape: StageShape;
  readonly storage: Storage;
  /** Any method of Stage may run a statement on it, so calls must not overlap with its other uses. */
  readonly database: DuckDb;
  readonly clock: Clock;
}

/** The Delta table under a Stage: what its parts share, and its snapshots. */
export class StageTable implements StageOptions {
  readonly shape: StageShape;
  readonly storage: Storage;
  readonly database: DuckDb;
  readonly clock: Clock;
  readonly log: CommitLog;
  readonly checkpoints: Checkpoints;
  #latest = EMPTY_SNAPSHOT;

  constructor({ shape, storage, database, clock }: StageOptions) {
    this.shape = shape;
    this.storage = storage;
    this.database = database;
    this.clock = clock;
    this.log = new CommitLog(storage);
    this.checkpoints = new Checkpoints(storage, database);
  }

  async latest(): Promise<Snapshot> {
    const known = this.#latest;
    // The folder may have been moved aside or restored since the last look.
    const isSameStage =
      known.version >= 0 && (await this.log.has({ version: known.version, id: known.commitId }));
    const base = isSameStage
      ? known
      : await this.#fromCheckpoint(await this.checkpoints.latestVersion());
    this.#latest = await this.#replay(base);
    checkShape(this.#latest, this.shape, this.storage.location);
    return this.#latest;
  }

  async at(version: number): Promise<Snapshot> {
    if (version === this.#latest.version) return this.#latest;
    return this.#replay(await this.#fromCheckpoint(version), version);
  }

  /** The overwrites and reverts of a snapshot that a cursor at `seq` has not seen, newest first. */
  async breaksAfter(snapshot: Snapshot, seq: number): Promise<Commit[]> {
    const breaks: Commit[] = [];
    for (let link = snapshot.lastBreak; link && link.seq > seq; link = breaks.at(-1)!.priorBreak) {
      breaks.push(await this.log.get(link.version));
    }
    return breaks;
  }

  async #fromCheckpoint(atMost: number): Promise<Snapshot> {
    const newest = atMost - (atMost % CHECKPOINT_INTERVAL);
    for (let version = newest; version > 0; version -= CHECKPOINT_INTERVAL) {
      const actions = await this.checkpoints.read(version);
      if (actions) return advance(EMPTY_SNAPSHOT, actions, await this.log.get(version));
    }
    return EMPTY_SNAPSHOT;
  }

  async #replay(base: Snapshot, lastVersion?: number): Promise<Snapshot> {
    const actions: (readonly Action[])[] = [];
    let last: Commit | undefined;
    for await (last of this.log.from(base.version + 1, lastVersion)) actions.push(last.actions);
    return last ? advance(base, actions.flat(), last) : base;
  }
}
