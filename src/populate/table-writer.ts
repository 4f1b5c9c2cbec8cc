import { randomBytes } from 'node:crypto';
import type { Column } from '../columns/column-type.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName } from '../duckdb/sql-text.js';
import type { Change, NewRows, RowsAbove } from './change.js';
import { countLines, exportedLines, type Times } from './exported-lines.js';
import {
  addedColumns,
  columnsOf,
  INSERTED_AT,
  keyColumnsOf,
  type LocalTable,
} from './local-table.js';
import type { StoredTable } from './table-store.js';
import type { Target } from './target.js';

const GONE_KEYS = '_lakeweir_gone';

export interface Progress {
  inserted: number;
  /** An upper bound at first. */
  total: number;
}

export interface Writing {
  readonly table: LocalTable;
  readonly target: Target;
  readonly duckDb: DuckDb;
  readonly exportPath: string;
  /** Kept up to date. */
  readonly progress: Progress;
  readonly signal: AbortSignal;
}

export interface Written {
  readonly mark: string;
  readonly inserted: number;
  readonly removed: number;
}

const above = ({ column }: RowsAbove): string => `WHERE ${column} > $1`;

export async function countRemoval(
  target: Target,
  table: string,
  removal: Change['removal'],
): Promise<number> {
  if (!removal) return 0;
  const count = `SELECT count(*) FROM ${sqlName(table)}`;
  const [row] = await (removal === 'all'
    ? target.rows(count)
    : target.rows(`${count} ${above(removal)}`, [removal.value]));
  return Number(row![0]);
}

/** Carries out a change, inside the target's transaction. */
export class TableWriter {
  readonly #writing: Writing;
  readonly #table: LocalTable;
  readonly #target: Target;
  readonly #name: string;
  readonly #isClustered: boolean;

  constructor(writing: Writing) {
    this.#writing = writing;
    this.#table = writing.table;
    this.#target = writing.target;
    this.#name = sqlName(writing.table.name);
    this.#isClustered = writing.target.dialect.clustersBy(keyColumnsOf(writing.table));
  }

