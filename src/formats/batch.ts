import { BadDataError } from '../diagnostics/errors.js';

export interface SourceFile {
  /** Where the bytes are. They are only read. */
  readonly path: string;
  /** The name in messages and in `_file`. The content, not the name, tells the format. */
  readonly name: string;
}

/**
 * Runs one statement around a SELECT, such as `COPY (…) TO part.parquet`, outside any transaction,
 * and resolves the number of rows that the SELECT gave.
 *
 * The SELECT has the metamodel's columns, typed and in order, then `_file` (VARCHAR) and `_deleted`
 * (BOOLEAN, never null: the row meets `deleteWhen`). Its rows are in file and line order, and may be
 * none. It must be read once, with every column, and is valid only during the call.
 *
 * Parts count from 0, in file order; many small files make one part. The statement fails when the
 * quick way of reading meets something odd. Let that error through: the sink is then called again
 * for the same part, and must replace whatever the failed call left.
 */
export type RowSink = (select: string, part: number) => Promise<number>;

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
