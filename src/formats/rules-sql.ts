/** The metamodel's rules from `default` on, as SQL around rows that already have their types. */
import { aType } from '../columns/column-type.js';
import { formsOf } from '../columns/type-forms.js';
import { BadDataError, LakeweirError, messageOf } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName, sqlString } from '../duckdb/sql-text.js';
import type { TimeZone } from '../time/time-zone.js';
import { ColumnReader } from './column-reader.js';
import type { ColumnRules, Metamodel } from './metamodel.js';
import type { RowFault } from './typed-table.js';
import { exactlySql, type SqlValue, textSql } from './value-sql.js';

/** A user's expression. The line end closes a comment in it. */
const enclosed = (expression: string): string => `(${expression}\n)`;

/** One way for a row to be bad. Both expressions see the rows that `Rules` has derived. */
interface Breach {
  readonly condition: string;
  /** The offending value, as text. */
  readonly value: string;
  explain(value: string | null): RowFault;
}

/** A `default` or `transform`: what it computes, before that is proved to fit the column. */
interface Derivation {
  readonly column: ColumnRules;
  readonly rule: 'default' | 'transform';
  readonly value: SqlValue;
}

const typedNulls = (columns: readonly ColumnRules[]): string =>
  columns
    .map(({ name, type }) => `CAST(NULL AS ${formsOf(type).duckdb}) AS ${sqlName(name)}`)
    .join(', ');

export class Rules {
  readonly #metamodel: Metamodel;
  readonly #zone: TimeZone;
  readonly #derivations: Derivation[] = [];

  private constructor(metamodel: Metamodel, zone: TimeZone) {
    this.#metamodel = metamodel;
    this.#zone = zone;
  }

