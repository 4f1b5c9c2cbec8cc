import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { BadDataError, messageOf } from '../diagnostics/errors.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import type { TimeZone } from '../time/time-zone.js';
import type { BatchReport, FileReport, RejectedRow, RowSink, SourceFile } from './batch.js';
import { Content } from './content.js';
import { HeaderMatcher } from './headers.js';
import type { Metamodel } from './metamodel.js';
import { openTable } from './open-table.js';
import { ParquetTable } from './parquet-table.js';
import { hasQuickWay, type QuickText, quickSelect } from './quick-select.js';
import { type Aside, RowByRowPart } from './row-by-row.js';
import { Rules } from './rules-sql.js';
import { Sifter } from './sifter.js';
import { slicedText } from './text-slices.js';
import { naming, TypedTable } from './typed-table.js';

export interface ReaderTuning {
  /** From this size on, DuckDB first tries a file by itself. Below, planning costs more than it saves. */
  readonly quickFromBytes?: number;
}

const QUICK_FROM_BYTES = 256 * 1024;
/** Roughly how much larger packed rows are as text. */
const PACKING = 4;
const MAX_FILES_PER_PART = 2000;
const FILES_AT_ONCE = 32;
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

interface PartRows {
  readonly select: string;
  readonly isNumbered?: boolean;
  /** For slices. */
  readonly lines?: QuickText;
}

const NONE_ASIDE: Aside = { rejected: [], skipped: 0 };

/** Returns how many rows those are. */
function putAside({ rejected, skipped }: Aside, reading: Reading): number {
  reading.filtered += skipped;
  for (const row of rejected) reading.rejected.push(row);
  return rejected.length + skipped;
}

function falseForData(error: unknown): false {
  if (error instanceof BadDataError || !DATA_ERROR.test(messageOf(error))) throw error;
  return false;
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
      for (let first = 0; first < files.length; first += FILES_AT_ONCE) {
        const some = files.slice(first, first + FILES_AT_ONCE);
        const contents = some.map((file) => this.#contentOf(file));
        // A failure waits for its file's turn.
        await Promise.allSettled(contents);
        for (const [at, file] of some.entries()) {
          await naming(file.name, async () => this.#readFile(file, await contents[at]!, reading));
        }
      }
      await this.#finishPart(reading);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
    const read = reading.files.reduce((sum, file) => sum + file.read, 0);
    return { read, filtered: reading.filtered, rejected: reading.rejected, files: reading.files };
  }

  async #readFile(file: SourceFile, content: Content, reading: Reading): Promise<void> {
    let typed = await this.#open(file, content);
    const isPacked = content.isGzipped || typed.table instanceof ParquetTable;
    const size = content.size * (isPacked ? PACKING : 1);
    if (size >= this.#quickFromBytes && hasQuickWay(typed.table)) {
      await this.#finishPart(reading);
      if (await this.#readQuickly(typed, reading)) return;
      // The styles that were guessed for DuckDB must not decide.
      typed = await this.#open(file, content);
    }
    reading.open ??= this.#newPart(reading);
    await reading.open.add(typed, async () => this.#open(file, await this.#contentOf(file)));
    if (reading.open.files.length >= MAX_FILES_PER_PART) await this.#finishPart(reading);
  }

  /** How many more bad rows the batch may have. */
  #allowance({ rejected }: Reading): number {
    return (this.#metamodel.maxBadRows ?? 0) - rejected.length;
  }

  #newPart(reading: Reading): RowByRowPart {
    return new RowByRowPart(
      this.#metamodel,
      join(reading.folder, 'spool'),
      this.#allowance(reading),
    );
  }

  #contentOf({ path }: SourceFile): Promise<Content> {
    return Content.open(path, this.#metamodel.encoding);
  }

  async #open({ name }: SourceFile, content: Content): Promise<TypedTable> {
    const table = await openTable(content, this.#database, this.#matcher, this.#metamodel);
    const typed = new TypedTable(name, table, this.#matcher, this.#metamodel, this.#zone);
    typed.demand(this.#rules.neededColumns);
    return typed;
  }

  /** Resolves false if the file has to be read row by row. */
  async #readQuickly(typed: TypedTable, reading: Reading): Promise<boolean> {
    const copyPath = join(reading.folder, 'copy');
    await typed.observeFirstRows();
    const sifter = new Sifter(typed, {
      database: this.#database,
      rules: this.#rules,
      copyPath: join(reading.folder, 'sifted'),
      allowance: this.#allowance(reading),
      newPart: () => this.#newPart(reading),
    });
    try {
      const rows = await quickSelect(typed, {
        metamodel: this.#metamodel,
        zone: this.#zone,
        copyPath,
        judgeOf: (rowPattern) => sifter.judgeOf(rowPattern),
      });
      if (rows === undefined) return false;
      if (!('text' in rows)) return await this.#tryFile(typed, rows, NONE_ASIDE, reading);
      const { selects } = rows;
      for await (const { text, aside } of sifter.attempts(rows)) {
        const sifted = { select: selects.select(text.path), lines: { text, selects } };
        if (await this.#tryFile(typed, sifted, aside, reading)) return true;
      }
      return false;
    } catch (error) {
      return falseForData(error);
    } finally {
      await rm(copyPath, { force: true });
    }
  }

  /** Resolves false if DuckDB meets something odd. */
  async #tryFile(
    { name, missingColumns }: TypedTable,
    rows: PartRows,
    aside: Aside,
    reading: Reading,
  ): Promise<boolean> {
    const read = await this.#deliver(rows, name, 'fail', reading).catch(falseForData);
    if (read === false) return false;
    const text = rows.lines?.text;
    const lines = text?.marks.at(-1)?.lines;
    if (text?.isRowPerLine && read !== lines)
      throw new Error(`DuckDB read ${read} of the ${lines} rows of ${name}.`);
    reading.files.push({ name, read: read + putAside(aside, reading), missingColumns });
    return true;
  }

  async #finishPart(reading: Reading): Promise<void> {
    const part = reading.open;
    if (!part) return;
    reading.open = undefined;
    const select = await part.finish(this.#database, this.#rules);
    await this.#deliver({ select, isNumbered: true }, undefined, 'drop', reading);
    await part.remove();
    putAside(part, reading);
    reading.files.push(
      ...part.files.map(({ name, read, missingColumns }) => ({ name, read, missingColumns })),
    );
  }

  /** Resolves how many rows were delivered or filtered. */
  async #deliver(
    { select, isNumbered, lines }: PartRows,
    file: string | undefined,
    badRows: 'fail' | 'drop',
    reading: Reading,
  ): Promise<number> {
    // A sequence counts the filtered rows in the same pass.
    const sequence = `filtered_${randomUUID().replaceAll('-', '')}`;
    const filters = this.#metamodel.where !== undefined;
    if (filters) await this.#database.run(`CREATE SEQUENCE ${sequence} MINVALUE 0 START 0`);
    const ruled = (rows: string, ...kept: string[]): string =>
      this.#rules.select(rows, sequence, badRows, ...kept);
    const slicePath = join(reading.folder, 'slice');
    try {
      const delivered = await reading.sink({
        index: reading.parts,
        file,
        select: ruled(select),
        numbered: isNumbered ? ruled(select, '_row') : undefined,
        text:
          lines &&
          slicedText(lines.text, slicePath, (path, rows) =>
            ruled(lines.selects.select(path, rows)),
          ),
      });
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
