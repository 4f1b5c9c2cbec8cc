import { quoted } from '../diagnostics/wording.js';
import type { Content } from './content.js';
import {
  type Cell,
  countLineEnds,
  MAX_ROW_LENGTH,
  rowTooLong,
  type Table,
  type TableRow,
  UnreadableError,
} from './table.js';
import { Unparsed } from './unparsed.js';

const [LF, CR, QUOTE, COMMA, COLON, BACKSLASH] = [0x0a, 0x0d, 0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const NUMBER = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|NaN|-?Infinity)$/;
const NEEDS_PARSING = /[^ -[\]-\uffff]/;
const STRING_OR_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;
const LINE_ENDS = /\r\n?|\n/g;

/** A byte-order mark is left in the middle where files were joined. */
const isSpace = (code: number): boolean =>
  code === 0x20 || code === LF || code === CR || code === 0x09 || code === 0xfeff;

function skipSpaces(text: string, from: number): number {
  let at = from;
  while (isSpace(text.charCodeAt(at))) at++;
  return at;
}

/** Where the string that opens at `start` ends, or -1. */
function stringEnd(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at + 1;
    if (code === BACKSLASH) at++;
  }
  return -1;
}

/** Where the value at `start` ends, going by its quotes and brackets alone, or -1. */
function valueEnd(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      const end = stringEnd(text, at);
      if (end < 0 || depth === 0) return end;
      at = end - 1;
    } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      depth++;
    } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
      if (depth <= 1) return at + depth;
      depth--;
    } else if (depth === 0 && (code === COMMA || isSpace(code))) {
      return at;
    }
  }
  return -1;
}

/** A number keeps its text, which `JSON.parse` would round. Throws a SyntaxError. */
function cellOf(json: string): Cell {
  const first = json.charCodeAt(0);
  if (first === QUOTE) return NEEDS_PARSING.test(json) ? JSON.parse(json) : json.slice(1, -1);
  if (NUMBER.test(json)) return { kind: 'number', text: json };
  if (json === 'null') return null;
  if (json === 'true' || json === 'false') return { kind: 'boolean', text: json };
  JSON.parse(json);
  return { kind: 'json', text: json.replace(STRING_OR_SPACE, '$1') };
}

/** Splits JSON Lines, an array of objects, or objects one after another, into rows. */
export class JsonParser {
  /** In JSON Lines a broken row ends with its line, so the rows after it can be read. */
  readonly #isLines: boolean;
  #state: 'start' | 'objects' | 'first' | 'item' | 'after-item' | 'closed' = 'start';
  readonly #unparsed = new Unparsed();
  #line = 1;
  #names: readonly string[] = [];

  constructor(isLines: boolean) {
    this.#isLines = isLines;
  }

  push(piece: string, isLast: boolean): TableRow[] {
    // The line end lets a last value of any kind end.
    const text = this.#unparsed.with(isLast ? `${piece}\n` : piece, isLast);
    if (text === undefined) return [];
    const rows: TableRow[] = [];
    let at = 0;
    while (at < text.length) {
      const code = text.charCodeAt(at);
      if (code === CR && at + 1 === text.length) break;
      if (code === LF || (code === CR && text.charCodeAt(at + 1) !== LF)) this.#line++;
      if (isSpace(code) || this.#takePunctuation(text, at)) {
        at++;
        continue;
      }
      const end = this.#rowEnd(text, at);
      if ((end < 0 ? text.length : end) - at > MAX_ROW_LENGTH) throw rowTooLong(this.#line);
      if (end < 0) break;
      if (end === at) throw this.#unexpected(text, at);
      const json = text.slice(at, end);
      rows.push(this.#rowOf(json));
      if (!this.#isLines) this.#line += countLineEnds(json);
      if (this.#state !== 'objects') this.#state = 'after-item';
      at = end;
    }
    this.#unparsed.keep(text.slice(at));
    if (isLast && (at < text.length || /first|item/.test(this.#state))) {
      throw new UnreadableError(
        'the JSON ends before its brackets and quotes are closed. Deliver the whole file again.',
        this.#line - (at === text.length ? 1 : 0),
      );
    }
    return rows;
  }

  #rowEnd(text: string, start: number): number {
    if (!this.#isLines) return valueEnd(text, start);
    LINE_ENDS.lastIndex = start;
    return LINE_ENDS.exec(text)?.index ?? -1;
  }

  /** Follows the brackets and commas of an enclosing array. False where a row starts. */
  #takePunctuation(text: string, at: number): boolean {
    const code = text.charCodeAt(at);
    const state = this.#state;
    if (state === 'start') this.#state = code === OPEN_ARRAY ? 'first' : 'objects';
    else if (state === 'after-item' && code === COMMA) this.#state = 'item';
    else if (/first|after-item/.test(state) && code === CLOSE_ARRAY) this.#state = 'closed';
    else if (state === 'after-item' || state === 'closed') throw this.#unexpected(text, at);
    return this.#state !== state && this.#state !== 'objects';
  }

  #unexpected(text: string, at: number): UnreadableError {
    return new UnreadableError(
      `${quoted(text.slice(at, at + 20).trim())} is not valid JSON here. Give one array of objects, or one object a line.`,
      this.#line,
    );
  }

  #rowOf(text: string): TableRow {
    const names: string[] = [];
    const cells: Cell[] = [];
    try {
      readMembers(text, names, cells);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      const fault = `${quoted(text)} is not one valid JSON object. Correct or remove it.`;
      return { line: this.#line, names: [], cells: [], text, fault };
    }
    const last = this.#names;
    if (names.length !== last.length || names.some((name, at) => name !== last[at])) {
      this.#names = names;
    }
    return { line: this.#line, names: this.#names, cells, text };
  }
}

/** Throws a SyntaxError. */
function readMembers(text: string, names: string[], cells: Cell[]): void {
  let at = 0;
  const take = (code: number): boolean => {
    at = skipSpaces(text, at);
    if (text.charCodeAt(at) !== code) return false;
    at++;
    return true;
  };
  const value = (): Cell => {
    const start = skipSpaces(text, at);
    at = valueEnd(text, start);
    if (at <= start) throw new SyntaxError();
    return cellOf(text.slice(start, at));
  };
  if (!take(OPEN_OBJECT)) throw new SyntaxError();
  if (!take(CLOSE_OBJECT)) {
    do {
      const name = value();
      if (typeof name !== 'string' || !take(COLON)) throw new SyntaxError();
      names.push(name);
      cells.push(value());
    } while (take(COMMA));
    if (!take(CLOSE_OBJECT)) throw new SyntaxError();
  }
  if (skipSpaces(text, at) < text.length) throw new SyntaxError();
}

/** Whether one of the first lines is an object by itself, as no indented JSON's is. */
const isJsonLines = (opening: string): boolean =>
  !/^\s*\[/.test(opening) &&
  /^\{.*\}[ \t]*[\r\n]/m.test(opening) &&
  !/^\s*\{\s*[\r\n]/.test(opening);

export class JsonTable implements Table {
  readonly unit = 'line';
  readonly content: Content;
  readonly #isLines: boolean;

  constructor(content: Content) {
    this.content = content;
    this.#isLines = isJsonLines(content.opening);
  }

  async *rows(): AsyncGenerator<TableRow[]> {
    const parser = new JsonParser(this.#isLines);
    for await (const piece of this.content.text()) yield parser.push(piece, false);
    yield parser.push('', true);
  }

  rowsIn(text: string): TableRow[] {
    // After an object, a bracket opens no array of rows.
    return this.#isLines ? new JsonParser(true).push(`{}\n${text}`, true).slice(1) : [];
  }
}
