import { formsOf } from '../../columns/type-forms.js';
import { LakeweirError, OutageError } from '../../diagnostics/errors.js';
import { sqlName } from '../../duckdb/sql-text.js';
import type { Dialect, Load, Parameter, Target, TextRow } from '../target.js';
import type { Connection } from './connection.js';
import { giveBackThread, takeThread } from './spare-thread.js';
import type { Reply } from './thread.js';

/** Enough that the thread never waits for its next lines. */
const CHUNKS_IN_FLIGHT = 4;
/** A double tells any two decimals of this many digits apart. */
const DOUBLE_DIGITS = 15;

const DIALECT: Dialect = {
  typeName: (type) => formsOf(type).sqlite,
  asText: (sql) => sql,
  comparable: (sql, type) => {
    if (type.kind !== 'decimal') return sql;
    return type.precision <= DOUBLE_DIGITS ? `CAST(${sql} AS REAL)` : `decimal_order(${sql})`;
  },
  contains: (textSql, partSql) => `instr(${textSql}, ${partSql}) > 0`,
  rowId: '_rowid_',
  holdsNul: true,
  upsertsInKeyOrder: false,
  clustersBy: (key) => key.length === 1 && ['int', 'long'].includes(key[0]!.type.kind),
};

const indexName = (mark: string): string => sqlName(`_lakeweir_key_${mark}`);

export class SqliteTarget implements Target {
  readonly dialect = DIALECT;
  readonly place: string;
  readonly #thread = takeThread();
  readonly #waiting: ((reply: Reply) => void)[] = [];
  readonly #purpose: 'read' | 'write';
  #crash: Reply | undefined;

  private constructor(path: string, purpose: 'read' | 'write') {
    this.#purpose = purpose;
    this.place = path;
    this.#thread.on('message', (reply: Reply) => this.#waiting.shift()!(reply));
    this.#thread.on('error', ({ message }) => {
      this.#crash = { message };
      for (const answer of this.#waiting.splice(0)) answer(this.#crash);
    });
  }

  static async open(path: string, purpose: 'read' | 'write'): Promise<SqliteTarget> {
    const target = new SqliteTarget(path, purpose);
    await target.#call('open', path, purpose).catch(async (error) => {
      await target.close();
      throw error;
    });
    return target;
  }

  tryBegin(): Promise<boolean> {
    return this.#call('tryBegin');
  }

  run(sql: string, parameters: readonly Parameter[] = []): Promise<number> {
    return this.#call('run', sql, parameters);
  }

  rows(sql: string, parameters: readonly Parameter[] = []): Promise<TextRow[]> {
    return this.#call('rows', sql, parameters);
  }

  async *stream(sql: string, parameters: readonly Parameter[]): AsyncGenerator<TextRow[]> {
    await this.#call('startResult', sql, parameters);
    for (let next = this.#call('nextPage'); ;) {
      const page = await next;
      if (page.length === 0) return;
      next = this.#call('nextPage');
      yield page;
    }
  }

  /** SQLite keeps the statement's text, comments included. */
  async create(table: string, definitions: readonly string[], mark: string): Promise<void> {
    await this.run(
      `CREATE TABLE ${sqlName(table)} (/* lakeweir:${mark} */ ${definitions.join(', ')})`,
    );
  }

  async markOf(table: string): Promise<string | undefined> {
    const [row] = await this.rows(
      `SELECT sql FROM sqlite_master WHERE name = $1 COLLATE NOCASE AND type <> 'trigger'`,
      [table],
    );
    return row && (/\/\* lakeweir:(\w+) \*\//.exec(row[0] ?? '')?.[1] ?? '');
  }

  async indexKey(table: string, key: readonly string[], mark: string): Promise<void> {
    await this.run(
      `CREATE UNIQUE INDEX IF NOT EXISTS ${indexName(mark)} ON ${sqlName(table)} (${key.map(sqlName)})`,
    );
  }

  async empty(table: string, mark: string): Promise<number> {
    const removed = await this.run(`DELETE FROM ${sqlName(table)}`);
    await this.run(`DROP INDEX IF EXISTS ${indexName(mark)}`);
    return removed;
  }

  takesStamp(): boolean {
    return true;
  }

  async load({ lines, ...load }: Load): Promise<number> {
    await this.#call('startLoad', load);
    const inFlight: Promise<number>[] = [];
    let rows = 0;
    for await (const chunk of lines('printed')) {
      inFlight.push(this.#call('insert', chunk));
      if (inFlight.length >= CHUNKS_IN_FLIGHT) rows += await inFlight.shift()!;
    }
    for (const inserted of inFlight) rows += await inserted;
    return rows;
  }

  async close(): Promise<void> {
    const closing = this.#call('close');
    // The thread may go to another target, which a late call must not reach.
    this.#crash = { message: 'the connection is closed' };
    const isClosed = await closing.then(
      () => true,
      () => false,
    );
    // A writer's thread has grown, so it is not kept.
    if (isClosed && this.#purpose === 'read') await giveBackThread(this.#thread);
    else await this.#thread.terminate();
  }

  #call<Method extends keyof Connection>(
    method: Method,
    ...args: Parameters<Connection[Method]>
  ): Promise<ReturnType<Connection[Method]>> {
    const answered = new Promise<Reply>((answer) => {
      if (this.#crash) return answer(this.#crash);
      this.#waiting.push(answer);
      const moved = args.flatMap((arg) =>
        Buffer.isBuffer(arg) ? [arg.buffer as ArrayBuffer] : [],
      );
      this.#thread.postMessage([method, ...args], moved);
    }).then((reply) => {
      if ('result' in reply) return reply.result as ReturnType<Connection[Method]>;
      const Failure = reply.isBusy ? OutageError : LakeweirError;
      throw new Failure(`SQLite database ${this.place}: ${reply.message}.`);
    });
    // A call that was sent ahead is never awaited when an earlier one fails.
    answered.catch(() => {});
    return answered;
  }
}
