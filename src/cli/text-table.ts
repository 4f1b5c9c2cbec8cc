import { JsonScanner } from '../events/json-scanner.js';

interface Cell {
  readonly text: string;
  readonly isNumber: boolean;
}

type TextRow = ReadonlyMap<string, Cell>;

/** A longer cell overflows its column, so that one of them does not stretch every row. */
const MAX_COLUMN_WIDTH = 60;

const EMPTY: Cell = { text: '', isNumber: false };

/** Events and statuses of different kinds have different fields, and get a table each. */
const kindOf = (row: TextRow): string | undefined => row.get('kind')?.text;

/** Control characters in data must not drive the terminal. */
export const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) =>
    character === '\n' ? '\\n' : `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );

/** Lays out JSON Lines for people. Rows come in pages, and columns only ever widen. */
export class TextTable {
  readonly #scanner = new JsonScanner();
  #kind: string | undefined;
  #names: string[] = [];
  #widths: number[] = [];

  render(jsonLines: Buffer): string {
    const rows: TextRow[] = [];
    for (let start = 0; start < jsonLines.length;) {
      const end = jsonLines.indexOf('\n', start);
      rows.push(this.#parse(jsonLines, start, end));
      start = end + 1;
    }
    let text = '';
    for (let first = 0, last = 0; first < rows.length; first = last) {
      while (last < rows.length && kindOf(rows[last]!) === kindOf(rows[first]!)) last++;
      text += this.#renderAlike(rows.slice(first, last));
    }
    return text;
  }

  #renderAlike(rows: readonly TextRow[]): string {
    const continues =
      kindOf(rows[0]!) === this.#kind || [...rows[0]!.keys()].join() === this.#names.join();
    const before = continues ? this.#names : [];
    const names = [...new Set([...before, ...rows.flatMap((row) => [...row.keys()])])];
    const isNew = names.length > before.length;
    const gap = isNew && this.#names.length > 0 ? '\n' : '';
    const lines = rows.map((row) => names.map((name) => row.get(name) ?? EMPTY));
    this.#kind = kindOf(rows[0]!);
    this.#names = names;
    this.#widths = names.map((name, column) =>
      lines.reduce(
        (width, cells) => Math.max(width, Math.min(cells[column]!.text.length, MAX_COLUMN_WIDTH)),
        isNew ? name.length : this.#widths[column]!,
      ),
    );
    const heading = names.map((text, column) => ({
      text,
      isNumber: lines.some((cells) => cells[column]!.isNumber),
    }));
    return gap + [...(isNew ? [heading] : []), ...lines].map((cells) => this.#line(cells)).join('');
  }

  #line(cells: readonly Cell[]): string {
    const padded = cells.map(({ text, isNumber }, column) =>
      isNumber ? text.padStart(this.#widths[column]!) : text.padEnd(this.#widths[column]!),
    );
    return `${padded.join('  ').trimEnd()}\n`;
  }

  /** By hand, since JSON.parse would round longs. */
  #parse(bytes: Buffer, start: number, end: number): TextRow {
    const scanner = this.#scanner;
    const row = new Map<string, Cell>();
    scanner.open(bytes, start, end);
    while (scanner.nextField()) {
      const name = printable(scanner.text());
      const kind = scanner.value();
      row.set(name, {
        text: kind === 'null' ? '' : printable(scanner.text()),
        isNumber: kind === 'number',
      });
    }
    return row;
  }
}
