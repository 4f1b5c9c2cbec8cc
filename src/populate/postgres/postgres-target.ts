import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import type { Column } from '../../columns/column-type.js';
import { formsOf } from '../../columns/type-forms.js';
import { codeOf, LakeweirError, messageOf, OutageError } from '../../diagnostics/errors.js';
import { sqlName, sqlString } from '../../duckdb/sql-text.js';
import type { Dialect, Load, Parameter, Target, TextRow } from '../target.js';
import { binaryRows } from './binary-rows.js';
import { BY_LOOK_UPS, mergeSql, suitsMergeSql, upsertSql } from './replace-sql.js';

const CONNECT_TIMEOUT_MS = 10_000;
const CHANGES = '_lakeweir_changes';
const ROWS_PER_PAGE = 2000;
/** A lost connection, a server that is stopping or full, or a deadlock: a retry helps. */
const PASSING_STATES = /^(08|57P0[1-35]|53300|40)/;
const UNREACHABLE = /^(ECONN|ETIMEDOUT|EPIPE|EHOST|ENET|ENOTFOUND|EAI_AGAIN|ENOENT)/;
const AS_SENT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;

const DIALECT: Dialect = {
  typeName: (type) => formsOf(type).postgres,
  asText: (sql, { kind }) => {
    if (kind === 'boolean') return `${sql}::int`;
    return kind === 'timestamp' ? `to_char(${sql}, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')` : sql;
  },
  comparable: (sql) => sql,
  contains: (textSql, partSql) => `strpos(${textSql}, ${partSql}) > 0`,
  rowId: 'ctid',
  holdsNul: false,
  upsertsInKeyOrder: true,
  clustersBy: () => false,
};

export class PostgresTarget implements Target {
  readonly dialect = DIALECT;
  readonly place: string;
  readonly #client: pg.Client;
  /** The table that this transaction made, which has no index and no readers yet. */
  #created: string | undefined;
  #isConnected = false;