  /** Resolves the number of rows that went. */
  async drop(): Promise<number> {
    const removed = await countRemoval(this.#target, this.#table.name, 'all');
    await this.#target.run(`DROP TABLE ${this.#name}`);
    return removed;
  }

  /** Creates the table unless one is stored. */
  async apply({ removal, rows }: Change, stored: StoredTable | undefined): Promise<Written> {
    const { name, key } = this.#table;
    const mark = stored?.mark ?? (await this.#create());
    for (const column of stored ? addedColumns(stored.definition, this.#table) : []) {
      await this.#target.run(`ALTER TABLE ${this.#name} ADD COLUMN ${this.#definition(column)}`);
    }
    const removed = stored ? await this.#remove(removal, mark) : 0;
    if (rows?.merges) return { mark, ...(await this.#merge(rows)) };
    const inserted = rows
      ? await this.#load(
          name,
          columnsOf(this.#table),
          this.#isClustered ? this.#ordered(rows) : rows,
        )
      : 0;
    // An index is built several times faster from all the rows than row by row.
    if (key.length > 0 && !this.#isClustered) await this.#target.indexKey(name, key, mark);
    return { mark, inserted, removed };
  }

  /** Out of order, each row would go to another page of a clustered table, or of an index. */
  #ordered(rows: NewRows): NewRows {
    if (rows.inKeyOrder) return rows;
    const select = `FROM (${rows.select}) ORDER BY ${this.#table.key.map(sqlName)}`;
    return { ...rows, select, inKeyOrder: true, isScan: false };
  }

  #definition({ name, type }: Column): string {
    return `${sqlName(name)} ${this.#target.dialect.typeName(type)}`;
  }

  async #create(): Promise<string> {
    const mark = randomBytes(8).toString('hex');
    const definitions = columnsOf(this.#table).map((column) => {
      const isKey = this.#table.key.includes(column.name);
      const required = isKey || column === INSERTED_AT ? ' NOT NULL' : '';
      return (
        this.#definition(column) + required + (isKey && this.#isClustered ? ' PRIMARY KEY' : '')
      );
    });
    await this.#target.create(this.#table.name, definitions, mark);
    return mark;
  }

  async #remove(removal: Change['removal'], mark: string): Promise<number> {
    if (!removal) return 0;
    return removal === 'all'
      ? this.#target.empty(this.#table.name, mark)
      : this.#target.run(`DELETE FROM ${this.#name} ${above(removal)}`, [removal.value]);
  }

  async #merge(rows: NewRows): Promise<Omit<Written, 'mark'>> {
    const { name, key } = this.#table;
    const removed = await this.#removeKeys(`FROM (${rows.select}) WHERE _gone`, rows.atMost);
    const staying = { ...rows, select: `FROM (${rows.select}) WHERE NOT _gone` };
    const sorts = this.#isClustered || this.#target.dialect.upsertsInKeyOrder;
    const loaded = sorts ? this.#ordered(staying) : staying;
    return { removed, inserted: await this.#load(name, columnsOf(this.#table), loaded, key) };
  }

  async #removeKeys(select: string, atMost: number): Promise<number> {
    if ((await this.#writing.duckDb.rows(`SELECT 1 FROM (${select}) LIMIT 1`)).length === 0)
      return 0;
    const target = this.#target;
    const columns = keyColumnsOf(this.#table);
    await target.run(`CREATE TEMP TABLE ${GONE_KEYS} (${columns.map((c) => this.#definition(c))})`);
    await this.#load(GONE_KEYS, columns, { select, merges: false, atMost });
    // Without statistics, PostgreSQL may read the whole table to find a few keys.
    await target.run(`ANALYZE ${GONE_KEYS}`);
    const key = columns.map(({ name }) => sqlName(name));
    const removed = await target.run(
      `DELETE FROM ${this.#name} WHERE (${key}) IN (SELECT ${key} FROM ${GONE_KEYS})`,
    );
    await target.run(`DROP TABLE ${GONE_KEYS}`);
    return removed;
  }

  async #load(
    table: string,
    columns: readonly Column[],
    rows: NewRows,
    replacesBy?: readonly string[],
  ): Promise<number> {
    const { duckDb, exportPath: path, progress, signal } = this.#writing;
    const { holdsNul } = this.#target.dialect;
    const stamp = replacesBy || this.#target.takesStamp(table) ? rows.stamp : undefined;
    const fields = stamp === undefined ? columns : columns.slice(0, -1);
    const refuseNul = (): Promise<never> => this.#refuseNul(rows);
    progress.inserted = 0;
    progress.total = rows.atMost;
    const onCounted = (count: number): void => {
      progress.total = count;
    };
    async function* lines(times: Times): AsyncGenerator<Buffer> {
      let hasNul = false;
      const { select } = rows;
      for await (const chunk of exportedLines(duckDb, {
        select,
        columns: fields,
        times,
        path,
        onCounted,
      })) {
        signal.throwIfAborted();
        hasNul = !holdsNul && chunk.includes(0);
        if (hasNul) break;
        progress.inserted += countLines(chunk);
        yield chunk;
      }
      if (hasNul) await refuseNul();
    }
    const load = (): Promise<number> =>
      this.#target.load({
        table,
        columns,
        lines,
        stamp,
        replacesBy,
        inKeyOrder: rows.inKeyOrder,
      });
    // The database loads on one core, which the export must not take from it.
    const loaded = await (rows.isScan ? duckDb.sparing(1, load) : load());
    if (loaded === progress.total) return loaded;
    throw new LakeweirError(
      `Local table ${this.#table.name}: ${this.#target.place} took ${loaded} of ${progress.total} ` +
        'rows, so nothing was changed. Look for a database trigger that skips rows.',
    );
  }

  async #refuseNul({ select }: NewRows): Promise<never> {
    const { name, columns, source } = this.#table;
    const texts = columns.filter(({ type }) => type.kind === 'string');
    const found = texts.map(({ name, from }) => {
      const value = sqlName(name);
      return `WHEN contains(${value}, chr(0)) THEN ['${from}', ${value}]`;
    });
    const [row] = await this.#writing.duckDb.rows<{ _found: [string, string] }>(
      `SELECT CASE ${found.join(' ')} END AS _found FROM (${select}) WHERE _found IS NOT NULL LIMIT 1`,
    );
    const [column, value] = row!._found;
    throw new LakeweirError(
      `Local table ${name}, column ${column}: ${quoted(value)} holds the character NUL, which ` +
        `PostgreSQL can't store.\nNothing was changed. Revert that batch of ${source} and ` +
        `ingest it with a transform such as replace(${column}, chr(0), ''), or leave such rows out with where.`,
    );
  }
}
