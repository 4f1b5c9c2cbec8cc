import { Row } from '../columns/row.js';
import { RecordKey } from './record-key.js';
import { type ColumnRoles, columnRoles, type MonitorRules } from './rules.js';
import { KEPT, RIDING, WAITING } from './value-layout.js';
import { ValueStore } from './value-store.js';

/** Room after a row's own columns, so that adding `_id` and the like takes no copy. */
const SPARE_COLUMNS = 3;

/** Enough for those: they hold the monitor's name, some numbers, and a list of columns. */
const spareBytesFor = ({ name, columns }: MonitorRules): number =>
  3 * (name.length + JSON.stringify(columns.map((column) => column.name)).length) + 256;

/** Each key's record: how values join it, and how a row is made from them and leaves it. */
export class Records {
  readonly store: ValueStore;
  readonly roles: ColumnRoles;
  /** The row that `gather` made. Its cells are the heap's own, so it lasts until a value is added. */
  readonly row: Row;
  readonly key: RecordKey;
  /** The roles again, in the form that loops fastest. */
  readonly watched: Int32Array;
  readonly unwatched: Int32Array;

  #hash = 0;
  /** The watched columns, then the unwatched. */
  readonly #valueColumns: readonly number[];
  /** By column, the value that `gather` chose. */
  readonly #chosen: Int32Array;
  /** The first riding value of each write that `gather` took from. */
  readonly #riders: number[] = [];
  #warmedHashes = new Int32Array(0);
  #guesses = new Int32Array(0);

  constructor(rules: MonitorRules) {
    this.store = new ValueStore(rules.columns.length, spareBytesFor(rules));
    this.roles = columnRoles(rules);
    this.watched = Int32Array.from(this.roles.watched);
    this.unwatched = Int32Array.from(this.roles.unwatched);
    this.key = new RecordKey(this.roles.key);
    this.#valueColumns = [...this.roles.watched, ...this.roles.unwatched];
    this.row = new Row(rules.columns.length + SPARE_COLUMNS);
    this.#chosen = new Int32Array(rules.columns.length);
  }