  /** Throws a LakeweirError that names the rule which is wrong. */
  static async compile(database: DuckDb, metamodel: Metamodel, zone: TimeZone): Promise<Rules> {
    const rules = new Rules(metamodel, zone);
    const inRule = async (
      place: string,
      text: string | undefined,
      work: (text: string) => unknown,
    ): Promise<void> => {
      try {
        if (text !== undefined) await work(text);
      } catch (error) {
        const cause = messageOf(error)
          .split('\n\n')[0]!
          .replace(/^\w[\w ]* Error: /, '')
          .replaceAll('\n', ' ');
        throw new LakeweirError(`${place} ${quoted(text!)}: ${cause}`, { cause: error });
      }
    };
    const condition = async (expression: string): Promise<void> => {
      const { type } = await rules.#typed(database, expression);
      if (type !== 'BOOLEAN') throw new Error(`it gives ${type}, but must be true or false.`);
    };
    for (const column of metamodel.columns) {
      const place = `column ${column.name},`;
      await inRule(`${place} format`, column.format, () => new ColumnReader(column, {}, zone));
      await inRule(`${place} default`, column.default, async (text) => {
        const value = await rules.#typed(database, defaultSql(column, text, zone));
        rules.#derivations.push({ column, rule: 'default', value });
      });
      await inRule(`${place} transform`, column.transform, async (text) => {
        rules.#derivations.push({
          column,
          rule: 'transform',
          value: await rules.#typed(database, text),
        });
      });
      await inRule(`${place} check`, column.check, condition);
    }
    await inRule('where', metamodel.where, condition);
    await inRule('deleteWhen', metamodel.deleteWhen, condition);
    return rules;
  }

  /** The columns without which no row can pass. */
  get neededColumns(): string[] {
    const { columns, key, deleteWhen } = this.#metamodel;
    return columns
      .filter((column) => column.default === undefined && column.transform === undefined)
      .filter(({ name, required }) => key.includes(name) || (required && deleteWhen === undefined))
      .map(({ name }) => name);
  }

  get canReject(): boolean {
    return this.#apply('', true).breaches.length > 0;
  }

  /**
   * What a sink gets, from a SELECT of the typed columns and `_file`. It fails on a bad row, unless
   * those are to be dropped, and advances the sequence for each row that `where` filters. It ends
   * with the columns that are named to be `kept`.
   */
  select(rows: string, sequence: string, badRows: 'fail' | 'drop', ...kept: string[]): string {
    const { columns, where } = this.#metamodel;
    const { sql, breaches } = this.#apply(rows, badRows === 'drop');
    const cases: string[] = [];
    if (breaches.length > 0) {
      const isBad = breaches.map(({ condition }) => `(${condition})`).join(' OR ');
      cases.push(`WHEN ${isBad} THEN ${badRows === 'drop' ? 'false' : "error('bad row')"}`);
    }
    if (where !== undefined) {
      // A row that deletes may lack what `where` asks about.
      cases.push(`WHEN NOT coalesce(${enclosed(where)}, _deleted) THEN nextval('${sequence}') < 0`);
    }
    const filter = cases.length > 0 ? `WHERE CASE ${cases.join(' ')} ELSE true END` : '';
    const names = [...columns.map(({ name }) => sqlName(name)), '_file', '_deleted', ...kept];
    return `SELECT ${names.join(', ')} FROM (${sql}) ${filter}`;
  }

  /** The first bad rows of a SELECT that also has `_row`, a number that rises. */
  async faults(
    database: DuckDb,
    rows: string,
    limit: number,
  ): Promise<{ row: number; fault: RowFault }[]> {
    const { sql, breaches } = this.#apply(rows, true);
    const cases = breaches.map(
      ({ condition, value }, at) => `WHEN ${condition} THEN {breach: ${at}, value: ${value}}`,
    );
    const found = await database.rows<{
      _row: bigint;
      _breach: { breach: number; value: string | null };
    }>(
      `SELECT _row, CASE ${cases.join(' ')} END AS _breach FROM (${sql}) WHERE _breach IS NOT NULL ORDER BY _row LIMIT ${limit}`,
    );
    return found.map(({ _row, _breach }) => ({
      row: Number(_row),
      fault: breaches[_breach.breach]!.explain(_breach.value),
    }));
  }

  /** The numbers of the first rows that are bad, or that a guarded SELECT doubts. */
  async doubted(database: DuckDb, rows: string, limit: number): Promise<number[]> {
    const { sql, breaches } = this.#apply(rows, true);
    const conditions = ['_is_doubted', ...breaches.map(({ condition }) => `(${condition})`)];
    const found = await database.rows<{ _row: bigint }>(
      `SELECT _row FROM (${sql}) WHERE ${conditions.join(' OR ')} LIMIT ${limit}`,
    );
    return found.map(({ _row }) => Number(_row)).sort((left, right) => left - right);
  }

  /** With `isGuarded`, an expression that fails on a row makes that row bad, not the query. */
  #apply(rows: string, isGuarded: boolean): { sql: string; breaches: Breach[] } {
    const { columns, key, where, deleteWhen } = this.#metamodel;
    const breaches: Breach[] = [];
    // Outside a CASE, DuckDB would compute a repeated expression ahead of its TRY.
    const run = (sql: string): string =>
      isGuarded ? `CASE WHEN _file <> '' THEN TRY(${sql}) END` : sql;
    const fails = (sql: string): string =>
      isGuarded ? `${run(`${sql} IS NULL`)} IS NULL` : 'false';
    const shown = ({ name }: ColumnRules): string => `CAST(${sqlName(name)} AS VARCHAR)`;
    const breach = (
      column: ColumnRules | undefined,
      condition: string,
      value: string,
      cause: (value: string) => string,
    ): void => {
      if (condition === 'false') return;
      breaches.push({
        condition,
        value,
        explain: (text) => ({
          column: column?.name,
          cause: cause(text === null ? 'no value' : quoted(text)),
        }),
      });
    };

    let sql = rows;
    for (const rule of ['default', 'transform']) {
      const derived: string[] = [];
      const replaced: string[] = [];
      this.#derivations.forEach(({ column, value, ...derivation }, at) => {
        if (derivation.rule !== rule) return;
        const name = sqlName(column.name);
        const applies = rule === 'default' ? `${name} IS NULL` : 'true';
        const result = { sql: `_result${at}`, type: value.type };
        const exact = exactlySql(result, column.type, this.#zone);
        derived.push(`CASE WHEN ${applies} THEN ${run(value.sql)} END AS ${result.sql}`);
        replaced.push(`${rule === 'default' ? `coalesce(${name}, ${exact})` : exact} AS ${name}`);
        if (isGuarded) {
          derived.push(
            `${applies} AND ${fails(value.sql)} AS _fails${at}, ${shown(column)} AS _given${at}`,
          );
          breach(
            column,
            `_fails${at}`,
            `_given${at}`,
            (text) => `its ${rule} can't be computed for ${text}.`,
          );
        }
        breach(
          column,
          `${result.sql} IS NOT NULL AND ${name} IS NULL`,
          textSql(result),
          (text) =>
            `its ${rule} gives ${text}, which is not exactly ${aType(column.type)}. Round it in the ${rule}, or change the type.`,
        );
      });
      if (derived.length === 0) continue;
      sql = `SELECT * REPLACE (${replaced.join(', ')}) FROM (SELECT *, ${derived.join(', ')} FROM (${sql}))`;
    }
    sql = `SELECT *, coalesce(${run(enclosed(deleteWhen ?? 'false'))}, false) AS _deleted FROM (${sql})`;

    for (const column of columns) {
      const name = sqlName(column.name);
      const isKey = key.includes(column.name);
      const applies = isKey || deleteWhen === undefined ? '' : 'NOT _deleted AND ';
      if (isKey || column.required) {
        const isMissing =
          column.type.kind === 'string' ? `(${name} IS NULL OR ${name} = '')` : `${name} IS NULL`;
        breach(
          column,
          applies + isMissing,
          'NULL',
          () => `it is empty, but ${isKey ? 'is part of the key' : 'is required'}.`,
        );
      }
      if (column.check !== undefined) {
        const check = enclosed(column.check);
        breach(
          column,
          `${applies}(${run(check)} IS FALSE OR ${fails(check)})`,
          shown(column),
          (text) => `${text} fails the check ${column.check}.`,
        );
      }
    }
    for (const [rule, expression] of Object.entries({ deleteWhen, where })) {
      if (expression === undefined) continue;
      breach(
        undefined,
        fails(enclosed(expression)),
        'NULL',
        () => `${rule} can't be computed for this row: ${expression}.`,
      );
    }
    return { sql, breaches };
  }

  async #typed(database: DuckDb, expression: string): Promise<SqlValue> {
    const sql = enclosed(expression);
    const from = `FROM (SELECT ${typedNulls(this.#metamodel.columns)}, '' AS _file)`;
    // Only one expression can stand in both brackets, and WHERE takes none that spans rows.
    const [result] = await database.describe(
      `SELECT ${sql} ${from} WHERE [${expression}\n] IS NULL`,
    );
    await database.describe(`SELECT TRY(${sql}) ${from}`).catch((cause) => {
      throw new Error('it must follow from the row alone, with no subquery or random value.', {
        cause,
      });
    });
    return { sql, type: result!.type.replace('"NULL"', 'INTEGER') };
  }
}

/** A default is a value, with or without SQL's quotes, or else for any type but string it is SQL. */
function defaultSql(column: ColumnRules, text: string, zone: TimeZone): string {
  const literal = /^'((?:[^']|'')*)'$/.exec(text)?.[1]?.replaceAll("''", "'");
  const read = (rules: ColumnRules): string => {
    const value = new ColumnReader(rules, { decimalMark: '.' }, zone).read(literal ?? text);
    return `CAST(${value === null ? 'NULL' : sqlString(value)} AS ${formsOf(column.type).duckdb})`;
  };
  let refusal: unknown;
  for (const format of new Set([column.format, undefined])) {
    try {
      return read({ ...column, trim: false, format });
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      refusal = error;
    }
  }
  if (literal !== undefined || !/[a-z_]{2}/i.test(text)) throw refusal;
  return text;
}
