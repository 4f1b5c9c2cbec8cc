/** What every format is read into, before the metamodel gives it types. */
import type { ColumnType } from '../columns/column-type.js';
import { BadDataError } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';

/** A value that its format has typed, so no locale's spelling applies to it. */
export interface TypedCell {
  /** A `time` is a date or timestamp in ISO 8601. A `fault`'s text stands where a value should. */
  readonly kind: 'number' | 'boolean' | 'time' | 'json' | 'fault';
  readonly text: string;
  /** What a spreadsheet shows for a number, where `text` has the noise of binary arithmetic. */
  readonly shown?: string;
  /** A spreadsheet has dropped digits of it, so it is no exact identifier or amount. */
  readonly isRounded?: boolean;
}

export type Cell = string | TypedCell | null;

export const NOT_TEXT: TypedCell = { kind: 'fault', text: 'binary data that is not UTF-8 text' };
export const OUT_OF_RANGE: TypedCell = {
  kind: 'fault',
  text: 'a date outside the years 1 to 9999',
};

export interface TableRow {
  readonly line: number;
  /** The cells' headers. Rows with the same headers share one array, where that is cheap. */
  readonly names: readonly string[];
  readonly cells: readonly Cell[];
  /** The row in the file, for formats that are text. */
  readonly text?: string;
  /** Why the row can't be split into its cells. */
  readonly fault?: string;
  /** The last row of a sheet or delimited file, labelled like a sum of the others. */
  readonly isTotals?: boolean;
}

export interface Table {
  /** What `line` counts. */
  readonly unit: 'line' | 'row';
  /** Absent where each row names its own columns. */
  readonly header?: {
    readonly names: readonly string[];
    readonly line?: number;
    /** Titles and the like, which are skipped. */
    readonly above?: readonly Pick<TableRow, 'line' | 'cells'>[];
    /** Where the format states a type that is one of ours. */
    readonly types?: readonly (ColumnType | undefined)[];
  };
  /** Of a delimited file. It hints at the locale that wrote the numbers. */
  readonly delimiter?: string;
  /** Starts from the first row at each call. One reading must end before the next starts. */
  rows(): AsyncIterable<readonly TableRow[]>;
  /** The rows in some whole lines from the middle of a text, once its first rows have been read. */
  rowsIn?(text: string): TableRow[];
}

/** A fault that ends the reading of a file. The message continues the file's name. */
export class UnreadableError extends BadDataError {
  readonly line: number | undefined;

  constructor(message: string, line?: number, options?: ErrorOptions) {
    super(message, options);
    this.line = line;
  }
}

export const MAX_ROW_LENGTH = 4_000_000;

export const rowTooLong = (line: number, hint = ''): UnreadableError =>
  new UnreadableError(
    `the row is longer than the limit of ${counted(MAX_ROW_LENGTH, 'character')}.${hint}`,
    line,
  );

export const countLineEnds = (text: string): number => text.match(/\r\n?|\n/g)?.length ?? 0;

export const cellText = (cell: Cell | undefined): string =>
  typeof cell === 'string' ? cell : (cell?.text ?? '');

export const isBlank = (cell: Cell | undefined): boolean => cellText(cell).trim() === '';

export function cellJson(cell: Cell | undefined): string {
  if (cell === null || cell === undefined) return 'null';
  if (typeof cell === 'string') return JSON.stringify(cell);
  const isBare = cell.kind === 'number' ? /\d$/.test(cell.text) : /json|boolean/.test(cell.kind);
  return isBare ? cell.text : JSON.stringify(cell.text);
}

export const objectJson = (names: readonly string[], cells: readonly Cell[]): string =>
  `{${names.map((name, at) => `${JSON.stringify(name)}:${cellJson(cells[at])}`).join(',')}}`;
