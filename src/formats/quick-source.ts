/** What a format gives to `quickSelect`, and the spellings that DuckDB's own casts read exactly. */
import { writeFile } from 'node:fs/promises';
import type { ColumnType } from '../columns/column-type.js';
import { formsOf } from '../columns/type-forms.js';
import type { TimeZone } from '../time/time-zone.js';
import { type ColumnReader, isNumeric } from './column-reader.js';
import type { Content } from './content.js';
import type { OddLineJudge } from './line-scan.js';
import type { Metamodel } from './metamodel.js';
import type { ProvedText } from './text-slices.js';
import type { TypedTable } from './typed-table.js';
import { isSqlFormat, type SqlValue, sqlFormatPattern, TIME_OF_DAY } from './value-sql.js';

export interface QuickContext {
  readonly metamodel: Metamodel;
  readonly zone: TimeZone;
  /** For a copy of a text that DuckDB can't read where it is. */
  readonly copyPath: string;
  /** For a scan, given the pattern of any one row. */
  judgeOf(rowPattern: string): OddLineJudge;
}

export interface QuickCell extends SqlValue {
  /** It is the column's value already, and needs no check. */
  readonly isExact?: boolean;
  /** The text that it was cast from, where a failed cast gives NULL. */
  readonly given?: string;
  /** It is a text that has this format's pattern. */
  readonly provedFormat?: string | undefined;
}

/** How DuckDB reads a text. */
export interface Scan {
  /** What follows FROM, for the file or for a text like it. */
  from(path: string): string;
  /** By column. Undefined for one that the file lacks. */
  readonly cells: readonly (QuickCell | undefined)[];
}

export interface TextSource {
  readonly text: ProvedText;
  scan(read: typeof fieldRead): Scan;
}

/** In UTF-8, a character that `String.prototype.trim` takes off. */
export const SPACE =
  '(?:[\\t-\\r ]|\\xc2\\xa0|\\xe1\\x9a\\x80|\\xe2\\x80[\\x80-\\x8a\\xa8\\xa9\\xaf]|\\xe2\\x81\\x9f|\\xe3\\x80\\x80|\\xef\\xbb\\xbf)';

const DAY = '(?!0000)\\d\\d\\d\\d-\\d\\d-\\d\\d';

/** Whether `1.234` has a decimal point in this column, if the whole file proves to be plain. */
export function isPlainlyPointed(reader: ColumnReader, typed: TypedTable): boolean {
  const style = typed.styleOf(reader);
  if (style !== undefined) return style === 0;
  const isCommaInSight = typed.readers.some(
    (peer) => isNumeric(peer.column.type) && peer.style === 1,
  );
  return (typed.table.delimiter ?? ',') === ',' && !isCommaInSight;
}

/** Texts that DuckDB refuses, or else casts to what `ColumnReader` makes of them. */
export function plainPattern(type: ColumnType, zone: TimeZone, isPointed: boolean): string {
  const fraction = (digits: number): string =>
    isPointed && digits > 0 ? `(?:\\.\\d{1,${digits}})?` : '';
  switch (type.kind) {
    case 'int':
    case 'long':
      return '-?\\d+';
    case 'decimal':
      return `-?\\d+${fraction(type.scale)}`;
    case 'double':
      return `-?\\d{1,15}${fraction(40)}(?:[eE][+-]?\\d\\d?)?`;
    case 'boolean':
      return '(?:[Tt]rue|[Ff]alse|TRUE|FALSE|[01])';
    case 'date':
      return DAY;
    case 'timestamp':
      return `${DAY}[T ]${TIME_OF_DAY}Z${zone.name === 'UTC' ? '?' : ''}`;
    case 'string':
      throw new Error('Each format spells a string in its own way.');
  }
}

/** The format of a column's texts, if a scan can take its pattern: one in ASCII, with no quote, that matches no text in two ways. */
export function scannedFormat(
  reader: ColumnReader,
  typed: TypedTable,
): { readonly format: string; readonly pattern: string } | undefined {
  const format = reader.formatIn(typed.styleOf(reader)) ?? '';
  if (!/^(?:%-?\w|[ ,./:T-])+$/.test(format) || !isSqlFormat(format)) return undefined;
  const { type, format: declared } = reader.column;
  return { format, pattern: sqlFormatPattern(type, format, declared !== undefined) };
}

/** Whether the metamodel leaves a plain spelling its plain meaning. */
export const mayBePlain = (
  reader: ColumnReader,
  typed: TypedTable,
  { nullValues }: Metamodel,
): boolean =>
  nullValues === undefined &&
  (reader.column.format === undefined || scannedFormat(reader, typed) !== undefined);

export interface FieldRead {
  /** The type that DuckDB reads it as. */
  readonly as: string;
  readonly cell: QuickCell;
}

/** A field is text, unless it is known to be a plain value of some column. */
export function fieldRead(field: string, typed: TypedTable, reader?: ColumnReader): FieldRead {
  const provedFormat = reader && scannedFormat(reader, typed)?.format;
  if (!reader || provedFormat)
    return { as: 'VARCHAR', cell: { sql: field, type: 'VARCHAR', provedFormat } };
  const plain = reader.column.type;
  const type = formsOf(plain).duckdb;
  // A plain time is in UTC, and one without a zone is read without asking a calendar.
  return plain.kind === 'timestamp'
    ? {
        as: 'TIMESTAMP',
        cell: { sql: `make_timestamptz(epoch_us(${field}))`, type, isExact: true },
      }
    : { as: type, cell: { sql: field, type, isExact: true } };
}

/** The same, but no value makes DuckDB's reader fail, as 30 February would. */
export function guardedRead(field: string, typed: TypedTable, reader?: ColumnReader): FieldRead {
  const { as } = fieldRead(field, typed, reader);
  const { cell } = fieldRead(`TRY_CAST(${field} AS ${as})`, typed, reader);
  return { as: 'VARCHAR', cell: { ...cell, given: field } };
}

/** The path of a file with the text from a character on, unpacked and in UTF-8. A copy has no byte-order mark. */
export async function readablePath(
  content: Content,
  from: number,
  { copyPath }: QuickContext,
  mustCopy = false,
): Promise<string> {
  async function* rest(): AsyncGenerator<string> {
    let passed = 0;
    for await (const piece of content.text()) {
      yield piece.slice(Math.max(from - passed, 0));
      passed += piece.length;
    }
  }
  if (!mustCopy && !content.isGzipped && content.encoding === 'utf-8' && from === 0)
    return content.path;
  await writeFile(copyPath, rest());
  return copyPath;
}
