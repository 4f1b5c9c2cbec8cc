import { didYouMean, quoted } from '../diagnostics/wording.js';
import type { Content } from './content.js';
import {
  findHeader,
  type GridRow,
  HEADER_SEARCH_ROWS,
  type HeaderRow,
  noHeader,
  rowsBelow,
} from './grid.js';
import type { HeaderMatcher } from './headers.js';
import { type Cell, isBlank, type Table, UnreadableError } from './table.js';
import { XlsxArchive } from './xlsx-archive.js';
import { RichText, type Sheet, unescaped, Workbook } from './xlsx-workbook.js';

const MAX_COLUMNS = 16_384;
const MERGE = /<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)["']/g;

function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++)
    column = column * 26 + reference.charCodeAt(at) - 64;
  return column - 1;
}

/** For each cell that is merged with those below it, as `line,column`: the last line that it covers. */
async function mergedCells(archive: XlsxArchive, sheet: Sheet): Promise<Map<string, number>> {
  const merged = new Map<string, number>();
  let overlap = '';
  // The list follows the rows, so it takes a pass of its own.
  for await (const piece of archive.text(sheet.part)) {
    const text = overlap + piece;
    for (const [, column, first, last] of text.includes('mergeCell') ? text.matchAll(MERGE) : []) {
      if (first !== last) merged.set(`${first},${columnOf(column!)}`, Number(last));
    }
    overlap = text.slice(-80);
  }
  return merged;
}

function cellOf(
  workbook: Workbook,
  { t: type, s: style }: Readonly<Record<string, string>>,
  stored: string,
): Cell {
  if (stored === '') return null;
  switch (type) {
    case 's': {
      const text = workbook.strings[Number(stored)];
      if (text === undefined) throw new Error('a cell refers to a text that is missing');
      return text || null;
    }
    case 'str':
      return unescaped(stored);
    case 'b':
      return { kind: 'boolean', text: /^(1|true)$/.test(stored) ? 'true' : 'false' };
    case 'e':
      return { kind: 'fault', text: stored };
    case 'd':
      return { kind: 'time', text: stored };
    default:
      return workbook.numberCell(stored, Number(style ?? 0));
  }
}

async function* sheetRows(
  archive: XlsxArchive,
  workbook: Workbook,
  sheet: Sheet,
): AsyncGenerator<GridRow[]> {
  const rich = new RichText();
  const rows: GridRow[] = [];
  let row: GridRow = { line: 0, cells: [] };
  let column = -1;
  let cell: Readonly<Record<string, string>> = {};
  let stored = '';
  let isInValue = false;
  let hasFormula = false;
  const parsing = archive.parsing(sheet.part, {
    open(name, attributes) {
      if (name === 'c') {
        [cell, stored, hasFormula] = [attributes, '', false];
        column = attributes.r ? columnOf(attributes.r) : column + 1;
        if (column < 0 || column >= MAX_COLUMNS) throw new Error('a cell is outside the sheet');
      } else if (name === 'row') {
        [row, column] = [{ line: Number(attributes.r ?? row.line + 1), cells: [] }, -1];
      } else if (name === 'v') isInValue = true;
      else if (name === 'f') hasFormula = true;
      else rich.enter(name, true);
    },
    text(text) {
      if (isInValue) stored += text;
      else rich.add(text);
    },
    close(name) {
      if (name === 'v') isInValue = false;
      else if (name === 'row') rows.push(row);
      else if (name !== 'c') rich.enter(name, false);
      else {
        let value = cell.t === 'inlineStr' ? rich.take() || null : cellOf(workbook, cell, stored);
        if (hasFormula && value === null && cell.t !== 'str') {
          value = { kind: 'fault', text: 'a formula that no spreadsheet has computed' };
        }
        if (value !== null) put(row, column, value);
      }
    },
  });
  for await (const _ of parsing) yield rows.splice(0);
}

function put({ cells }: GridRow, column: number, value: Cell): void {
  while (cells.length < column) cells.push(null);
  cells[column] = value;
}

/** A cell that is merged over several rows is the value of each. */
async function* filledDown(
  batches: AsyncIterable<GridRow[]>,
  merged: ReadonlyMap<string, number>,
): AsyncGenerator<GridRow[]> {
  const running = new Map<number, { value: Cell; lastLine: number }>();
  for await (const rows of batches) {
    for (const row of merged.size > 0 ? rows : []) {
      if (row.cells.every(isBlank)) continue;
      for (const [column, { value, lastLine }] of running) {
        if (row.line <= lastLine) put(row, column, value);
      }
      row.cells.forEach((value, column) => {
        const lastLine = merged.get(`${row.line},${column}`);
        if (lastLine) running.set(column, { value, lastLine });
      });
    }
    yield rows;
  }
}

function candidates({ sheets }: Workbook, wanted: string | undefined): Sheet[] {
  if (wanted === undefined) return sheets.filter(({ isHidden }) => !isHidden);
  const named = sheets.filter(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (named.length > 0) return named;
  const hint = didYouMean(
    wanted,
    sheets.map(({ name }) => name),
  );
  throw new UnreadableError(`it has no sheet ${quoted(wanted)}.${hint}`);
}

/** The sheet whose header names the most columns. */
async function chooseSheet(
  archive: XlsxArchive,
  workbook: Workbook,
  matcher: HeaderMatcher | undefined,
  wanted: string | undefined,
): Promise<{ sheet: Sheet; header: HeaderRow }> {
  const found: { sheet: Sheet; header: HeaderRow }[] = [];
  let firstRows: GridRow[] = [];
  for (const sheet of candidates(workbook, wanted)) {
    let rows: GridRow[] = [];
    for await (const batch of sheetRows(archive, workbook, sheet)) {
      rows = rows.concat(batch.filter(({ cells }) => cells.length > 0));
      if (rows.length >= HEADER_SEARCH_ROWS) break;
    }
    if (firstRows.length === 0) firstRows = rows;
    const header = findHeader(rows, matcher);
    if (header) found.push({ sheet, header });
  }
  const top = Math.max(...found.map(({ header }) => header.score));
  const best = found.filter(({ header }) => header.score === top);
  if (best.length === 0) throw noHeader(firstRows, matcher);
  if (best.length === 1) return best[0]!;
  throw new UnreadableError(
    `the sheets ${best.map(({ sheet }) => quoted(sheet.name)).join(' and ')} fit equally well. Name one, as in sheet: ${quoted(best[0]!.sheet.name)}.`,
  );
}

export async function xlsxTable(
  content: Content,
  matcher: HeaderMatcher | undefined,
  wantedSheet: string | undefined,
): Promise<Table> {
  const first = await XlsxArchive.open(content);
  try {
    const workbook = await Workbook.read(first);
    const { sheet, header } = await chooseSheet(first, workbook, matcher, wantedSheet);
    const merged = await mergedCells(first, sheet);
    return {
      unit: 'row',
      header: { names: header.names, above: header.above },
      async *rows() {
        const archive = await XlsxArchive.open(content);
        try {
          yield* rowsBelow(header, filledDown(sheetRows(archive, workbook, sheet), merged));
        } finally {
          archive.close();
        }
      },
    };
  } finally {
    first.close();
  }
}
