import { didYouMean, quoted } from '../diagnostics/wording.js';
import type { ColumnRules } from './metamodel.js';

/** A header without its case, accents, spaces and punctuation. */
export const looseName = (name: string): string =>
  name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f]|[^\p{L}\p{M}\p{N}]/gu, '');

const NO_COLUMN = -1;
const MAX_CACHED_HEADERS = 10_000;

/** Which cell of a row holds each column. */
export interface Layout {
  /** By column: the cell's position, or -1. */
  readonly positions: readonly number[];
  /** Positions of cells that have no header, and so must be blank. */
  readonly unnamed: readonly number[];
  readonly fault?: string;
}

/** Matches a file's headers to a metamodel's columns. */
export class HeaderMatcher {
  readonly columns: readonly ColumnRules[];
  readonly #ignoresExtra: boolean;
  readonly #extraRemedy: string;
  readonly #exact = new Map<string, number>();
  readonly #loose = new Map<string, number>();
  readonly #seen = new Map<string, number>();

  constructor(columns: readonly ColumnRules[], ignoresExtra: boolean, extraRemedy: string) {
    this.columns = columns;
    this.#ignoresExtra = ignoresExtra;
    this.#extraRemedy = extraRemedy;
    columns.forEach(({ name, aliases = [] }, column) => {
      for (const spelling of [name, ...aliases]) {
        this.#exact.set(spelling.trim(), column);
        const loose = looseName(spelling);
        // Two columns that differ only in punctuation must be spelled exactly.
        const isShared = (this.#loose.get(loose) ?? column) !== column;
        if (loose !== '') this.#loose.set(loose, isShared ? NO_COLUMN : column);
      }
    });
  }

  /** How many of the columns a row names. */
  score(names: readonly string[]): number {
    return new Set([NO_COLUMN, ...names.map((name) => this.#columnOf(name))]).size - 1;
  }

  layout(names: readonly string[]): Layout {
    const positions = this.columns.map(() => -1);
    const unnamed: number[] = [];
    let fault: string | undefined;
    names.forEach((name, position) => {
      const column = this.#columnOf(name);
      if (column === NO_COLUMN) {
        if (this.#ignoresExtra) return;
        if (name.trim() === '') unnamed.push(position);
        else fault ??= this.#unknown(name, names);
      } else if (positions[column] === -1) {
        positions[column] = position;
      } else {
        const rival = names[positions[column]!]!;
        const [isExact, isRivalExact] = [name, rival].map((each) => this.#exact.has(each.trim()));
        if (!this.#ignoresExtra || isExact === isRivalExact) {
          fault ??= `${quoted(rival)} and ${quoted(name)} both mean column ${this.columns[column]!.name}. Rename or remove one.`;
        } else if (isExact) {
          positions[column] = position;
        }
      }
    });
    return { positions, unnamed, fault };
  }

  #unknown(name: string, names: readonly string[]): string {
    const taken = new Set(names.map((each) => this.#columnOf(each)));
    const free = this.columns.filter((_, column) => !taken.has(column)).map((each) => each.name);
    return `${quoted(name)} is not a known column.${didYouMean(name.toLowerCase(), free)} ${this.#extraRemedy}`;
  }

  #columnOf(name: string): number {
    let column = this.#exact.get(name.trim()) ?? this.#seen.get(name);
    if (column === undefined) {
      column = this.#loose.get(looseName(name)) ?? NO_COLUMN;
      if (this.#seen.size >= MAX_CACHED_HEADERS) this.#seen.clear();
      this.#seen.set(name, column);
    }
    return column;
  }
}
