import type { Column, ColumnType } from '../columns/column-type.js';
import type { Secret } from '../diagnostics/secret.js';
import { sqlName } from '../duckdb/sql-text.js';
import type { Times } from './exported-lines.js';

/** Numbers are doubles. Any other value is its text. */
export type Parameter = string | number;
export type TextRow = (string | null)[];

/** Rows on their way into a table. */
export interface Load {
  readonly table: string;
  readonly columns: readonly Column[];
  /** Whole lines in the form of `exportedLines`. Call it once. Each buffer is the target's to keep. */
  readonly lines: (times: Times) => AsyncIterable<Buffer>;
  /** If the target `takesStamp`, or the rows replace: the last column's value in every row. The lines then lack it. */
  readonly stamp?: string | undefined;
  /** With this, a row replaces the one that has its values in these columns. No two lines share them. */
  readonly replacesBy?: readonly string[] | undefined;
  /** The lines are known to come in the order of the table's key. */
  readonly inKeyOrder?: boolean | undefined;
}

/** What follows an INSERT of a load's rows. Both databases spell it alike. */
export function onConflictSql({ columns, replacesBy }: Omit<Load, 'lines'>): string {
  if (!replacesBy) return '';
  const others = columns.map(({ name }) => name).filter((name) => !replacesBy.includes(name));
  const updates = others.map(sqlName).map((name) => `${name} = excluded.${name}`);
  return `ON CONFLICT (${replacesBy.map(sqlName)}) DO UPDATE SET ${updates}`;
}

/** Where the SQL of two databases differs. Each `sql` is an expression. */
export interface Dialect {
  typeName(type: ColumnType): string;
  /** Gives the value's text in the form that SQLite stores. */
  asText(sql: string, type: ColumnType): string;
  /** Compares and sorts as the value does. */
  comparable(sql: string, type: ColumnType): string;
  contains(textSql: string, partSql: string): string;
  /** Tells the rows of any table apart. */
  readonly rowId: string;
  /** Whether text may hold the character NUL. */
  readonly holdsNul: boolean;
  /** Whether an upsert gains from rows in key order even where the table is not stored so. */
  readonly upsertsInKeyOrder: boolean;
  /** Whether rows can be stored in this key's order, so that it needs no index of its own. */
  clustersBy(key: readonly Column[]): boolean;
}

/**
 * One connection to the database of a local table. Calls must not overlap, and none blocks the
 * calling thread. A database that is away gives an OutageError. No message holds a password.
 */
export interface Target {
  readonly dialect: Dialect;
  /** Names the database in messages. */
  readonly place: string;
  /**
   * Begins a transaction, unless another one holds the name's lock. Other connections go on
   * reading, and see all of its changes or none.
   */
  tryBegin(lockName: string): Promise<boolean>;
  /** Parameters are `$1`, `$2` and so on. Resolves the number of rows changed. */
  run(sql: string, parameters?: readonly Parameter[]): Promise<number>;
  rows(sql: string, parameters?: readonly Parameter[]): Promise<TextRow[]>;
  /** A result of any size, from one moment. Use it outside a transaction. */
  stream(sql: string, parameters: readonly Parameter[]): AsyncIterable<TextRow[]>;
  /** Creates a table that carries a mark. The last column must be `_inserted_at`. */
  create(table: string, definitions: readonly string[], mark: string): Promise<void>;
  /** Undefined when nothing has the name, and empty when that thing has no mark. */
  markOf(table: string): Promise<string | undefined>;
  /** Makes the key unique, if `create` or `empty` left it without its index. */
  indexKey(table: string, key: readonly string[], mark: string): Promise<void>;
  /** Deletes every row, and resolves how many. Call `indexKey` after the next load. */
  empty(table: string, mark: string): Promise<number>;
  /** Whether a load that appends to this table can be given one last value for all its rows. */
  takesStamp(table: string): boolean;
  /** Loads by the database's fastest exact path, and resolves the number of rows. */
  load(load: Load): Promise<number>;
  /** Rolls back what is not committed. Never rejects. */
  close(): Promise<void>;
}

export type Database =
  | { readonly kind: 'sqlite'; readonly path: string }
  | { readonly kind: 'postgres'; readonly url: Secret };
