import { quoted } from '../diagnostics/wording.js';
import { undoubled } from './csv-quotes.js';
import type { GridRow } from './grid.js';
import { type Cell, countLineEnds, MAX_ROW_LENGTH, rowTooLong, UnreadableError } from './table.js';
import { Unparsed } from './unparsed.js';

export interface CsvRow extends GridRow {
  readonly text: string;
  /** Characters before the row. */
  readonly offset: number;
}

const [LF, CR, SPACE, QUOTE] = [0x0a, 0x0d, 0x20, 0x22];

/**
 * RFC 4180, with any line end, spaces around quoted fields, and quotes inside unquoted ones.
 * An empty field is null unless it is quoted.
 */
export class CsvParser {
  readonly #delimiter: number;
  readonly #unparsed = new Unparsed();
  #line = 1;
  #offset = 0;

  constructor(delimiter: string) {
    this.#delimiter = delimiter.charCodeAt(0);
  }

  /** The rows that a further piece of the text completes. */
  push(piece: string, isLast: boolean, maxRows = Infinity): CsvRow[] {
    const text = this.#unparsed.with(piece, isLast);
    if (text === undefined) return [];
    const rows: CsvRow[] = [];
    let at = 0;
    while (at < text.length && rows.length < maxRows) {
      const next = this.#parseRow(text, at, isLast, rows);
      if (next >= 0) at = next;
      else if (text.length - at > MAX_ROW_LENGTH + 1) throw this.#tooLong();
      else break;
    }
    this.#unparsed.keep(text.slice(at));
    this.#offset += at;
    return rows;
  }

  /** Returns where the next row starts, or -1 if this one may go on in the next piece. */
  #parseRow(text: string, start: number, isLast: boolean, rows: CsvRow[]): number {
    const delimiter = this.#delimiter;
    const cells: Cell[] = [];
    let fault: string | undefined;
    let hasQuotes = false;
    let at = start;
    for (; ; at++) {
      const from = at;
      at = this.#skipSpaces(text, at);
      if (text.charCodeAt(at) === QUOTE) {
        const close = closingQuote(text, at);
        if (close < 0 && !isLast) return -1;
        if (close < 0) throw this.#unclosed(text.slice(at));
        hasQuotes = true;
        cells.push(undoubled(text.slice(at + 1, close)));
        const after = this.#skipSpaces(text, close + 1);
        at = this.#fieldEnd(text, after);
        if (at > after) {
          fault ??= `text follows the closing quote in ${quoted(text.slice(from, at))}. Inside quotes, write each quote twice.`;
        }
      } else {
        at = this.#fieldEnd(text, at);
        cells.push(at === from ? null : text.slice(from, at));
      }
      if (text.charCodeAt(at) !== delimiter) break;
    }
    const endsInCr = text.charCodeAt(at) === CR;
    if (!isLast && at + (endsInCr ? 1 : 0) >= text.length) return -1;
    if (at - start > MAX_ROW_LENGTH) throw this.#tooLong();
    const row = text.slice(start, at);
    rows.push({ line: this.#line, cells, text: row, fault, offset: this.#offset + start });
    this.#line += 1 + (hasQuotes ? countLineEnds(row) : 0);
    return Math.min(text.length, at + (endsInCr && text.charCodeAt(at + 1) === LF ? 2 : 1));
  }

  #skipSpaces(text: string, from: number): number {
    let at = from;
    while (this.#delimiter !== SPACE && text.charCodeAt(at) === SPACE) at++;
    return at;
  }

  #fieldEnd(text: string, from: number): number {
    const delimiter = this.#delimiter;
    let at = from;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === delimiter || code === LF || code === CR) break;
    }
    return at;
  }

  #tooLong(): UnreadableError {
    return rowTooLong(this.#line, ' Look for a quote that is never closed.');
  }

  #unclosed(field: string): UnreadableError {
    return new UnreadableError(
      `the quote that opens ${quoted(field)} is never closed. Close it, or deliver the file again if it was cut short.`,
      this.#line,
    );
  }
}

function closingQuote(text: string, opening: number): number {
  let at = text.indexOf('"', opening + 1);
  while (at >= 0 && text.charCodeAt(at + 1) === QUOTE) at = text.indexOf('"', at + 2);
  return at;
}
