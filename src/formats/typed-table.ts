import { BadDataError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import type { TimeZone } from '../time/time-zone.js';
import { BadFileError } from './batch.js';
import { AmbiguousError, ColumnReader, isNumeric, type Style } from './column-reader.js';
import type { HeaderMatcher, Layout } from './headers.js';
import type { FileOptions } from './metamodel.js';
import {
  type Cell,
  cellText,
  isBlank,
  type Table,
  type TableRow,
  UnreadableError,
} from './table.js';

export interface RowFault {
  readonly column?: string;
  readonly cause: string;
}

export interface TypedRow {
  readonly source: TableRow;
  /** By column, as `ColumnReader.read` gives them. Absent if the row has a fault or is skipped. */
  readonly values?: (string | null)[];
  readonly fault?: RowFault;
}

const FIRST_ROWS = 1000;
/** Long rows count for more. */
const ROW_CHARACTERS = 4000;

const majority = ([first, second]: readonly [number, number]): Style | undefined =>
  first + second === 0 ? undefined : second > first ? 1 : 0;

/** Runs work on a file, and puts the file's name to what makes it unreadable. */
export async function naming<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    const place = error.line === undefined ? name : `${name} line ${error.line}`;
    throw new BadFileError(name, `${place}: ${error.message}`, { cause: error });
  }
}

/** A file's rows as exact values of the metamodel's types. */
export class TypedTable {
  readonly name: string;
  readonly table: Table;
  readonly readers: readonly ColumnReader[];
  /** Of the header, if the format has one. */
  readonly layout: Layout | undefined;
  readonly #matcher: HeaderMatcher;
  readonly #options: FileOptions;
  readonly #zone: TimeZone;
  /** By column: whether the file names it, as far as it has been read. */
  readonly #isPresent: boolean[];
  #last: { names: readonly string[]; layout: Layout } | undefined;
  #isSurveyed = false;

