/**
 * Exact conversions in SQL, where DuckDB's casts would round, wrap or guess. Each gives NULL for a
 * value that it can't vouch for. What it does give is what `ColumnReader` gives.
 */
import type { ColumnType } from '../columns/column-type.js';
import { formsOf } from '../columns/type-forms.js';
import { sqlString } from '../duckdb/sql-text.js';
import { type TimeZone, UTC } from '../time/time-zone.js';
import { FALSE_WORDS, isNumeric, isTemporal, TRUE_WORDS } from './column-reader.js';
import { epochScaleOf, formatPattern } from './time-spelling.js';

export interface SqlValue {
  readonly sql: string;
  /** As DuckDB's DESCRIBE names it. */
  readonly type: string;
}

const INSTANT_TYPE = 'TIMESTAMP WITH TIME ZONE';
/** It matches no text in two ways, so a scan may use it too. */
export const TIME_OF_DAY = '(?:[01]\\d|2[0-3]):[0-5]\\d(?::[0-5]\\d(?:\\.(?:\\d{1,5}|\\d{6}0*))?)?';
const ISO_CLOCK = `\\d{4}-\\d\\d-\\d\\d[T ]${TIME_OF_DAY}`;
const ISO_OFFSET = '(?:Z|[+-](?:[01]\\d|2[0-3])(?::?[0-5]\\d)?)';
const MIDNIGHT = '[1-9]\\d{3}-\\d\\d-\\d\\d[T ]00:00(?::00(?:\\.0+)?)?Z?';
/** So many digits of microseconds stay between the years 1653 and 2286. */
const EPOCH_DIGITS = 16;
/** What `String.prototype.trim` takes off. */
const WHITESPACE = '[\\t-\\r\\pZ\\x{feff}]';

export function familyOf(type: string): 'number' | 'boolean' | 'time' | 'json' | 'text' {
  if (/\]$|^(STRUCT|TUPLE|MAP|UNION|VARIANT)/.test(type)) return 'json';
  if (/^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*)$/.test(type)) return 'number';
  if (/^(DATE|TIMESTAMP)/.test(type)) return 'time';
  return type === 'BOOLEAN' ? 'boolean' : 'text';
}

export const matches = (text: string, pattern: string): string =>
  `regexp_full_match(${text}, ${sqlString(pattern)})`;

/** NULL where nothing is left. `trim` with so many characters takes five times as long. */
export const trimmedSql = (text: string): string =>
  `nullif(regexp_replace(${text}, '^${WHITESPACE}+|${WHITESPACE}+$', '', 'g'), '')`;

const tryCast = (sql: string, type: ColumnType): string =>
  `TRY_CAST(${sql} AS ${formsOf(type).duckdb})`;

/** An instant as the clocks of UTC show it, whatever the session's zone. */
export const utcClock = (instant: string): string => `make_timestamp(epoch_us(${instant}))`;

/** Any value as text that loses nothing; NULL for bytes that aren't text. */
export function textSql({ sql, type }: SqlValue): string {
  if (type === 'VARCHAR') return sql;
  if (type === 'BLOB') return `TRY(decode(${sql}))`;
  if (familyOf(type) === 'json') return `CAST(to_json(${sql}) AS VARCHAR)`;
  const text = `CAST(${sql} AS VARCHAR)`;
  if (type !== INSTANT_TYPE) return text;
  return `CASE WHEN isfinite(${sql}) THEN CAST(${utcClock(sql)} AS VARCHAR) || 'Z' ELSE ${text} END`;
}

/** The instant of a TIMESTAMP on the zone's clocks, unless they skip or repeat it. */
function instantSql(clock: string, zone: TimeZone): string {
  if (zone.name === 'UTC') return `make_timestamptz(epoch_us(${clock}))`;
  const name = sqlString(zone.name);
  // The instants under the offsets of the day before and the day after.
  const [early, late] = [-1, 1].map(
    (days) =>
      `make_timestamptz(epoch_us(timezone(${name}, ${clock} + to_hours(${days * 24}))) - (${days * 86_400_000_000}))`,
  );
  const [earlyFits, lateFits] = [early, late].map(
    (each) => `(timezone(${name}, ${each}) = ${clock})`,
  );
  return `CASE WHEN ${early} = ${late} THEN ${early} WHEN ${earlyFits} = ${lateFits} THEN NULL WHEN ${earlyFits} THEN ${early} ELSE ${late} END`;
}

