/** The rows of one worksheet. */
import type { GridRow } from './grid.js';
import { type Cell, isBlank } from './table.js';
import { PLAIN_TEXT, type XlsxArchive } from './xlsx-archive.js';
import { RichText, type Sheet, unescaped, type Workbook } from './xlsx-workbook.js';

const MAX_COLUMNS = 16_384;
const MERGE = /<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)["']/g;
const PLAIN_ROW = /\s*<row r="(\d+)"(?: [\w:]+="[^"<]*")*>/y;
const FORMULA = '<f(?: \\w+="[^"<]*")*(?:/>|>[^<]*</f>)';
/** Its column, style and type, then its stored value or its own text. */
const PLAIN_CELL = new RegExp(
  `<c r="([A-Z]{1,2})\\d+"(?: s="(\\d+)")?(?: t="(\\w+)")?` +
    `(?: ?/>|>(?:${FORMULA})?<v>([\\w.+-]+)</v></c>|><is><t>(${PLAIN_TEXT})</t></is></c>)`,
  'y',
);
const ROW_END = '</row>';

function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++)
    column = column * 26 + reference.charCodeAt(at) - 64;
  return column - 1;
}

/** For each cell that is merged with those below it, as `line,column`: the last line that it covers. */
export async function mergedCells(
  archive: XlsxArchive,
  sheet: Sheet,
): Promise<Map<string, number>> {
  const merged = new Map<string, number>();
  let overlap = '';
  // The list follows the rows, so it takes a pass of its own.
  for await (const chunk of archive.bytes(sheet.part)) {
    const text = overlap + chunk.toString('latin1');
    for (const [, column, first, last] of text.includes('mergeCell') ? text.matchAll(MERGE) : []) {
      if (first !== last) merged.set(`${first},${columnOf(column!)}`, Number(last));
    }
    overlap = text.slice(-80);
  }
  return merged;
}

function cellOf(
  workbook: Workbook,
  type: string | undefined,
  style: string | undefined,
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

/** A row as spreadsheets write it, and where it ends. Undefined for any other. */
function plainRow(workbook: Workbook, text: string, start: number): [GridRow, number] | undefined {
  PLAIN_ROW.lastIndex = start;
  const opening = PLAIN_ROW.exec(text);
  if (!opening) return undefined;
  const row: GridRow = { line: Number(opening[1]), cells: [] };
  PLAIN_CELL.lastIndex = PLAIN_ROW.lastIndex;
  while (!text.startsWith(ROW_END, PLAIN_CELL.lastIndex)) {
    const cell = PLAIN_CELL.exec(text);
    if (!cell) return undefined;
    const value =
      cell[3] === 'inlineStr'
        ? unescaped(cell[5] ?? '') || null
        : cellOf(workbook, cell[3], cell[2], cell[4] ?? '');
    if (value !== null) put(row, columnOf(cell[1]!), value);
  }
  return [row, PLAIN_CELL.lastIndex + ROW_END.length];
}

export async function* sheetRows(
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
        let value =
          cell.t === 'inlineStr' ? rich.take() || null : cellOf(workbook, cell.t, cell.s, stored);
        if (hasFormula && value === null && cell.t !== 'str') {
          value = { kind: 'fault', text: 'a formula that no spreadsheet has computed' };
        }
        if (value !== null) put(row, column, value);
      }
    },
    shortcut: {
      after: 'row',
      take(text, start) {
        const plain = plainRow(workbook, text, start);
        if (!plain) return start;
        row = plain[0];
        rows.push(row);
        return plain[1];
      },
    },
  });
  for await (const _ of parsing) yield rows.splice(0);
}

function put({ cells }: GridRow, column: number, value: Cell): void {
  while (cells.length < column) cells.push(null);
  cells[column] = value;
}

/** A cell that is merged over several rows is the value of each. */
export async function* filledDown(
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
