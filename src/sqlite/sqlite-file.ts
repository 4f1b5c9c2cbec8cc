import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';

export type SqliteFault = 'busy' | 'full' | 'io' | 'damaged' | 'other';

/** By SQLite's primary result code. */
const FAULTS: Readonly<Record<number, SqliteFault>> = {
  5: 'busy',
  10: 'io',
  11: 'damaged',
  13: 'full',
  26: 'damaged',
};

/** Undefined for an error that is not SQLite's. */
export function sqliteFault(error: unknown): SqliteFault | undefined {
  const { errcode } = (error ?? {}) as { errcode?: number };
  return errcode === undefined ? undefined : (FAULTS[errcode & 0xff] ?? 'other');
}

export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, length);

/** A connection that prepares each statement once. */
export class SqliteFile extends DatabaseSync {
  readonly #statements = new Map<string, StatementSync>();

  /** Returns the number of rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#statement(sql).run(...values).changes);
  }

  rows<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#statement(sql).all(...values) as Row[];
  }

  /** Reads no further than it is asked to. */
  eachRow<Row>(sql: string, ...values: SQLInputValue[]): Iterable<Row> {
    return this.#statement(sql).iterate(...values) as Iterable<Row>;
  }

  /** The first value of each row. */
  column<Value>(sql: string, ...values: SQLInputValue[]): Value[] {
    return this.rows<object>(sql, ...values).map((row) => Object.values(row)[0]);
  }

  transact<Result>(mode: 'DEFERRED' | 'IMMEDIATE', work: () => Result): Result {
    this.run(`BEGIN ${mode}`);
    try {
      const result = work();
      this.run('COMMIT');
      return result;
    } catch (error) {
      // After some errors SQLite has rolled back by itself.
      if (this.isTransaction) this.run('ROLLBACK');
      throw error;
    }
  }

  /** May be called again. */
  override close(): void {
    if (this.isOpen) super.close();
  }

  #statement(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
