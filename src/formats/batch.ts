import { BadDataError } from '../diagnostics/errors.js';
import type { Slice } from '../duckdb/slice.js';

export interface SourceFile {
  /** Where the bytes are. They are only read. */
  readonly path: string;
  /** The name in messages and in `_file`. The content, not the name, tells the format. */
  readonly name: string;
}

export interface SlicedText {
  readonly bytes: number;
  /** Up to so many slices of about one size, which may be read side by side. */
  cut(count: number): Slice[];
}

/** Rows in file and line order, which may be none. Many small files make one part. */
export interface RowPart {
  /** Counts from 0. */
  readonly index: number;
  /**
   * A SELECT of the metamodel's columns, typed and in order, then `_file` (VARCHAR) and `_deleted`
   * (BOOLEAN, never null: the row meets `deleteWhen`).
   */
  readonly select: string;
  /** Where that costs nothing: the same with a last column `_row`, which is at least 0 and rises. */
  readonly numbered?: string | undefined;
  /** The same rows, if they are the lines of one text. */
  readonly text?: SlicedText | undefined;
  /** The `_file` of all the rows, where that is known to be one. */
  readonly file?: string | undefined;
}

/**
 * Reads a part's rows in one of its ways: once, with every column, outside any transaction,
 * and during the call. Resolves the number of rows.
 *
 * A statement fails when the quick way of reading meets something odd. Let that error through: the
 * sink is then called again for the same part, and must replace whatever the failed call left.
 */
export type RowSink = (part: RowPart) => Promise<number>;

export interface RejectedRow {
  readonly file: string;
  /** The line, or in a format without lines the row, counted from 1. */
  readonly line: number;
  /** The row as the file has it; from a binary format, as JSON. */
  readonly text: string;
  /** Names the file, line, column, value and cause. */
  readonly reason: string;
}

export interface FileReport {
  readonly name: string;
  readonly read: number;
  /** Optional columns that the file lacks. */
  readonly missingColumns: readonly string[];
}

/** `read` = the rows given to the sink + `filtered` + `rejected.length`. */
export interface BatchReport {
  readonly read: number;
  readonly filtered: number;
  /** At most `maxBadRows`, in file and line order. */
  readonly rejected: readonly RejectedRow[];
  readonly files: readonly FileReport[];
}

/** A file doesn't fit its metamodel. The message names the place, the cause and the remedy. */
export class BadFileError extends BadDataError {
  readonly file: string;

  constructor(file: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.file = file;
  }
}