/** Whether a date or an instant is in the years 1 to 9999. */
const inRange = (sql: string, type: ColumnType): string =>
  type.kind === 'date'
    ? `${sql} BETWEEN DATE '0001-01-01' AND DATE '9999-12-31'`
    : `${sql} BETWEEN TIMESTAMPTZ '0001-01-01 00:00:00Z' AND TIMESTAMPTZ '9999-12-31 23:59:59.999999Z'`;

/** Whether DuckDB's strptime agrees with ours on the format. */
export function isSqlFormat(format: string): boolean {
  if (epochScaleOf(format) !== undefined) return true;
  const has = (letters: string): boolean => new RegExp(`%-?[${letters}]`).test(format);
  return (
    /^(?:%-?[YymbBdHIMSp]|(?<=%S[.,:]?)%[fg](?![%\d])|[^%])*$/.test(format) &&
    // Parts of no fixed width that touch may be split elsewhere.
    !(format.includes('%-') && /%-?.%/.test(format)) &&
    format === format.trim() &&
    has('Y') !== has('y') &&
    has('m') !== has('bB') &&
    has('d') &&
    has('I') === has('p') &&
    (has('HI') || !has('MSfg'))
  );
}

/** The pattern of a format's years. A zone's offset must not take an instant past 9999. */
function yearsOf(type: ColumnType, format: string, isDeclared: boolean): string {
  // Undeclared, other runs of eight digits are not taken for dates.
  if (!isDeclared && format.includes('%Y%m')) return '(?:19|20)\\d\\d';
  return type.kind === 'date' ? '[1-9]\\d{3}' : '[1-8]\\d{3}';
}

