import type { Content } from './content.js';
import { CsvParser, type CsvRow } from './csv-parser.js';
import { inQuotes } from './csv-quotes.js';
import {
  findHeader,
  HEADER_SEARCH_ROWS,
  type HeaderRow,
  isBlankRow,
  noHeader,
  rowsBelow,
  tableRow,
} from './grid.js';
import type { HeaderMatcher } from './headers.js';
import { type Table, type TableRow, UnreadableError } from './table.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** Excel's way to name the separator. */
const SEPARATOR_LINE = /^"?sep=(.)"?[\r\n]/i;

async function* parse(content: Content, delimiter: string): AsyncGenerator<CsvRow[]> {
  const parser = new CsvParser(delimiter);
  for await (const piece of content.text()) yield parser.push(piece, false);
  yield parser.push('', true);
}

/** The first rows, up to a fault that may only mean that this is the wrong delimiter. */
async function firstRows(content: Content, delimiter: string): Promise<[CsvRow[], Error?]> {
  const rows: CsvRow[] = [];
  const parser = new CsvParser(delimiter);
  try {
    for await (const piece of content.text()) {
      rows.push(...parser.push(piece, false, HEADER_SEARCH_ROWS));
      if (rows.length >= HEADER_SEARCH_ROWS) return [rows];
    }
    return [[...rows, ...parser.push('', true)]];
  } catch (error) {
    if (error instanceof UnreadableError) return [rows, error];
    throw error;
  }
}

/** A delimited file. Its delimiter is the one under which a row names the most columns. */
export class CsvTable implements Table {
  readonly unit = 'line';
  readonly content: Content;
  readonly delimiter: string;
  readonly header: NonNullable<Table['header']>;
  /** Characters before the header. */
  readonly headerOffset: number;
  readonly headerText: string;
  /** Such a file has no other way to write a missing value than `""`. */
  readonly quotesEverything: boolean;
  readonly #headerRow: HeaderRow;
  #firstWidth = 0;

  private constructor(content: Content, delimiter: string, header: HeaderRow<CsvRow>) {
    this.content = content;
    this.delimiter = delimiter;
    this.header = { names: header.names, line: header.row.line, above: header.above };
    this.headerOffset = header.row.offset;
    this.headerText = header.row.text;
    this.quotesEverything = header.row.text === header.names.map(inQuotes).join(delimiter);
    this.#headerRow = header;
  }

  static async open(
    content: Content,
    matcher: HeaderMatcher | undefined,
    declaredDelimiter: string | undefined,
  ): Promise<CsvTable> {
    const named = SEPARATOR_LINE.exec(content.opening)?.[1] ?? declaredDelimiter;
    let best: { delimiter: string; header: HeaderRow<CsvRow> } | undefined;
    let failure: Error | undefined;
    for (const delimiter of named ? [named] : DELIMITERS) {
      const [rows, error] = await firstRows(content, delimiter);
      const header = findHeader(
        rows.filter((row) => !SEPARATOR_LINE.test(`${row.text}\n`)),
        matcher,
      );
      if (!header) failure ??= error ?? noHeader(rows, matcher);
      else if (header.score > (best?.header.score ?? 0)) best = { delimiter, header };
      if (header && header.score === matcher?.columns.length) break;
    }
    if (!best) throw failure;
    return new CsvTable(content, best.delimiter, best.header);
  }

  async *rows(): AsyncGenerator<TableRow[]> {
    for await (const rows of rowsBelow(this.#headerRow, parse(this.content, this.delimiter))) {
      this.#firstWidth ||= rows[0]!.cells.length;
      yield this.#withNulls(rows);
    }
  }

  rowsIn(text: string): TableRow[] {
    const rows = new CsvParser(this.delimiter).push(text, true).filter((row) => !isBlankRow(row));
    return this.#withNulls(rows.map((row) => tableRow(row, this.header.names, this.#firstWidth)));
  }

  #withNulls(rows: TableRow[]): TableRow[] {
    if (!this.quotesEverything) return rows;
    return rows.map((row) => ({ ...row, cells: row.cells.map((cell) => cell || null) }));
  }
}
