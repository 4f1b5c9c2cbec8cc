import type { Column } from '../columns/column-type.js';

export interface MonitorRules {
  readonly name: string;
  readonly columns: readonly Column[];
  readonly key: readonly string[];
  readonly watch: readonly string[];
  readonly deleteOnGet: boolean;
  readonly onRepeat: 'queue' | 'replace';
  /** Infinity for no limit. */
  readonly lifetimeMs: number;
  /** Writes' times don't tell when they were sent, so only `expire` may end a lifetime. */
  readonly timesMayLag?: boolean;
  readonly maxPending: number;
  readonly maxQueue: number;
  /** The most memory that the held values may take. */
  readonly maxBytes: number;
}

export type ExpiryReason = 'lifetime' | 'maxPending' | 'maxQueue' | 'maxBytes';

/** A table's columns, by number, as one monitor sees them. */
export interface ColumnRoles {
  readonly key: readonly number[];
  readonly watched: readonly number[];
  readonly unwatched: readonly number[];
}

export function columnRoles({ columns, key, watch }: MonitorRules): ColumnRoles {
  const names = columns.map(({ name }) => name);
  const others = (isWatched: boolean): number[] =>
    names.flatMap((name, column) =>
      !key.includes(name) && watch.includes(name) === isWatched ? [column] : [],
    );
  return {
    key: key.map((name) => names.indexOf(name)),
    watched: others(true),
    unwatched: others(false),
  };
}
