import type { Row } from '../columns/row.js';
import { Records } from './records.js';
import type { ExpiryReason, MonitorRules } from './rules.js';
import { KEPT, WAITING } from './value-layout.js';
import type { ValueStore } from './value-store.js';

/** Gets a monitor's results. A row is valid only during the call, which may fill its spare columns. */
export interface Emitter {
  tuple(row: Row): void;
  /** `missing` names the watched columns that the key had no value for in time. */
  expired(row: Row, missing: string[], reason: ExpiryReason): void;
}

export interface Counts {
  tuples: number;
  expired: number;
  replaced: number;
}

const EVER = Number.POSITIVE_INFINITY;
const NEVER = Number.NEGATIVE_INFINITY;

/** For a correlator that is only restored and looked at, or whose results mean nothing. */
export const SILENT: Emitter = { tuple: () => {}, expired: () => {} };

/** Adds those of `columns` that a write has to the first `count` of `written`, and returns the new count. */
function listWritten(
  { starts }: Row,
  columns: Int32Array,
  written: Int32Array,
  count: number,
): number {
  let next = count;
  for (let index = 0; index < columns.length; index++)
    if (starts[columns[index]!]! >= 0) written[next++] = columns[index]!;
  return next;
}

/** One monitor's rules, on one partition. It has no I/O and no clock: the same writes give the same results. */
export class Correlator {
  readonly rules: MonitorRules;
  readonly records: Records;
  readonly counts: Counts = { tuples: 0, expired: 0, replaced: 0 };
  readonly #store: ValueStore;
  readonly #watched: Int32Array;
  readonly #emitter: Emitter;
  /** The current write's columns, and once they are stored its values. */
  readonly #written: Int32Array;
  /** No value is kept or can be stale, so a key with every watched column has a tuple. */
  readonly #isAlwaysDue: boolean;

  constructor(rules: MonitorRules, emitter: Emitter) {
    this.rules = rules;
    this.records = new Records(rules);
    this.#store = this.records.store;
    this.#watched = this.records.watched;
    this.#emitter = emitter;
    this.#written = new Int32Array(rules.columns.length);
    this.#isAlwaysDue = rules.deleteOnGet && rules.lifetimeMs === EVER && this.#watched.length > 0;
  }

  /** When `expire` will next have work; Infinity if never. */
  get nextExpiryMs(): number {
    const { lifetimeMs } = this.rules;
    const oldest = lifetimeMs === EVER ? 0 : this.#store.oldest;
    return oldest === 0 ? EVER : this.#store.timeMs(oldest) + lifetimeMs;
  }