  constructor(
    name: string,
    table: Table,
    matcher: HeaderMatcher,
    options: FileOptions,
    zone: TimeZone,
  ) {
    this.name = name;
    this.table = table;
    this.readers = matcher.columns.map((column) => new ColumnReader(column, options, zone));
    this.#matcher = matcher;
    this.#options = options;
    this.#zone = zone;
    this.#isPresent = matcher.columns.map(() => false);
    this.layout = table.header && this.layoutOf(table.header.names);
    if (this.layout?.fault) throw new UnreadableError(this.layout.fault, table.header?.line);
    const stray = table.header?.above?.find(({ cells }) => this.#looksLikeData(cells));
    if (stray) {
      const cause = 'the row looks like data, but is above the header. Move it down, or remove it.';
      throw new BadFileError(name, this.reason(stray, { cause }));
    }
  }

  get missingColumns(): string[] {
    return this.#matcher.columns.filter((_, at) => !this.#isPresent[at]).map(({ name }) => name);
  }

  /** Refuses a header that lacks any of these columns. */
  demand(names: readonly string[]): void {
    const lacking = this.layout ? this.missingColumns.filter((name) => names.includes(name)) : [];
    if (lacking.length === 0) return;
    throw new UnreadableError(
      `the header lacks ${lacking.join(', ')}, which every row needs. Add it to the file.`,
      this.table.header?.line,
    );
  }

  /** The columns that it finds no longer count as missing. */
  layoutOf(names: readonly string[]): Layout {
    if (this.#last?.names !== names) {
      this.#last = { names, layout: this.#matcher.layout(names) };
      this.#last.layout.positions.forEach((position, column) => {
        if (position >= 0) this.#isPresent[column] = true;
      });
    }
    return this.#last.layout;
  }

  reason(row: Pick<TableRow, 'line'>, { column, cause }: RowFault): string {
    return `${this.name} ${this.table.unit} ${row.line}${column ? `, column ${column}` : ''}: ${cause}`;
  }

  /** A column's own style, or else the one of all the columns of its kind that have shown any. */
  styleOf(reader: ColumnReader, shownBy = (each: ColumnReader) => each.style): Style | undefined {
    const own = shownBy(reader);
    if (own !== undefined) return own;
    const isNumber = isNumeric(reader.column.type);
    const peers = this.readers.filter((peer) => isNumeric(peer.column.type) === isNumber);
    const shown = new Set(peers.flatMap((peer) => shownBy(peer) ?? []));
    return shown.size === 1 ? [...shown][0] : undefined;
  }

  /** Gives each column the style that most of its first values show, if they show one. */
  async observeFirstRows(): Promise<void> {
    let count = 0;
    // In a file that is sorted by date, a day past the 12th may be a long way down.
    const awaitsDay = (reader: ColumnReader): boolean =>
      reader.sawBothDates &&
      this.styleOf(reader, (peer) => peer.style ?? majority(peer.votes)) === undefined;
    for await (const batch of this.table.rows()) {
      this.#count(batch);
      for (const { text = '' } of batch) count += Math.max(text.length / ROW_CHARACTERS, 1);
      if (count >= FIRST_ROWS && !this.readers.some(awaitsDay)) break;
    }
    this.#elect();
  }

  /** Some of its rows, to be read in the styles that are known so far. */
  excerpt(rows: readonly TableRow[]): TypedTable {
    const { unit, header, delimiter } = this.table;
    const table = {
      unit,
      header,
      delimiter,
      async *rows(): AsyncGenerator<readonly TableRow[]> {
        yield rows;
      },
    };
    const excerpt = new TypedTable(this.name, table, this.#matcher, this.#options, this.#zone);
    for (const [at, reader] of excerpt.readers.entries()) reader.style = this.readers[at]!.style;
    return excerpt;
  }

  async *rows(): AsyncGenerator<TypedRow[]> {
    let done = 0;
    // A value with two readings stops the first attempt; the whole file then decides.
    for (let isStuck = true; isStuck;) {
      isStuck = false;
      let ordinal = 0;
      for await (const batch of this.table.rows()) {
        if (ordinal === 0) {
          this.#count(batch);
          this.#elect();
        }
        const rows: TypedRow[] = [];
        for (const source of batch) {
          if (ordinal++ < done) continue;
          const row = this.#type(source);
          isStuck = row === undefined;
          if (!row) break;
          rows.push(row);
          done++;
        }
        yield rows;
        if (isStuck) break;
      }
      if (isStuck) await this.#survey();
    }
  }

  #type(source: TableRow): TypedRow | undefined {
    const { totalsRow } = this.#options;
    if (source.isTotals && totalsRow === 'skip') return { source };
    const { positions, unnamed, fault } = this.layoutOf(source.names);
    let cause = source.fault ?? fault;
    if (source.isTotals && totalsRow === undefined) {
      cause =
        'the last row looks like a row of totals. Remove it, or add totalsRow: skip or totalsRow: keep.';
    }
    const beyond =
      this.#options.extraColumns === 'ignore' ? 0 : source.cells.length - source.names.length;
    const headless =
      beyond > 0
        ? [...unnamed, ...Array.from({ length: beyond }, (_, at) => source.names.length + at)]
        : unnamed;
    for (const position of headless) {
      if (isBlank(source.cells[position])) continue;
      cause ??= `${quoted(cellText(source.cells[position]))} is in field ${position + 1}, which has no header. Name the column, or add extraColumns: ignore.`;
    }
    if (!this.layout && positions.every((position) => position < 0)) {
      cause ??=
        'the object has none of the columns. Give one object a row, with the columns as its keys.';
    }
    if (cause) return { source, fault: { cause } };
    const values: (string | null)[] = [];
    try {
      for (const reader of this.readers) {
        const position = positions[values.length]!;
        values.push(position < 0 ? null : reader.read(source.cells[position]));
      }
      return { source, values };
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      const fault = { column: this.readers[values.length]!.column.name, cause: error.message };
      if (!(error instanceof AmbiguousError)) return { source, fault };
      // The row isn't bad, so it is not one to set aside.
      if (this.#isSurveyed) throw new BadFileError(this.name, this.reason(source, fault));
      return undefined;
    }
  }

  /** Whether the cells fill every column that isn't text with a value of its type. */
  #looksLikeData(cells: readonly Cell[]): boolean {
    const { positions } = this.layout!;
    const verdicts = this.#matcher.columns.flatMap((column, at) => {
      if (column.type.kind === 'string' || positions[at]! < 0) return [];
      const cell = cells[positions[at]!];
      return !isBlank(cell) && new ColumnReader(column, this.#options, this.#zone).accepts(cell);
    });
    return verdicts.length > 0 && verdicts.every(Boolean);
  }

  #count(rows: readonly TableRow[]): void {
    this.readers.forEach((reader, column) => {
      if (!reader.isUndecided) return;
      for (const { names, cells, fault } of rows) {
        if (!fault) reader.observe(cells[this.layoutOf(names).positions[column]!]);
      }
    });
  }

  #elect(): void {
    for (const reader of this.readers) reader.style ??= majority(reader.votes);
  }

  async #survey(): Promise<void> {
    for await (const batch of this.table.rows()) this.#count(batch);
    this.#elect();
    this.#isSurveyed = true;
    const styles = this.readers.map((reader) => this.styleOf(reader) ?? this.#impliedStyle(reader));
    this.readers.forEach((reader, at) => {
      reader.style = styles[at];
    });
  }

  /** For a column whose values all have two readings, and whose peers don't decide. */
  #impliedStyle(reader: ColumnReader): Style | undefined {
    if (!isNumeric(reader.column.type)) return undefined;
    const { delimiter = ',' } = this.table;
    // A locale with a decimal comma separates with semicolons, and one with a point doesn't.
    const usual = delimiter === ';' ? 1 : 0;
    if (reader.wholeVotes[usual] > 0 && reader.wholeVotes[1 - usual] === 0) return usual;
    return delimiter === ',' && !reader.doubtsPoint ? 0 : undefined;
  }
}
