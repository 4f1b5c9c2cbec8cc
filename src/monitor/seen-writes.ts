import { NO_BYTES } from '../bytes/byte-reader.js';
import { typeName } from '../columns/column-type.js';
import { Row } from '../columns/row.js';
import { Correlator, SILENT } from '../correlator/correlator.js';
import type { Table } from '../topology/monitor-schema.js';
import { MAX_HELD_BYTES } from './monitor-rules.js';

const STRING = { kind: 'string' } as const;

/**
 * Remembers recent writes for `dedupeBy`. It is a monitor that never completes: each write sets one
 * of two watched columns, so a repeat replaces it, and the window is its lifetime.
 */
export class SeenWrites {
  readonly correlator: Correlator;
  readonly #identifying: readonly number[];
  readonly #row: Row;

  private constructor(table: Table) {
    const names = [...new Set([...table.key, ...table.dedupeBy])];
    this.#identifying = names.map((name) =>
      table.columns.findIndex((column) => column.name === name),
    );
    const identity = this.#identifying.map((column) => table.columns[column]!);
    const columns = [
      ...identity,
      ...['_written', '_seen', '_never'].map((name) => ({ name, type: STRING })),
    ];
    this.#row = new Row(columns.length);
    this.correlator = new Correlator(
      {
        // With other columns it is another monitor, and starts empty.
        name: `_seen(${identity.map(({ name, type }) => `${name} ${typeName(type)}`).join()})`,
        columns,
        key: [...names, '_written'],
        watch: ['_seen', '_never'],
        deleteOnGet: true,
        onRepeat: 'replace',
        lifetimeMs: table.dedupeWindow,
        maxPending: table.maxPending,
        maxQueue: 1,
        maxBytes: MAX_HELD_BYTES,
      },
      SILENT,
    );
  }

  static of(table: Table): SeenWrites | undefined {
    return table.dedupeBy.length > 0 ? new SeenWrites(table) : undefined;
  }

  static isItsName(monitor: string): boolean {
    return monitor.startsWith('_seen(');
  }

  /**
   * A retry has the same key and `dedupeBy` values, and writes the same columns. Without that last
   * part, two sensors that both count from 1 would silence each other.
   */
  isRepeat(write: Row, offset: number, timeMs: number): boolean {
    const row = this.#row;
    row.clear();
    let next = 0;
    for (const column of this.#identifying) {
      if (!write.has(column)) return false;
      row.set(next++, write.cells.bytes, write.starts[column]!, write.ends[column]!);
    }
    const from = row.cells.length;
    for (let column = 0; column < write.starts.length; column++)
      if (write.has(column)) row.cells.varint(column);
    row.claim(next, from);
    row.set(next + 1, NO_BYTES, 0, 0);

    const { counts } = this.correlator;
    const repeats = counts.replaced;
    this.correlator.write(row, offset, timeMs);
    return counts.replaced > repeats;
  }
}
