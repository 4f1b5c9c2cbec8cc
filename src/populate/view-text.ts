import { isQuotedInJson } from '../columns/cell.js';
import type { ColumnType } from '../columns/column-type.js';
import { inQuotes } from '../formats/csv-quotes.js';
import type { TextRow } from './target.js';
import type { TableView } from './view.js';

/** Spreadsheets run a cell that starts so. Some trim it first, or take the full-width signs too. */
const FORMULA = /^[\t\r\n]|^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;
const NEEDS_QUOTES = /[",;\t\r\n]|^\s|\s$|^$/;

function csvCell(type: ColumnType, text: string | null): string {
  if (text === null) return '';
  if (type.kind !== 'string') return text === '-Infinity' ? `'${text}` : text;
  const inert = FORMULA.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(inert) ? inQuotes(inert) : inert;
}

function jsonValue(type: ColumnType, text: string | null): string {
  if (text === null) return 'null';
  return isQuotedInJson(type, text) ? JSON.stringify(text) : text;
}

async function* linesOf(view: TableView, line: (row: TextRow) => string): AsyncGenerator<Buffer> {
  for await (const page of view.pages()) yield Buffer.from(page.map(line).join(''));
}

/** With a header. Null is an empty cell, and the empty string is `""`. */
export async function* csvLines(view: TableView): AsyncGenerator<Buffer> {
  const { columns } = view;
  yield Buffer.from(`${columns.map(({ name }) => name)}\n`);
  yield* linesOf(view, (row) => `${row.map((text, at) => csvCell(columns[at]!.type, text))}\n`);
}

export function jsonLines(view: TableView): AsyncGenerator<Buffer> {
  const { columns } = view;
  const labels = columns.map(({ name }, at) => `${at === 0 ? '{' : ','}"${name}":`);
  return linesOf(view, (row) => {
    let line = '';
    for (let at = 0; at < row.length; at++) {
      line += labels[at] + jsonValue(columns[at]!.type, row[at]!);
    }
    return `${line}}\n`;
  });
}