  /** The record of a write's key, or 0 if the key holds nothing. The index is its place in the last `warm`. */
  find(write: Row, warmedIndex = -1): number {
    this.key.take(write);
    return warmedIndex < 0 ? this.findKey() : this.findKey(this.#warmedHashes[warmedIndex]);
  }

  /** The same for what `key` has taken. */
  findKey(hash = this.store.keys.hash(this.key)): number {
    this.#hash = hash;
    return this.store.keys.find(this.key, hash);
  }

  /** Makes a record for the key that was just not found. Call `closeIfEmpty` when done with it. */
  open(): number {
    return this.store.keys.add(this.key, this.#hash);
  }

  /** Speeds up the coming writes, and changes nothing. */
  warm(writes: readonly Row[], count: number): void {
    const { keys } = this.store;
    if (this.#guesses.length < count) {
      this.#warmedHashes = new Int32Array(writes.length);
      this.#guesses = new Int32Array(writes.length);
    }
    for (let index = 0; index < count; index++) {
      this.key.take(writes[index]!);
      this.#guesses[index] = this.#warmedHashes[index] = keys.hash(this.key);
    }
    keys.guessEntries(this.#guesses, count);
    this.store.warmer.warmRecords(this.#guesses, count, this.watched);
    this.store.heap.warmFree();
  }

  closeIfEmpty(record: number): void {
    if (this.store.isEmpty(record)) this.store.keys.remove(record);
  }

  /** Makes room for a newer value: removes a queue's head, and the riders that only it carried. */
  removeHead(record: number, column: number): void {
    const head = this.store.head(record, column);
    if (head === 0) return;
    const rider = this.#firstRider(head);
    this.store.remove(head);
    if (rider !== 0) this.#dropIfUncarried(rider);
  }

  /**
   * Fills `row` from the heads of the queues, as far as they came at or before a time, and the newest
   * unwatched values that apply. With `onlyColumn`, from that one head and its riders.
   */
  gather(record: number, untilMs: number, onlyColumn = -1): void {
    const { store } = this;
    const chosen = this.#chosen;
    for (let column = 0; column < chosen.length; column++)
      chosen[column] = store.head(record, column);
    if (untilMs !== Number.POSITIVE_INFINITY || onlyColumn >= 0) this.#narrow(untilMs, onlyColumn);
    if (this.roles.unwatched.length > 0) this.#chooseAllRiders();
    this.#show(record);
  }

  /**
   * The offset of the write that gave `row` a column other than a key's; -1 if none did. It holds
   * until the next value is added, since removing a value leaves its offset in the heap.
   */
  gatheredOffset(column: number): number {
    const value = this.#chosen[column]!;
    return value === 0 ? -1 : this.store.offset(value);
  }

  /** Deletes what `gather` took. Unwatched values in queues go if they came by the same time. */
  deleteGathered(record: number, untilMs: number): void {
    const { store, roles } = this;
    store.removeEach(record, this.#chosen, this.watched);
    for (const column of roles.unwatched) {
      const alone = this.#headUntil(record, column, untilMs);
      if (alone !== 0) store.remove(alone);
    }
    for (const rider of this.#riders) this.#dropIfUncarried(rider);
  }

  /** Keeps what `gather` took, unless a newer value waits behind it. */
  keepGathered(record: number): void {
    const { store, roles } = this;
    for (const column of roles.watched) {
      if (store.queueLength(record, column) > 1) store.remove(this.#chosen[column]!);
      else store.keep(this.#chosen[column]!);
    }
    for (const column of roles.unwatched) {
      const value = this.#chosen[column]!;
      if (value === 0) continue;
      const beaten = store.head(record, column);
      if (beaten !== 0 && beaten !== value) store.remove(beaten);
      store.keep(value);
    }
    for (const rider of this.#riders) this.#dropIfUncarried(rider);
  }

  #narrow(untilMs: number, onlyColumn: number): void {
    for (const column of this.#valueColumns) {
      const value = this.#chosen[column]!;
      const isOther = onlyColumn >= 0 && column !== onlyColumn;
      if (value !== 0 && (isOther || this.store.timeMs(value) > untilMs)) this.#chosen[column] = 0;
    }
  }

  #chooseAllRiders(): void {
    const { store } = this;
    if (this.#riders.length > 0) this.#riders.length = 0;
    let lastOffset = -1;
    for (const column of this.roles.watched) {
      const value = this.#chosen[column]!;
      if (value === 0 || store.role(value) === KEPT) continue;
      if (store.offset(value) !== lastOffset) this.#chooseRiders(this.#firstRider(value));
      lastOffset = store.offset(value);
    }
  }

  #show(record: number): void {
    const { store, row } = this;
    const { starts, ends, cells } = row;
    const chosen = this.#chosen;
    cells.adopt(store.heap.bytes, store.heap.usedEnd);
    for (let column = 0; column < chosen.length; column++) {
      const value = chosen[column]!;
      starts[column] = value === 0 ? -1 : store.cellStart(value);
      ends[column] = store.cellEnd(value);
    }
    for (let column = chosen.length; column < starts.length; column++) starts[column] = -1;
    const keyStart = store.keys.keyStart(record);
    this.key.show(keyStart, keyStart + store.keys.keyLength(record), row);
  }

  #headUntil(record: number, column: number, untilMs: number): number {
    const head = this.store.head(record, column);
    return head !== 0 && this.store.timeMs(head) <= untilMs ? head : 0;
  }

  #nextOfWrite(value: number): number {
    return this.store.besideInWrite(value, 1);
  }

  #firstRider(value: number): number {
    if (this.roles.unwatched.length === 0 || this.store.role(value) !== WAITING) return 0;
    let next = this.#nextOfWrite(value);
    while (next !== 0 && this.store.role(next) !== RIDING) next = this.#nextOfWrite(next);
    return next;
  }

  #chooseRiders(first: number): void {
    if (first === 0 || this.#riders.includes(first)) return;
    this.#riders.push(first);
    const { store } = this;
    for (let rider = first; rider !== 0; rider = this.#nextOfWrite(rider)) {
      const rival = this.#chosen[store.column(rider)]!;
      const isNewest = rival === 0 || store.offset(rival) < store.offset(rider);
      if (store.role(rider) === RIDING && isNewest) this.#chosen[store.column(rider)] = rider;
    }
  }

  /** Riders stay while any watched value of their write still waits. */
  #dropIfUncarried(first: number): void {
    const { store } = this;
    for (
      let value = store.besideInWrite(first, -1);
      value !== 0;
      value = store.besideInWrite(value, -1)
    ) {
      if (store.role(value) === WAITING) return;
    }
    for (let rider = first, next = 0; rider !== 0; rider = next) {
      next = this.#nextOfWrite(rider);
      if (store.role(rider) === RIDING) store.remove(rider);
    }
  }
}