  private constructor(url: string) {
    this.#client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'lakeweir',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
      types: AS_SENT,
    });
    // The call under way, or the next one, fails too.
    this.#client.on('error', () => {});
    const { host, port, database } = this.#client;
    this.place = `${host}:${port}/${database}`;
  }

  static async open(url: string): Promise<PostgresTarget> {
    const target = new PostgresTarget(url);
    try {
      await target.#client.connect().catch((error) => target.#fail(error));
      target.#isConnected = true;
      // A server's or a role's own settings must not change how values are read or printed.
      await target.run(
        `SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET extra_float_digits = 3;
         SET client_encoding = 'UTF8'`,
      );
      return target;
    } catch (error) {
      await target.close();
      throw error;
    }
  }

  async tryBegin(lockName: string): Promise<boolean> {
    await this.run('BEGIN ISOLATION LEVEL READ COMMITTED');
    const [row] = await this.rows('SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))', [
      `lakeweir.${lockName}`,
    ]);
    if (row![0] !== 't') await this.run('ROLLBACK');
    return row![0] === 't';
  }

  async run(sql: string, parameters?: readonly Parameter[]): Promise<number> {
    return (await this.#query(sql, parameters)).rowCount ?? 0;
  }

  async rows(sql: string, parameters?: readonly Parameter[]): Promise<TextRow[]> {
    return (await this.#query(sql, parameters)).rows;
  }

  async *stream(sql: string, parameters: readonly Parameter[]): AsyncGenerator<TextRow[]> {
    await this.run('BEGIN READ ONLY');
    await this.run(`DECLARE page NO SCROLL CURSOR FOR ${sql}`, parameters);
    for (;;) {
      const page = await this.rows(`FETCH ${ROWS_PER_PAGE} FROM page`);
      if (page.length === 0) break;
      yield page;
    }
    await this.run('COMMIT');
  }

  /** The mark is on Lakeweir's own column, so that the table's comment stays the user's. */
  async create(table: string, definitions: readonly string[], mark: string): Promise<void> {
    await this.run(
      `CREATE TABLE ${sqlName(table)} (${definitions.join(', ')});
       COMMENT ON COLUMN ${sqlName(table)}._inserted_at IS 'lakeweir:${mark}'`,
    );
    this.#created = table;
  }

  async markOf(table: string): Promise<string | undefined> {
    const [row] = await this.rows(
      `SELECT (SELECT col_description(id, attnum) FROM pg_attribute
               WHERE attrelid = id AND attname = '_inserted_at')
       FROM to_regclass($1) id WHERE id IS NOT NULL`,
      [sqlName(table)],
    );
    return row && (/^lakeweir:(\w+)$/.exec(row[0] ?? '')?.[1] ?? '');
  }

  async indexKey(table: string, key: readonly string[]): Promise<void> {
    if (this.#created !== table) return;
    await this.run(`ALTER TABLE ${sqlName(table)} ADD PRIMARY KEY (${key.map(sqlName)})`);
  }

  /** TRUNCATE would lock readers out, and show an empty table to those with an older snapshot. */
  empty(table: string): Promise<number> {
    return this.run(`DELETE FROM ${sqlName(table)}`);
  }

  /** The stamp is the column's default for a while, and setting that would lock readers out. */
  takesStamp(table: string): boolean {
    return this.#created === table;
  }

  async load({ stamp, ...load }: Load): Promise<number> {
    if (load.replacesBy) return this.#upsert({ ...load, stamp });
    if (stamp === undefined) return this.#copy(load);
    const alter = `ALTER TABLE ${sqlName(load.table)} ALTER ${sqlName(load.columns.at(-1)!.name)}`;
    await this.run(`${alter} SET DEFAULT ${sqlString(stamp)}`);
    const rows = await this.#copy({ ...load, columns: load.columns.slice(0, -1) });
    await this.run(`${alter} DROP DEFAULT`);
    return rows;
  }

  async close(): Promise<void> {
    await this.#client.end().catch(() => {});
  }

  /** COPY can't replace a row, so the lines pass through a table, which keeps their order. */
  async #upsert(load: Load): Promise<number> {
    const { stamp, lines } = load;
    const columns = stamp === undefined ? load.columns : load.columns.slice(0, -1);
    const definitions = columns.map(
      ({ name, type }) => `${sqlName(name)} ${DIALECT.typeName(type)}`,
    );
    await this.run(`CREATE TEMP TABLE ${CHANGES} (${definitions})`);
    await this.#copy({ table: CHANGES, columns, lines });
    const stamped = stamp === undefined ? '' : `, ${sqlString(stamp)}::timestamptz AS _inserted_at`;
    const merges = await this.#isTrue(suitsMergeSql(load));
    if (merges) await this.run(BY_LOOK_UPS);
    const rows = await this.run(
      (merges ? mergeSql : upsertSql)(load, `SELECT *${stamped} FROM ${CHANGES}`),
    );
    await this.run(`DROP TABLE ${CHANGES}`);
    return rows;
  }

  async #copy({ table, columns, lines }: Load): Promise<number> {
    const names = columns.map(({ name }) => sqlName(name));
    const isBinary = await this.#hasTypes(table, columns);
    const options = `FORMAT ${isBinary ? 'binary' : 'text'}, FREEZE ${this.#created === table}`;
    const copy = this.#client.query(
      copyFrom(`COPY ${sqlName(table)} (${names}) FROM STDIN (${options})`),
    );
    // Not `pipeline`: destroying this stream waits for a reply, which a lost server never sends.
    let failure: unknown;
    let wake = (): void => {};
    copy.on('error', (error) => {
      failure ??= error;
      wake();
    });
    const send = async (start: (done: () => void) => void): Promise<void> => {
      if (!failure) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          start(resolve);
        });
      }
      if (failure) this.#fail(failure);
    };
    const chunks = isBinary ? binaryRows(lines('counts'), columns) : lines('printed');
    for await (const chunk of chunks) await send((done) => copy.write(chunk, done));
    await send((done) => copy.end(done));
    return copy.rowCount;
  }

  /** The table's owner may have changed a column's type. Binary values would then be misread. */
  #hasTypes(table: string, columns: readonly Column[]): Promise<boolean> {
    const typed = columns.map(
      ({ name, type }) =>
        `(${sqlString(name)}::name, ${sqlString(DIALECT.typeName(type))}::regtype)`,
    );
    return this.#isTrue(
      `SELECT count(*) = ${columns.length} FROM pg_attribute
       WHERE attrelid = to_regclass(${sqlString(sqlName(table))}) AND (attname, atttypid) IN (VALUES ${typed})`,
    );
  }

  async #isTrue(select: string): Promise<boolean> {
    return (await this.rows(select))[0]?.[0] === 't';
  }

  #query(text: string, parameters: readonly Parameter[] = []): Promise<pg.QueryArrayResult> {
    return this.#client
      .query({ text, values: [...parameters], rowMode: 'array' })
      .catch((error) => this.#fail(error));
  }

  /** The error is not kept as a cause, since it can lead to the client and its password. */
  #fail(error: unknown): never {
    const code = codeOf(error) ?? '';
    const text = messageOf(error) || code;
    const isOutage =
      error instanceof pg.DatabaseError
        ? PASSING_STATES.test(code)
        : this.#isConnected || UNREACHABLE.test(code) || /timeout|terminated/i.test(text);
    if (isOutage) throw new OutageError(`PostgreSQL at ${this.place} is away: ${text}.`);
    const { detail, hint } = error as pg.DatabaseError;
    const advice = this.#isConnected ? hint : "Check the local table's database URL.";
    throw new LakeweirError(
      [`PostgreSQL at ${this.place}: ${text}.`, detail, advice].filter(Boolean).join(' '),
    );
  }
}
