import type { DuckDb } from '../duckdb/duckdb.js';
import { avroTable } from './avro-table.js';
import type { Content } from './content.js';
import { CsvTable } from './csv-table.js';
import type { HeaderMatcher } from './headers.js';
import { JsonTable } from './json-table.js';
import type { FileOptions } from './metamodel.js';
import { ParquetTable } from './parquet-table.js';
import { type Table, UnreadableError } from './table.js';

/** By their first bytes, in hex. */
const UNSUPPORTED = {
  d0cf11e0: 'an xls workbook, or one with a password. Save it as xlsx without one',
  '28b52ffd': 'compressed with zstd. Unpack it, or use gzip',
  fd377a585a: 'compressed with xz. Unpack it, or use gzip',
  '425a6839': 'compressed with bzip2. Unpack it, or use gzip',
  '255044462d': 'a PDF document. Deliver the data as CSV or xlsx',
};

const JSON_OPENING = /^\s*(?:\{\s*["}]|\[\s*(?:\{|\]\s*$)|\[\s*[\r\n])/;
/** JSON Lines whose first line is broken. */
const JSON_SECOND_LINE = /^.*[\r\n]+\{"[^"]+"\s*:.*\}[ \t]*(?:[\r\n]|$)/;

/** Tells the format by the content, since names lie. With no matcher, a header is guessed. */
export async function openTable(
  content: Content,
  database: DuckDb,
  matcher: HeaderMatcher | undefined,
  options: FileOptions,
): Promise<Table> {
  if (content.startsWith('4f626a01')) return avroTable(content);
  const [isParquet, isZip] = [content.startsWith('5041523115'), content.startsWith('504b0304')];
  if (isParquet || isZip) {
    if (content.isGzipped) throw new UnreadableError('it is gzipped Parquet or xlsx. Unpack it.');
    if (isParquet) return ParquetTable.open(database, content.path);
    const { xlsxTable } = await import('./xlsx-table.js');
    return xlsxTable(content, matcher, options.sheet);
  }
  const unsupported = Object.entries(UNSUPPORTED).find(([hex]) => content.startsWith(hex));
  if (unsupported) throw new UnreadableError(`it is ${unsupported[1]}.`);
  const { opening } = content;
  if (JSON_OPENING.test(opening) || JSON_SECOND_LINE.test(opening)) return new JsonTable(content);
  return CsvTable.open(content, matcher, options.delimiter);
}
