import { type ColumnType, parseColumnType } from '../columns/column-type.js';
import { messageOf } from '../diagnostics/errors.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName, sqlReadPath } from '../duckdb/sql-text.js';
import { damaged } from './content.js';
import { type Cell, NOT_TEXT, OUT_OF_RANGE, type Table, type TableRow } from './table.js';
import { familyOf, type SqlValue, textSql } from './value-sql.js';

const explained = (error: unknown): Error =>
  damaged(
    `its Parquet data can't be read (${messageOf(error)
      .split('\n')[0]!
      .replace(/ ?['"]\/.*['"]/, '')})`,
    error,
  );

function cellOf(text: string | null, isNull: boolean, type: string): Cell {
  if (text === null) return isNull ? null : NOT_TEXT;
  const kind = familyOf(type);
  if (kind === 'text') return text;
  if (kind === 'time' && !/^\d{4}-[^(]*$/.test(text)) return OUT_OF_RANGE;
  const isNotFinite = kind === 'number' && /^-?(inf|nan)$/.test(text);
  return {
    kind,
    text: isNotFinite ? text.replace('inf', 'Infinity').replace(/-?nan/, 'NaN') : text,
  };
}

function statedType(type: string): ColumnType | undefined {
  if (/^(U?TINYINT|U?SMALLINT|INTEGER)$/.test(type)) return { kind: 'int' };
  if (/^(UINTEGER|BIGINT)$/.test(type)) return { kind: 'long' };
  if (/^(VARCHAR|BLOB)$/.test(type)) return { kind: 'string' };
  // Whether times fit depends on their values.
  return familyOf(type) === 'time' ? undefined : parseColumnType(type.toLowerCase());
}

export class ParquetTable implements Table {
  readonly unit = 'row';
  readonly header: NonNullable<Table['header']>;
  /** What follows FROM, and each column of it. */
  readonly source: string;
  readonly values: readonly SqlValue[];
  readonly #database: DuckDb;

  private constructor(database: DuckDb, source: string, names: string[], values: SqlValue[]) {
    this.#database = database;
    this.source = source;
    this.header = { names, types: values.map(({ type }) => statedType(type)) };
    this.values = values;
  }

  static async open(database: DuckDb, path: string): Promise<ParquetTable> {
    const source = `read_parquet(${sqlReadPath(path)}, hive_partitioning = false)`;
    try {
      const columns = await database.describe(`FROM ${source}`);
      const int96 = columns.some(({ type }) => type === 'TIMESTAMP')
        ? await database.rows<{ name: string }>(
            `SELECT name FROM parquet_schema(${sqlReadPath(path)}) WHERE type = 'INT96'`,
          )
        : [];
      const values = columns.map(({ name, type }): SqlValue => {
        const sql = sqlName(name);
        if (type === 'FLOAT') return { sql: `CAST(${sql} AS DOUBLE)`, type: 'DOUBLE' };
        // Spark and Hive write instants so, and DuckDB takes them for times without a zone.
        if (type !== 'TIMESTAMP' || !int96.some((each) => each.name === name)) return { sql, type };
        return { sql: `make_timestamptz(epoch_us(${sql}))`, type: 'TIMESTAMP WITH TIME ZONE' };
      });
      return new ParquetTable(
        database,
        source,
        columns.map(({ name }) => name),
        values,
      );
    } catch (error) {
      throw explained(error);
    }
  }

  async *rows(): AsyncGenerator<TableRow[]> {
    const { names } = this.header;
    const columns = this.values.map((value) => `${textSql(value)}, ${value.sql} IS NULL`);
    let line = 0;
    try {
      const select = `SELECT ${columns.join(', ')} FROM ${this.source}`;
      for await (const rows of this.#database.stream(select)) {
        yield rows.map((row) => ({
          line: ++line,
          names,
          cells: this.values.map(({ type }, at) =>
            cellOf(row[at * 2] as string | null, row[at * 2 + 1] as boolean, type),
          ),
        }));
      }
    } catch (error) {
      throw explained(error);
    }
  }
}