/** The texts that `strptimeSql` refuses or reads as we do, for JavaScript and DuckDB alike. */
export function sqlFormatPattern(type: ColumnType, format: string, isDeclared: boolean): string {
  const pattern = formatPattern(format)
    .replace('\\d{4}', yearsOf(type, format, isDeclared))
    .replace(/\(\?<\w>/g, '(?:');
  return `(?i:${pattern})`;
}

export const strptimeSql = (text: string, format: string): string =>
  `try_strptime(${text}, ${sqlString(format.replaceAll('%-', '%'))})`;

/** A text of one column, and what is worth computing only once for it. */
export interface TextValue {
  readonly text: string;
  /** The result of `guessSql`, or a column that holds it. */
  readonly guess: string;
  readonly format?: string;
}

/** DuckDB's own reading of a text, which `parseSql` then proves or drops. */
export function guessSql(
  text: string,
  type: ColumnType,
  format?: string,
  isDeclared = true,
): string {
  const scale = epochScaleOf(format ?? '');
  if (scale !== undefined) {
    const isCount = matches(text, `-?\\d{1,${EPOCH_DIGITS - scale}}`);
    return `CASE WHEN ${isCount} THEN make_timestamp(CAST(${text} AS BIGINT) * ${10 ** scale}) END`;
  }
  if (format !== undefined) {
    const isOfFormat = matches(text, sqlFormatPattern(type, format, isDeclared));
    return `CASE WHEN ${isOfFormat} THEN ${strptimeSql(text, format)} END`;
  }
  if (type.kind === 'string' || type.kind === 'boolean') return 'NULL';
  if (type.kind !== 'timestamp') return tryCast(text, type);
  // The guess is a time without an offset. The usual shape needs no regular expression.
  return `CASE WHEN suffix(${text}, 'Z') THEN NULL
    WHEN ${text} LIKE '____-__-__ __:__:__' AND ${text}[-1] >= '0' AND ${text} >= '1' AND ${text} < '9' THEN try_strptime(${text}, '%Y-%m-%d %H:%M:%S')
    WHEN ${matches(text, `${ISO_CLOCK}|\\d{4}-\\d\\d-\\d\\d`)} AND ${text} >= '1' AND ${text} < '9' THEN TRY_CAST(${text} AS TIMESTAMP) END`;
}

/** The value of a text in the plain spelling of its type, or in its format. */
export function parseSql(
  { text, guess, format }: TextValue,
  type: ColumnType,
  zone: TimeZone,
): string {
  // Printing the guess again is the cheapest proof.
  const isPrinted = `CAST(${guess} AS VARCHAR) = ${text}`;
  const guessIf = (...proofs: string[]): string =>
    `CASE ${proofs.map((proof) => `WHEN ${proof} THEN ${guess}`).join(' ')} END`;
  switch (type.kind) {
    case 'string':
      return text;
    case 'boolean': {
      const isIn = (words: readonly string[]): string =>
        `lower(${text}) IN (${words.map(sqlString).join(', ')})`;
      return `CASE WHEN ${text} = 'true' THEN true WHEN ${text} = 'false' THEN false WHEN ${isIn(TRUE_WORDS)} THEN true WHEN ${isIn(FALSE_WORDS)} THEN false END`;
    }
    case 'int':
    case 'long':
      return guessIf(isPrinted, matches(text, '[+-]?\\d+(?:\\.00?)?'));
    case 'decimal':
      return guessIf(isPrinted, matches(text, `[+-]?\\d+(?:\\.\\d{0,${type.scale}}0*)?`));
    case 'double':
      return guessIf(
        matches(
          text,
          '[+-]?(?:\\d{1,15}(?:\\.\\d{1,40})?|\\.\\d{1,40})(?:[eE][+-]?\\d\\d?)?|NaN|-?Infinity',
        ),
      );
    case 'date':
      if (format === undefined)
        return guessIf(`strlen(${text}) = 10 AND ${isPrinted}`, matches(text, MIDNIGHT));
      return `CASE WHEN ${guess} = CAST(${guess} AS DATE) THEN CAST(${guess} AS DATE) END`;
    case 'timestamp': {
      const clocks = epochScaleOf(format ?? '') === undefined ? zone : UTC;
      const local = `WHEN ${guess} IS NOT NULL THEN ${instantSql(guess, clocks)}`;
      if (format !== undefined) return `CASE ${local} END`;
      return `CASE ${local}
        WHEN ${text} LIKE '____-__-__T__:__:__Z' AND ${text} >= '1' THEN make_timestamptz(epoch_us(try_strptime(${text}, '%Y-%m-%dT%H:%M:%SZ')))
        WHEN ${matches(text, ISO_CLOCK + ISO_OFFSET)} AND ${text} >= '0002' AND ${text} < '9999' THEN ${tryCast(text, type)}
        WHEN ${matches(text, `${ISO_CLOCK}Z`)} AND ${text} >= '0001' THEN ${tryCast(text, type)}
        WHEN ${text} < '0002' OR ${text} >= '9999' THEN NULL
        WHEN ${matches(text, `${ISO_CLOCK} (?:UTC|GMT)`)} THEN ${instantSql(`TRY_CAST(${text}[:-5] AS TIMESTAMP)`, UTC)}
        WHEN ${matches(text, `${ISO_CLOCK} ${ISO_OFFSET}`)} THEN ${tryCast(`${text}[:11] || replace(${text}[12:], ' ', '')`, type)} END`;
    }
  }
}

/** A value of any type as a column's type. Its SQL is repeated, so it should be a column. */
export function exactlySql(value: SqlValue, type: ColumnType, zone: TimeZone): string {
  const { sql } = value;
  const family = familyOf(value.type);
  const target = formsOf(type).duckdb;
  const cast = tryCast(sql, type);
  const survives = `TRY_CAST(${cast} AS ${value.type}) = ${sql}`;
  if (family === 'time' && isTemporal(type)) {
    const isClock = type.kind === 'timestamp' && !/TZ|ZONE/.test(value.type);
    if (!isClock) return `CASE WHEN ${inRange(cast, type)} AND ${survives} THEN ${cast} END`;
    const clock = `TRY_CAST(${sql} AS TIMESTAMP)`;
    const isInside = `${clock} BETWEEN TIMESTAMP '0001-01-02' AND TIMESTAMP '9999-12-31'`;
    return `CASE WHEN ${isInside} AND TRY_CAST(${clock} AS ${value.type}) = ${sql} THEN ${instantSql(clock, zone)} END`;
  }
  if (value.type === target) return sql;
  const text = textSql(value);
  // Casts between binary and decimal fractions invent digits, so those go by way of the text.
  if (/^(FLOAT|DOUBLE)$/.test(value.type) && isNumeric(type) && type.kind !== 'double') {
    const decimal = tryCast(text, type);
    return `CASE WHEN TRY_CAST(CAST(${decimal} AS VARCHAR) AS ${value.type}) = ${sql} THEN ${decimal} END`;
  }
  const isDecimalToDouble = value.type.startsWith('DECIMAL') && type.kind === 'double';
  if (family === 'number' && isNumeric(type) && !isDecimalToDouble)
    return `CASE WHEN ${survives} THEN ${cast} END`;
  return parseSql({ text, guess: guessSql(text, type) }, type, zone);
}
