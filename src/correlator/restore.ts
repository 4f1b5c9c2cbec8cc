import { isDeepStrictEqual } from 'node:util';
import { Row } from '../columns/row.js';
import { LakeweirError } from '../diagnostics/errors.js';
import type { Correlator } from './correlator.js';
import {
  readSavedState,
  type SavedMonitor,
  type SavedState,
  type SavedValue,
} from './saved-state.js';
import { type SavedShape, shapeOf } from './state-format.js';
import { StateJournal } from './state-journal.js';
import { KEPT, RIDING, WAITING } from './value-layout.js';

export interface Restored {
  readonly journal: StateJournal;
  readonly notes: SavedState['notes'];
  /** The monitors whose rules differ from the saved ones. Their keys may now be complete. */
  readonly changed: readonly Correlator[];
  /** The saved monitors that the topology no longer has, with how many values each held. */
  readonly dropped: readonly { readonly name: string; readonly heldValues: number }[];
}

/** Cells of these types are the same bytes. */
const holdsSameCells = (saved: string, now: string): boolean =>
  saved === now || (saved === 'int' && now === 'long');

const refusal = (monitor: string, change: string): LakeweirError =>
  new LakeweirError(
    `Monitor ${monitor} holds values that it can't carry over: ${change}. Run the old topology until ` +
      `"lakeweir pending ${monitor}" shows nothing, or give the monitor a new name to start it empty.`,
  );

/** For each saved column its number now, or -1 if the table has lost it or changed its type. */
const mapColumns = (saved: SavedShape, now: SavedShape): number[] =>
  saved.columns.map(([name, type]) =>
    now.columns.findIndex((column) => column[0] === name && holdsSameCells(type, column[1])),
  );

function restoreMonitor(saved: SavedMonitor, correlator: Correlator): void {
  const { records, rules } = correlator;
  const { store, roles } = records;
  Object.assign(correlator.counts, saved.counts);
  const columns = mapColumns(saved.shape, shapeOf(rules));
  const savedKey = saved.shape.key.map(
    (key) => columns[saved.shape.columns.findIndex(([name]) => name === key)],
  );
  if (saved.heldValues > 0 && !isDeepStrictEqual(savedKey, roles.key)) {
    throw refusal(rules.name, 'the key of its table has changed');
  }
  const isWatched = rules.columns.map((_, column) => roles.watched.includes(column));

  const write = new Row(rules.columns.length);
  write.cells.adopt(saved.bytes, saved.bytes.length);
  const added = new Int32Array(1);
  const add = (value: SavedValue, role: number): void => {
    records.key.takeSaved(saved.bytes, value.keyStart, value.keyEnd);
    const record = records.findKey() || records.open();
    const head = store.head(record, value.column);
    const queues =
      isWatched[value.column] &&
      head !== 0 &&
      store.role(head) !== KEPT &&
      rules.onRepeat === 'queue';
    if (role !== RIDING && !queues) records.removeHead(record, value.column);
    write.place(value.column, value.cellStart, value.cellEnd);
    added[0] = value.column;
    store.add(record, write, added, 1, role === RIDING ? 0 : 1, value.offset, value.timeMs);
    if (role !== RIDING) store.enqueue(record, added[0]!);
    if (role === KEPT) store.keep(added[0]!);
    store.setSavedId(added[0]!, value.id);
  };

  // Whether an unwatched value rides is known only once all of its write has been read.
  const unwatched: SavedValue[] = [];
  let carriedOffset = -1;
  const addUnwatched = (): void => {
    for (const value of unwatched.splice(0)) {
      add(value, value.isKept ? KEPT : value.offset === carriedOffset ? RIDING : WAITING);
    }
  };
  saved.forEachValue((value) => {
    if (unwatched.length > 0 && unwatched[0]!.offset !== value.offset) addUnwatched();
    if (value.isKept && rules.deleteOnGet) return;
    if (columns[value.column]! < 0) {
      throw refusal(
        rules.name,
        `column ${saved.shape.columns[value.column]![0]} is gone or has another type`,
      );
    }
    value.column = columns[value.column]!;
    if (!isWatched[value.column]) {
      unwatched.push({ ...value });
      return;
    }
    add(value, value.isKept ? KEPT : WAITING);
    if (!value.isKept) carriedOffset = value.offset;
  });
  addUnwatched();
  store.arrivals.markSaved();
  records.key.release();
}

/** Fills new correlators from a saved state, which may come from other rules. */
export function restore(correlators: readonly Correlator[], state: Buffer): Restored {
  const { monitors: saved, notes } = readSavedState(state);
  const changed: Correlator[] = [];
  for (const correlator of correlators) {
    const own = saved.find(({ shape }) => shape.name === correlator.rules.name);
    if (!own) continue;
    restoreMonitor(own, correlator);
    if (!isDeepStrictEqual(own.shape, shapeOf(correlator.rules))) changed.push(correlator);
  }
  const continues =
    notes !== undefined &&
    isDeepStrictEqual(
      saved.map(({ shape }) => shape),
      correlators.map(({ rules }) => shapeOf(rules)),
    );
  const position = { sizeBytes: state.length, addedValues: saved.map((each) => each.addedValues) };
  return {
    journal: new StateJournal(correlators, continues ? position : undefined),
    notes,
    changed,
    dropped: saved
      .filter(({ shape }) => !correlators.some(({ rules }) => rules.name === shape.name))
      .map(({ shape, heldValues }) => ({ name: shape.name, heldValues })),
  };
}
