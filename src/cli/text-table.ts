import { CLOSE_OBJECT, COLON, COMMA, JsonScanner, OPEN_OBJECT } from '../events/json-scanner.js';

interface Cell {
  readonly text: string;
  readonly isNumber: boolean;
}

type TextRow = ReadonlyMap<string, Cell>;

/** A longer cell overflows its column, so that one of them does not stretch every row. */
const MAX_COLUMN_WIDTH = 60;

/** Control characters in data must not drive the terminal. */
export const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) =>
    character === '\n' ? '\\n' : `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );

/** Lays out JSON Lines for people. Rows come in pages, and columns only ever widen. */
export class TextTable {
  readonly #scanner = new JsonScanner();
  #names: string[] = [];
  #widths: number[] = [];

  render(jsonLines: Buffer): string {
    const rows: TextRow[] = [];
    for (let start = 0; start < jsonLines.length; ) {
      const end = jsonLines.indexOf('\n', start);
      rows.push(this.#parse(jsonLines, start, end));
      start = end + 1;
    }
    let text = '';
    for (let first = 0, last = 0; first < rows.length; first = last) {
      const heading = [...rows[first]!.keys()].join();
      while (last < rows.length && [...rows[last]!.keys()].join() === heading) last++;
      text += this.#renderAlike(rows.slice(first, last));
    }
    return text;
  }

  #renderAlike(rows: readonly TextRow[]): string {
    const names = [...rows[0]!.keys()];
    const isNew = names.join() !== this.#names.join();
    const gap = isNew && this.#names.length > 0 ? '\n' : '';
    this.#names = names;
    this.#widths = names.map((name, column) =>
      rows.reduce(
        (width, row) => Math.max(width, Math.min(row.get(name)!.text.length, MAX_COLUMN_WIDTH)),
        isNew ? name.length : this.#widths[column]!,
      ),
    );
    const heading = names.map((name) => ({ ...rows[0]!.get(name)!, text: name }));
    const lines = [...(isNew ? [heading] : []), ...rows.map((row) => [...row.values()])];
    return gap + lines.map((cells) => this.#line(cells)).join('');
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
    scanner.expect(OPEN_OBJECT);
    while (!scanner.take(CLOSE_OBJECT)) {
      scanner.string();
      const name = printable(scanner.text());
      scanner.expect(COLON);
      const kind = scanner.value();
      row.set(name, {
        text: kind === 'null' ? '' : printable(scanner.text()),
        isNumber: kind === 'number',
      });
      scanner.take(COMMA);
    }
    return row;
  }
}
