import { counted } from '../diagnostics/wording.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { BadFileError, type FileReport, type RejectedRow } from './batch.js';
import type { Metamodel } from './metamodel.js';
import type { Rules } from './rules-sql.js';
import { Spool } from './spool.js';
import { objectJson, rowTooLong, type TableRow } from './table.js';
import { naming, type RowFault, type TypedTable } from './typed-table.js';

/** The rows of a part that no sink gets. */
export interface Aside {
  /** In file and line order. */
  readonly rejected: readonly RejectedRow[];
  /** Rows of totals. */
  readonly skipped: number;
}

interface SpooledFile extends FileReport {
  readonly firstRow: number;
  reopen(): Promise<TypedTable>;
}

const rejection = (typed: TypedTable, row: TableRow, fault: RowFault): RejectedRow => ({
  file: typed.name,
  line: row.line,
  text: row.text ?? objectJson(row.names, row.cells),
  reason: typed.reason(row, fault),
});

/** One part of a batch: files that are read row by row, which can say exactly what is wrong. */
export class RowByRowPart implements Aside {
  readonly files: SpooledFile[] = [];
  skipped = 0;
  readonly #metamodel: Metamodel;
  readonly #spool: Spool;
  /** How many more bad rows the batch may have. */
  readonly #allowance: number;
  readonly #rejected = new Map<number, RejectedRow>();
  #rows = 0;

  constructor(metamodel: Metamodel, spoolPath: string, allowance: number) {
    this.#metamodel = metamodel;
    this.#spool = new Spool(spoolPath, metamodel.columns);
    this.#allowance = allowance;
  }

  get rejected(): RejectedRow[] {
    return [...this.#rejected].sort(([left], [right]) => left - right).map(([, row]) => row);
  }

  /** A table isn't kept, since a batch may have thousands; it is opened again to quote a row. */
  async add(typed: TypedTable, reopen: () => Promise<TypedTable>): Promise<void> {
    const firstRow = this.#rows;
    for await (const batch of typed.rows()) {
      for (const { source, values, fault } of batch) {
        const row = this.#rows++;
        if (fault) this.#reject(row, rejection(typed, source, fault));
        else if (!values) this.skipped++;
        else if (!this.#spool.add(row, this.files.length, values)) throw rowTooLong(source.line);
      }
      await this.#spool.flushIfFull();
    }
    const { name, missingColumns } = typed;
    this.files.push({ name, read: this.#rows - firstRow, missingColumns, firstRow, reopen });
  }

  /** Sets aside the rows that break a rule, and resolves a SELECT of all the spooled rows. */
  async finish(database: DuckDb, rules: Rules): Promise<string> {
    const rows = await this.#spool.finish(this.files.map(({ name }) => name));
    if (!rules.canReject) return rows;
    const found = await rules.faults(database, rows, this.#allowance - this.#rejected.size + 1);
    const faults = new Map(found.map(({ row, fault }) => [row, fault]));
    let next = 0;
    for (const { name, firstRow, read, reopen } of this.files) {
      const isInFile = (): boolean => next < found.length && found[next]!.row < firstRow + read;
      if (!isInFile()) continue;
      await naming(name, async () => {
        const typed = await reopen();
        let row = firstRow;
        for await (const batch of typed.table.rows()) {
          for (const source of batch) {
            const fault = faults.get(row++);
            if (!fault) continue;
            this.#reject(row - 1, rejection(typed, source, fault));
            next++;
          }
          if (!isInFile()) break;
        }
      });
    }
    return rows;
  }

  remove(): Promise<void> {
    return this.#spool.remove();
  }

  #reject(row: number, rejected: RejectedRow): void {
    this.#rejected.set(row, rejected);
    if (this.#rejected.size <= this.#allowance) return;
    const { maxBadRows = 0 } = this.#metamodel;
    const remedy =
      maxBadRows === 0
        ? 'Fix the file, or set maxBadRows to set such rows aside.'
        : `The batch has more than the ${counted(maxBadRows, 'bad row')} that maxBadRows allows. Fix the file, or raise it.`;
    throw new BadFileError(rejected.file, `${rejected.reason} ${remedy}`);
  }
}
