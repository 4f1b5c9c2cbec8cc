/** JSON Lines as DuckDB reads them, once a scan has shown flat objects with their keys in one order. */
import type { ColumnType } from '../columns/column-type.js';
import { sqlName, sqlReadPath } from '../duckdb/sql-text.js';
import { type ColumnReader, isNumeric } from './column-reader.js';
import type { JsonTable } from './json-table.js';
import type { LinePart } from './line-matcher.js';
import { bytesPattern, scanLines } from './line-scan.js';
import {
  fieldRead,
  isPlainlyPointed,
  mayBePlain,
  plainPattern,
  type QuickContext,
  type QuickSource,
  readablePath,
  SPACE,
} from './quick-source.js';
import type { TypedTable } from './typed-table.js';

/** DuckDB takes a number by way of a double, which keeps this many digits. */
const DOUBLE_DIGITS = 15;
const UNESCAPED = '[^"\\\\\\0-\\x1f]*';
const CHARACTERS = `${UNESCAPED}(?:\\\\(?:["\\\\/bfnrt]|u[\\da-fA-F]{4})${UNESCAPED})*`;
const TEXT = `"${CHARACTERS}"|null`;
/** White space, or an escape that may be. */
const EDGE = `${SPACE}|\\\\[fnrt]|\\\\u(?:00[02aA].|1680|20[025].|3000|[fF][eE][fF][fF])`;
const SCALAR = `${TEXT}|true|false|-?(?:0|[1-9]\\d*)(?:\\.\\d+)?(?:[eE][+-]?\\d+)?`;

/** The values without quotes that DuckDB reads exactly, if there are any. */
function barePattern(type: ColumnType, { zone }: QuickContext): string | undefined {
  if (type.kind === 'boolean') return 'true|false';
  if (!isNumeric(type)) return undefined;
  // JSON allows no leading zero, and DuckDB drops the sign of a whole zero.
  const number = `(?!-?0\\d|-0[^.])${plainPattern(type, zone, true)}`;
  if (type.kind !== 'decimal') return number;
  const wholeDigits = DOUBLE_DIGITS - type.scale;
  return wholeDigits > 0 ? `(?!-?\\d{${wholeDigits + 1}})${number}` : undefined;
}

/** A column that is not plain is read as text, so one that may hold bare values has to be plain. */
function valuePart(reader: ColumnReader, typed: TypedTable, context: QuickContext): LinePart {
  if (!mayBePlain(reader, context.metamodel)) return { any: TEXT };
  const { type, trim } = reader.column;
  if (type.kind === 'string') {
    const trimmed = `"(?!${EDGE})${CHARACTERS}(?<!${EDGE})"|null`;
    return { any: TEXT, plain: trim === false ? TEXT : trimmed };
  }
  const quoted = `"${plainPattern(type, context.zone, isPlainlyPointed(reader, typed))}"|null`;
  const bare = barePattern(type, context);
  const plain = bare ? `${bare}|${quoted}` : quoted;
  return { any: bare ? plain : TEXT, plain };
}

/** The keys of the fullest of the first rows. */
async function firstKeys(table: JsonTable): Promise<readonly string[]> {
  for await (const rows of table.rows()) {
    if (rows.length === 0) continue;
    return rows.reduce((most, row) => (row.names.length > most.names.length ? row : most)).names;
  }
  return [];
}

/** Undefined if the file needs reading row by row. */
export async function jsonSource(
  table: JsonTable,
  typed: TypedTable,
  context: QuickContext,
): Promise<QuickSource | undefined> {
  if (!table.isLines) return undefined;
  const keys = await firstKeys(table);
  const { positions, unnamed, fault } = typed.layoutOf(keys);
  const firstColumn = keys.findIndex((_, at) => positions.includes(at));
  // DuckDB needs names that are not empty, and that differ in more than case.
  const areNames = new Set(['', ...keys.map((key) => key.toLowerCase())]).size > keys.length;
  if (fault || unnamed.length > 0 || firstColumn < 0 || !areNames) return undefined;

  const readers = keys.map((_, at) => typed.readers[positions.indexOf(at)]);
  const path = await readablePath(table.content, 0, context);
  const scanned = await scanLines(path, {
    parts: readers.map((reader) => (reader ? valuePart(reader, typed, context) : { any: SCALAR })),
    lineEnd: '\n',
    line(values) {
      const members = values.map((value, at) => {
        const member = `${at > 0 ? ', ?' : ''}${bytesPattern(JSON.stringify(keys[at]))}: ?${value}`;
        // An object with none of the columns is a bad row.
        return at === 0 || at === firstColumn ? member : `(?:${member})?`;
      });
      return `(?:\\{${members.join('')}\\})?\\r?\\n`;
    },
  });
  if (!scanned) return undefined;

  const fields = positions.map((position, column) => {
    if (position < 0) return undefined;
    const type = scanned.isPlain[position] ? typed.readers[column]!.column.type : undefined;
    return { position, ...fieldRead(`_field${position}`, type) };
  });
  const read = fields.filter((field) => field !== undefined);
  const types = read.map(({ position, as }) => `${sqlName(keys[position]!)}: '${as}'`);
  return {
    from: `read_json(${sqlReadPath(path)}, format = 'newline_delimited', records = true,
        hive_partitioning = false, compression = 'uncompressed', columns = {${types.join(', ')}})
      _lines(${read.map(({ position }) => `_field${position}`).join(', ')})`,
    slices: [],
    cells: fields.map((field) => field?.cell),
  };
}
