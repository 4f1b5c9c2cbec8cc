import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../diagnostics/errors.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import type { TimeZone } from '../time/time-zone.js';
import type { BatchReport, FileReport, RejectedRow, RowSink, SourceFile } from './batch.js';
import { Content } from './content.js';
import { CsvTable } from './csv-table.js';
import { HeaderMatcher } from './headers.js';
import type { Metamodel } from './metamodel.js';
import { openTable } from './open-table.js';
import { ParquetTable } from './parquet-table.js';
import { quickSelect } from './quick-select.js';
import { RowByRowPart } from './row-by-row.js';
import { Rules } from './rules-sql.js';
import { naming, TypedTable } from './typed-table.js';

export interface ReaderTuning {
  /** From this size on, DuckDB first tries a file by itself. Below, planning costs more than it saves. */
  readonly quickFromBytes?: number;
}

const QUICK_FROM_BYTES = 256 * 1024;
/** Roughly how much larger packed rows are as text. */
const PACKING = 4;
const MAX_FILES_PER_PART = 2000;
/** What DuckDB says of data, as opposed to a full disk or a fault of the sink. */
const DATA_ERROR =
  /^(Invalid Input|Conversion|Out of Range|Not implemented|Invalid) Error|No files found|Parquet/i;

/** The state of one call of `read`. */
interface Reading {
  readonly folder: string;
  readonly sink: RowSink;
  readonly rejected: RejectedRow[];
  readonly files: FileReport[];
  parts: number;
  filtered: number;
  open?: RowByRowPart;
}

/** Reads batches of files against one metamodel. Calls must not overlap. */
export class BatchReader {
  readonly #database: DuckDb;
  readonly #metamodel: Metamodel;
  readonly #zone: TimeZone;
  readonly #rules: Rules;
  readonly #matcher: HeaderMatcher;
  readonly #quickFromBytes: number;

  private constructor(
    database: DuckDb,
    metamodel: Metamodel,
    zone: TimeZone,
    rules: Rules,
    tuning: ReaderTuning,
  ) {
    this.#database = database;
    this.#metamodel = metamodel;
    this.#zone = zone;
    this.#rules = rules;
    this.#quickFromBytes = tuning.quickFromBytes ?? QUICK_FROM_BYTES;
    this.#matcher = new HeaderMatcher(
      metamodel.columns,
      metamodel.extraColumns === 'ignore',
      'Add it to the columns or to their aliases, or add extraColumns: ignore.',
    );
  }

  /**
   * Checks the formats, defaults and expressions, and throws a LakeweirError that names a wrong one.
   * The database must have been opened with the same zone.
   */
  static async create(
    database: DuckDb,
    metamodel: Metamodel,
    zone: TimeZone,
    tuning: ReaderTuning = {},
  ): Promise<BatchReader> {
    return new BatchReader(
      database,
      metamodel,
      zone,
      await Rules.compile(database, metamodel, zone),
      tuning,
    );
  }

  /**
   * Gives the files' rows to the sink, in one part or more, or throws a BadFileError. What the sink
   * has by then is to be discarded. Temporary files go to the scratch folder, and are removed.
   */
  async read(
    files: readonly SourceFile[],
    scratchFolder: string,
    sink: RowSink,
  ): Promise<BatchReport> {
    await mkdir(scratchFolder, { recursive: true });
    const folder = await mkdtemp(join(scratchFolder, 'read-'));
    const reading: Reading = { folder, sink, rejected: [], files: [], parts: 0, filtered: 0 };
    try {
      for (const file of files) await naming(file.name, () => this.#readFile(file, reading));
      await this.#finishPart(reading);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
    const read = reading.files.reduce((sum, file) => sum + file.read, 0);
    return { read, filtered: reading.filtered, rejected: reading.rejected, files: reading.files };
  }

  async #readFile(file: SourceFile, reading: Reading): Promise<void> {
    const { typed, size } = await this.#open(file);
    const { table } = typed;
    if (
      size >= this.#quickFromBytes &&
      (table instanceof CsvTable || table instanceof ParquetTable)
    ) {
      await this.#finishPart(reading);
      if (await this.#readQuickly(typed, reading)) return;
    }
    reading.open ??= new RowByRowPart(
      this.#metamodel,
      join(reading.folder, 'spool'),
      reading.rejected.length,
    );
    await reading.open.add(typed, async () => (await this.#open(file)).typed);
    if (reading.open.files.length >= MAX_FILES_PER_PART) await this.#finishPart(reading);
  }

  async #open({ name, path }: SourceFile): Promise<{ typed: TypedTable; size: number }> {
    const content = await Content.open(path, this.#metamodel.encoding);
    const table = await openTable(content, this.#database, this.#matcher, this.#metamodel);
    const typed = new TypedTable(name, table, this.#matcher, this.#metamodel, this.#zone);
    typed.demand(this.#rules.neededColumns);
    const isPacked = content.isGzipped || table instanceof ParquetTable;
    return { typed, size: content.size * (isPacked ? PACKING : 1) };
  }

  /** Resolves false if the file has to be read row by row. */
  async #readQuickly(typed: TypedTable, reading: Reading): Promise<boolean> {
    const copyPath = join(reading.folder, 'copy');
    await typed.observeFirstRows();
    try {
      const context = {
        database: this.#database,
        metamodel: this.#metamodel,
        zone: this.#zone,
        copyPath,
      };
      const rows = await quickSelect(typed, context);
      if (rows === undefined) return false;
      const read = await this.#deliver(rows, 'fail', reading);
      reading.files.push({ name: typed.name, read, missingColumns: typed.missingColumns });
      return true;
    } catch (error) {
      if (DATA_ERROR.test(messageOf(error))) return false;
      throw error;
    } finally {
      await rm(copyPath, { force: true });
    }
  }

  async #finishPart(reading: Reading): Promise<void> {
    const part = reading.open;
    if (!part) return;
    reading.open = undefined;
    await this.#deliver(await part.finish(this.#database, this.#rules), 'drop', reading);
    await part.remove();
    reading.filtered += part.skipped;
    for (const row of part.rejected) reading.rejected.push(row);
    reading.files.push(
      ...part.files.map(({ name, read, missingColumns }) => ({ name, read, missingColumns })),
    );
  }

  /** Resolves how many rows were delivered or filtered. */
  async #deliver(rows: string, badRows: 'fail' | 'drop', reading: Reading): Promise<number> {
    // A sequence counts the filtered rows in the same pass.
    const sequence = `filtered_${randomUUID().replaceAll('-', '')}`;
    const filters = this.#metamodel.where !== undefined;
    if (filters) await this.#database.run(`CREATE SEQUENCE ${sequence} MINVALUE 0 START 0`);
    try {
      const delivered = await reading.sink(
        this.#rules.select(rows, sequence, badRows),
        reading.parts,
      );
      const counts = filters
        ? await this.#database.rows(`SELECT nextval('${sequence}') AS count`)
        : [];
      const filtered = Number(counts[0]?.count ?? 0);
      reading.parts++;
      reading.filtered += filtered;
      return delivered + filtered;
    } finally {
      if (filters) await this.#database.run(`DROP SEQUENCE ${sequence}`);
    }
  }
}
