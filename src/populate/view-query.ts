import { printedText } from '../columns/cell.js';
import { aType, type Column } from '../columns/column-type.js';
import { BadDataError, UsageError } from '../diagnostics/errors.js';
import { didYouMean, quoted } from '../diagnostics/wording.js';
import { sqlName } from '../duckdb/sql-text.js';
import type { TimeZone } from '../time/time-zone.js';
import { toStored } from './stored-text.js';
import type { Dialect, Parameter } from './target.js';

const COMPARISONS = ['=', '!=', '<', '<=', '>', '>='] as const;
const FILTER = /^\s*(\w+)(?:\s*(!=|<=|>=|[=<>~])\s*(.*)|\s+(is null|is not null)\s*)$/is;

export interface Filter {
  readonly column: string;
  /** `~` finds a part of a string. */
  readonly operator: (typeof COMPARISONS)[number] | '~' | 'is null' | 'is not null';
  /** As Lakeweir prints it. It is always bound as a parameter. */
  readonly value?: string | undefined;
}

export interface Sort {
  readonly column: string;
  readonly descending?: boolean | undefined;
}

export interface ViewQuery {
  /** A row must pass them all. */
  readonly filters?: readonly Filter[] | undefined;
  readonly sort?: readonly Sort[] | undefined;
  readonly limit?: number | undefined;
  readonly offset?: number | undefined;
}

/** What a query is on: a local table, or an entity's Stage. */
export interface ViewedTable {
  /** For messages. */
  readonly noun: string;
  readonly name: string;
  readonly columns: readonly Column[];
  /** These are never null. */
  readonly key: readonly string[];
  /** Together they tell rows apart. Without any, the dialect's `rowId` does. */
  readonly unique: readonly string[];
}

export type ViewDialect = Pick<Dialect, 'asText' | 'comparable' | 'contains' | 'rowId'>;

/** From text such as `amount>=100`, `name~Ann` or `note is null`. */
export function parseFilter(text: string): Filter {
  const [, column, sign, value, words] = FILTER.exec(text) ?? [];
  if (column === undefined) {
    throw new UsageError(
      `${quoted(text)} is not a filter. Write a column, one of = != < <= > >= ~ and a value, like "amount>=100", or "note is null".`,
    );
  }
  return { column, operator: (sign ?? words!.toLowerCase()) as Filter['operator'], value };
}

/** From `amount`, `amount:asc`, `amount:desc` or `-amount`. */
export const parseSort = (text: string): Sort => ({
  column: text.replace(/^-|:(asc|desc)$/i, ''),
  descending: /^-|:desc$/i.test(text),
});

/** A query as SQL. Only names from the table's definition and fixed words enter its text. */
export class ViewSql {
  readonly parameters: Parameter[] = [];
  readonly count: string;
  readonly page: string;
  readonly #table: ViewedTable;
  readonly #dialect: ViewDialect;
  readonly #zone: TimeZone;

  constructor(table: ViewedTable, dialect: ViewDialect, zone: TimeZone, query: ViewQuery) {
    this.#table = table;
    this.#dialect = dialect;
    this.#zone = zone;
    const { filters = [], sort = [], limit = Number.MAX_SAFE_INTEGER, offset = 0 } = query;
    if (![limit, offset].every((each) => Number.isSafeInteger(each) && each >= 0)) {
      throw new UsageError('A limit and an offset are whole numbers, 0 or more.');
    }
    const conditions = ['true', ...filters.map((filter) => this.#condition(filter))];
    const rows = `FROM ${sqlName(table.name)} _row WHERE ${conditions.join(' AND ')}`;
    const fields = table.columns.map(({ name, type }) => dialect.asText(sqlName(name), type));
    const chosen = sort.map(({ column, descending }) => {
      const nulls = table.key.includes(column) ? '' : 'NULLS LAST';
      return `${this.#comparable(column)} ${descending ? 'DESC' : 'ASC'} ${nulls}`;
    });
    // Ties have one order too, so that pages neither overlap nor leave gaps.
    const { unique } = table;
    const ties = unique.length > 0 ? unique.map((name) => this.#comparable(name)) : [dialect.rowId];
    this.count = `SELECT count(*) ${rows}`;
    this.page = `SELECT ${fields} ${rows} ORDER BY ${[...chosen, ...ties]} LIMIT ${limit} OFFSET ${offset}`;
  }

  #column(name: string): Column {
    const { columns } = this.#table;
    const column = columns.find((each) => each.name === name);
    if (column) return column;
    const names = columns.map((each) => each.name);
    throw new UsageError(
      `${this.#table.noun} ${this.#table.name} has no column ${quoted(name)}.${didYouMean(name, names)}`,
    );
  }

  #comparable(name: string): string {
    return this.#dialect.comparable(`_row.${sqlName(name)}`, this.#column(name).type);
  }

  #condition({ column: name, operator, value = '' }: Filter): string {
    const { type } = this.#column(name);
    if (operator === 'is null' || operator === 'is not null') return `${sqlName(name)} ${operator}`;
    const refuse = (fault: string): never => {
      throw new UsageError(`The filter on ${name}: ${fault}.`);
    };
    if (operator !== '~' && !COMPARISONS.includes(operator)) refuse('its operator is unknown');
    if (operator === '~' && type.kind !== 'string') refuse(`~ needs a string, not ${aType(type)}`);
    try {
      this.parameters.push(toStored(type, printedText(type, value, this.#zone)));
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      refuse(error.message);
    }
    const bound = `$${this.parameters.length}`;
    if (operator === '~') return this.#dialect.contains(sqlName(name), bound);
    const comparison = `${this.#comparable(name)} ${operator} ${this.#dialect.comparable(bound, type)}`;
    return operator === '!=' ? `(${comparison} OR ${sqlName(name)} IS NULL)` : comparison;
  }
}
