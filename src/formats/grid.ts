/** What delimited files and worksheets share: a header somewhere near the top, and rows below it. */
import { counted, quoted } from '../diagnostics/wording.js';
import type { HeaderMatcher } from './headers.js';
import { type Cell, cellText, isBlank, type TableRow, UnreadableError } from './table.js';

export interface GridRow {
  readonly line: number;
  readonly cells: Cell[];
  readonly text?: string;
  readonly fault?: string;
}

export interface HeaderRow<Row extends GridRow = GridRow> {
  readonly row: Row;
  readonly names: string[];
  readonly above: readonly GridRow[];
  /** Higher is likelier. */
  readonly score: number;
}

/** How far down a header is looked for. */
export const HEADER_SEARCH_ROWS = 100;

const TOTALS_LABEL = /^\s*((grand |sub ?)?totals?|sum|summe|gesamt)\s*:?\s*$/i;

/** With no metamodel to go by: the header is about as full as the fullest row below it. */
function guessScore(names: string[], rows: readonly GridRow[], at: number): number {
  const filled = names.filter((name) => name.trim() !== '').length;
  const next = rows.slice(at + 1).find((row) => !row.cells.every(isBlank));
  const fullest = Math.max(...rows.map((row) => row.cells.filter((cell) => !isBlank(cell)).length));
  const fitsNext = !next || next.text === undefined || next.cells.length === names.length;
  return fitsNext && filled > fullest * 0.6 ? names.length : 0;
}

/** The first of the rows that names the most columns. */
export function findHeader<Row extends GridRow>(
  allRows: readonly Row[],
  matcher: HeaderMatcher | undefined,
): HeaderRow<Row> | undefined {
  const rows = allRows.slice(0, HEADER_SEARCH_ROWS);
  let best: HeaderRow<Row> | undefined;
  for (const [at, row] of rows.entries()) {
    // NULs are what UTF-16 looks like when it is read as UTF-8.
    if (row.fault || row.text?.includes('\0')) continue;
    const names = row.cells.map(cellText);
    const score = matcher ? matcher.score(names) : guessScore(names, rows, at);
    if (score > (best?.score ?? 0)) best = { row, names, score, above: rows.slice(0, at) };
    if (best && (!matcher || score === matcher.columns.length)) break;
  }
  return best;
}

export function noHeader(
  rows: readonly GridRow[],
  matcher: HeaderMatcher | undefined,
): UnreadableError {
  const first = rows.find((row) => !isBlankRow(row));
  if (!first) return new UnreadableError('it is empty, without even a header. Deliver it again.');
  const found = first.text ?? first.cells.map(cellText).join(', ');
  const wanted = matcher
    ? ` that names any of ${matcher.columns.map((each) => each.name).join(', ')}`
    : '';
  const remedy = found.includes('\0')
    ? 'If this is text, declare its encoding, as in encoding: utf-16le.'
    : 'Add a header, or declare its aliases or delimiter.';
  return new UnreadableError(
    `there is no header${wanted}; the file starts with ${quoted(found)}. ${remedy}`,
    first.line,
  );
}

export function isTotals(cells: readonly Cell[]): boolean {
  const [label, ...others] = cells.filter((cell) => !isBlank(cell)).map(cellText);
  const areNumbers = others.length > 0 && others.every((text) => !/\p{L}{2}/u.test(text));
  return areNumbers && TOTALS_LABEL.test(label ?? '');
}

/** Whether every row must have as many cells as the header, and if not, why not. */
function widthFault(
  row: GridRow,
  names: readonly string[],
  firstWidth: number,
): string | undefined {
  const width = row.cells.length;
  if (width === names.length) return undefined;
  const named = names.findLastIndex((name) => name.trim() !== '') + 1;
  // A separator that ends every row is harmless. On one row alone, it may have shifted the values.
  const isPadded = width === firstWidth && row.cells.slice(names.length).every(isBlank);
  if (width < names.length ? width >= named : isPadded) return undefined;
  const remedy =
    width < names.length
      ? 'Give every column a field, even an empty one.'
      : 'Put quotes around a value that holds the separator.';
  return `the row has ${counted(width, 'field')}, but the header has ${names.length}. ${remedy}`;
}

export const isBlankRow = ({ fault, cells }: GridRow): boolean => !fault && cells.every(isBlank);

/** `firstWidth` is that of the first row below the header. */
export function tableRow(row: GridRow, names: readonly string[], firstWidth: number): TableRow {
  const { line, cells, text } = row;
  let fault = row.fault;
  if (text !== undefined) fault ??= widthFault(row, names, firstWidth);
  if (names.length > 1 && names.every((name, at) => name === (cells[at] ?? ''))) {
    fault ??= 'the row repeats the header. Remove it, or deliver the parts as separate files.';
  }
  return { line, names, cells, text, fault };
}

/** The rows below a header, without the blank ones. */
export async function* rowsBelow(
  header: HeaderRow,
  batches: AsyncIterable<readonly GridRow[]>,
): AsyncGenerator<TableRow[]> {
  const { names } = header;
  let firstWidth = 0;
  let count = 0;
  // Held back, since only the last row can be one of totals.
  let last: TableRow | undefined;
  for await (const batch of batches) {
    const rows: TableRow[] = [];
    for (const row of batch) {
      if (row.line <= header.row.line || isBlankRow(row)) continue;
      firstWidth ||= row.cells.length;
      if (last) rows.push(last);
      last = tableRow(row, names, firstWidth);
      count++;
    }
    if (rows.length > 0) yield rows;
  }
  if (last) yield [{ ...last, isTotals: count > 1 && isTotals(last.cells) }];
}
