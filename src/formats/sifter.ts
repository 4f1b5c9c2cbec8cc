/**
 * Lets DuckDB read a text that has a few bad rows. They are cut out, and only they are read row by row.
 * The scan finds most of them. A query finds the others, once a first attempt has failed.
 */
import { rm } from 'node:fs/promises';
import type { DuckDb } from '../duckdb/duckdb.js';
import { isNumeric } from './column-reader.js';
import type { OddLineJudge } from './line-scan.js';
import { MAX_BAD_ROWS } from './odd-lines.js';
import type { QuickText } from './quick-select.js';
import { isPlainlyPointed } from './quick-source.js';
import type { Aside, RowByRowPart } from './row-by-row.js';
import type { Rules } from './rules-sql.js';
import type { TableRow } from './table.js';
import { type CutLine, withoutHoles } from './text-holes.js';
import { findLines } from './text-lines.js';
import type { ProvedText } from './text-slices.js';
import type { TypedTable } from './typed-table.js';

export interface SifterSetting {
  readonly database: DuckDb;
  readonly rules: Rules;
  /** For the text without its bad rows. */
  readonly copyPath: string;
  /** How many more bad rows the batch may have. */
  readonly allowance: number;
  newPart(): RowByRowPart;
}

/** A text for DuckDB to try, and the rows that it lacks, all of which are rejected or skipped. */
export interface Attempt {
  readonly text: ProvedText;
  readonly aside: Aside;
}

export class Sifter {
  readonly #typed: TypedTable;
  readonly #setting: SifterSetting;

  /** The table must have observed its first rows. */
  constructor(typed: TypedTable, setting: SifterSetting) {
    this.#typed = typed;
    this.#setting = setting;
  }

  judgeOf(rowPattern: string): OddLineJudge {
    const { allowance } = this.#setting;
    return { tolerance: { rowPattern, allowance }, areHoles: (lines) => this.#areBad(lines) };
  }

  /** Ask for the next only if the last has failed. Throws a BadFileError for too many bad rows. */
  async *attempts({ text, selects }: QuickText): AsyncGenerator<Attempt> {
    const { database, rules, allowance, copyPath } = this.#setting;
    try {
      const first = await this.#attempt(text);
      if (!first) return;
      yield first;
      if (text.rowPattern === undefined || !text.isRowPerLine) return;
      const limit = Math.min(allowance + 1, MAX_BAD_ROWS);
      const doubted = await rules.doubted(database, selects.guardedSelect(first.text.path), limit);
      if (doubted.length === 0 || doubted.length === MAX_BAD_ROWS) return;
      const holes = [...text.holes, ...(await findLines(text, doubted))];
      const second = await this.#attempt({
        ...text,
        holes: holes.sort((one, other) => one.start - other.start),
      });
      if (second) yield second;
    } finally {
      await rm(copyPath, { force: true });
    }
  }

  /** Undefined if a hole may hold a good row. */
  async #attempt(holed: ProvedText): Promise<Attempt | undefined> {
    const { database, rules, copyPath, newPart } = this.#setting;
    const { rest: text, cut } = await withoutHoles(holed, copyPath);
    const aside = newPart();
    if (cut.length === 0) return { text, aside };
    const rows = cut.map((line) => this.#placedRow(line));
    if (!rows.every((row) => row !== undefined)) return undefined;
    const excerpt = this.#typed.excerpt(rows);
    try {
      await aside.add(excerpt, async () => excerpt);
      await aside.finish(database, rules);
    } finally {
      await aside.remove();
    }
    return aside.rejected.length + aside.skipped === rows.length ? { text, aside } : undefined;
  }

  async #areBad(lines: readonly string[]): Promise<boolean[]> {
    const rows = lines.map((line) => this.#loneRow(line));
    const bad = new Set<TableRow | undefined>();
    for await (const batch of this.#typed.excerpt(rows.filter((row) => row !== undefined)).rows()) {
      for (const { source, fault } of batch) if (fault) bad.add(source);
    }
    return rows.map((row) => bad.has(row));
  }

  #placedRow({ hole, text, lineEndsBefore }: CutLine): TableRow | undefined {
    const row = this.#loneRow(text);
    const line = (this.#typed.table.header?.line ?? 1) + lineEndsBefore;
    return row && { ...row, line, isTotals: hole.isTotals };
  }

  /** Undefined unless the text is one row, which has no say in how the others are read, nor they in it. */
  #loneRow(text: string): TableRow | undefined {
    const [row, other] = this.#typed.table.rowsIn!(text);
    return row && !other && !this.#disputesStyle(row) ? row : undefined;
  }

  #disputesStyle({ names, cells, fault }: TableRow): boolean {
    const typed = this.#typed;
    const { positions } = typed.layoutOf(names);
    return (
      !fault &&
      typed.readers.some((reader, at) => {
        const isPointed = isNumeric(reader.column.type) && isPlainlyPointed(reader, typed);
        return reader.disputes(cells[positions[at]!], isPointed ? 0 : typed.styleOf(reader));
      })
    );
  }
}
