import type { Column } from '../columns/column-type.js';

/** A column with its rules, which apply in this order. Expressions are DuckDB SQL. */
export interface ColumnRules extends Column {
  /** Other headers that mean this column. */
  readonly aliases?: readonly string[];
  /** On unless false. */
  readonly trim?: boolean;
  /** How a date or timestamp is spelled, such as `%d/%m/%Y`. */
  readonly format?: string;
  /** Takes the place of a missing value. */
  readonly default?: string;
  readonly transform?: string;
  readonly required?: boolean;
  readonly check?: string;
}

/** How a file's text is to be read, where the file itself doesn't say. */
export interface FileOptions {
  readonly encoding?: string;
  readonly delimiter?: string;
  readonly decimalMark?: '.' | ',';
  /** Texts that stand for no value, such as `N/A`. */
  readonly nullValues?: readonly string[];
  /** The worksheet of an xlsx file. */
  readonly sheet?: string;
  readonly extraColumns?: 'error' | 'ignore';
  /** What a last row labelled like `Total` is. Unless told, it is a bad row. */
  readonly totalsRow?: 'skip' | 'keep';
}

/** What an entity's files must hold. An entity of the topology is one as it stands. */
export interface Metamodel extends FileOptions {
  readonly columns: readonly ColumnRules[];
  /** These columns are required, even in a row that meets `deleteWhen`. */
  readonly key: readonly string[];
  /** How many rows of a batch may be set aside. Default 0. */
  readonly maxBadRows?: number;
  readonly where?: string;
  readonly deleteWhen?: string;
}