  /**
   * Applies a write, which must have its key columns. Offsets must rise from write to write.
   * `found` is what `records.find` has just given for it.
   */
  write(write: Row, offset: number, timeMs: number, found = this.records.find(write)): void {
    const { records, rules } = this;
    const store = this.#store;
    const record = found || records.open();
    const written = this.#written;
    const watchedCount = listWritten(write, this.#watched, written, 0);
    const count = listWritten(write, records.unwatched, written, watchedCount);
    // Unwatched values ride with watched ones, and wait only when they come alone.
    const waitingCount = watchedCount || count;
    if (count > 0) store.add(record, write, written, count, waitingCount, offset, timeMs);
    for (
      let index = store.startQueues(record, written, waitingCount);
      index < waitingCount;
      index++
    ) {
      const value = written[index]!;
      if (watchedCount > 0) this.#makeRoom(record, store.column(value));
      else records.removeHead(record, store.column(value));
      store.enqueue(record, value);
    }

    if (watchedCount > 0) this.#emitReady(record);
    else if (this.#watched.length === 0) this.#emitUnwatched(record, timeMs);
    records.closeIfEmpty(record);
    while (store.keys.size > rules.maxPending) this.#evictOldestKey('maxPending');
    while (store.heldBytes > rules.maxBytes) this.#evictOldestKey('maxBytes');
  }

  /** Lets go of what has waited for its lifetime. No write from before this time may still come. */
  expire(nowMs: number): void {
    const store = this.#store;
    while (this.nextExpiryMs <= nowMs) {
      const record = store.record(store.oldest);
      this.#expireOldest(record, store.timeMs(store.oldest), nowMs);
      this.records.closeIfEmpty(record);
    }
  }

  /** Emits the keys that are complete with no write to set them off, as after a change of rules. */
  emitAllReady(): void {
    const store = this.#store;
    const records = new Set<number>();
    for (let value = store.oldest; value !== 0; value = store.newer(value))
      records.add(store.record(value));
    for (const record of records) {
      this.#emitReady(record);
      this.records.closeIfEmpty(record);
    }
  }

  /** Emits while every watched column has a value and one of them is new. */
  #emitReady(record: number): void {
    const store = this.#store;
    const watched = this.#watched;
    while (store.valueCount(record) >= watched.length) {
      for (let index = 0; index < watched.length; index++)
        if (store.head(record, watched[index]!) === 0) return;
      if (this.#isAlwaysDue) {
        this.#emitTuple(record);
        continue;
      }
      let newestMs = NEVER;
      let hasNew = false;
      for (let index = 0; index < watched.length; index++) {
        const head = store.head(record, watched[index]!);
        hasNew ||= store.role(head) === WAITING;
        newestMs = Math.max(newestMs, store.timeMs(head));
      }
      if (!hasNew) return;
      if (!this.#expireStale(record, newestMs)) this.#emitTuple(record);
    }
  }

  /** The watched columns that a key has no value for from before a time. */
  missing(record: number, beforeMs = EVER): string[] {
    const store = this.#store;
    return this.records.roles.watched.flatMap((column) => {
      const head = store.head(record, column);
      return head !== 0 && store.timeMs(head) < beforeMs ? [] : [this.rules.columns[column]!.name];
    });
  }

  #makeRoom(record: number, column: number): void {
    const head = this.#store.head(record, column);
    if (head === 0) return;
    const isKept = this.#store.role(head) === KEPT;
    if (isKept || this.rules.onRepeat === 'replace') {
      if (!isKept) this.counts.replaced++;
      this.records.removeHead(record, column);
      return;
    }
    while (this.#store.queueLength(record, column) >= this.rules.maxQueue) {
      this.records.gather(record, EVER, column);
      this.#emitExpired(record, NEVER, this.missing(record), 'maxQueue');
    }
  }

  #emitUnwatched(record: number, timeMs: number): void {
    while (this.#expireStale(record, timeMs));
    this.#emitTuple(record);
  }

  #emitTuple(record: number): void {
    const { records } = this;
    records.gather(record, EVER);
    if (!this.rules.deleteOnGet) records.keepGathered(record);
    else if (this.#store.valueCount(record) > this.#watched.length)
      records.deleteGathered(record, EVER);
    else this.#store.removeAll(record, this.#watched);
    this.counts.tuples++;
    this.#emitter.tuple(records.row);
  }

  /**
   * During a backlog `expire` may lag far behind the writes. A value must still never join a tuple
   * that was completed after its lifetime. Returns whether any had to leave.
   */
  #expireStale(record: number, completedMs: number): boolean {
    if (this.rules.lifetimeMs === EVER || this.rules.timesMayLag) return false;
    let oldestMs = EVER;
    for (let column = 0; column < this.rules.columns.length; column++) {
      const head = this.#store.head(record, column);
      if (head !== 0) oldestMs = Math.min(oldestMs, this.#store.timeMs(head));
    }
    if (oldestMs + this.rules.lifetimeMs > completedMs) return false;
    this.#expireOldest(record, oldestMs, completedMs);
    return true;
  }

  /** A key's oldest value leaves, with those of its other columns that waited beside it and are due too. */
  #expireOldest(record: number, oldestMs: number, nowMs: number): void {
    const deadlineMs = oldestMs + this.rules.lifetimeMs;
    const untilMs = Math.min(nowMs - this.rules.lifetimeMs, deadlineMs - 1);
    this.records.gather(record, untilMs);
    this.#emitExpired(record, untilMs, this.missing(record, deadlineMs), 'lifetime');
  }

  #evictOldestKey(reason: ExpiryReason): void {
    const record = this.#store.record(this.#store.oldest);
    while (!this.#store.isEmpty(record)) {
      this.records.gather(record, EVER);
      this.#emitExpired(record, EVER, this.missing(record), reason);
    }
    this.records.closeIfEmpty(record);
  }

  #emitExpired(record: number, untilMs: number, missing: string[], reason: ExpiryReason): void {
    this.records.deleteGathered(record, untilMs);
    this.counts.expired++;
    this.#emitter.expired(this.records.row, missing, reason);
  }
}
