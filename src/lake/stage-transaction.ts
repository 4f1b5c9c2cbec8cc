import { randomUUID } from 'node:crypto';
import { formsOf } from '../columns/type-forms.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import type { Slice } from '../duckdb/slice.js';
import { sqlName, sqlString, sqlWritePath } from '../duckdb/sql-text.js';
import { mapFew } from '../time/map-few.js';
import { CHECKPOINT_INTERVAL } from './checkpoints.js';
import { type DataFile, newDataPath, toAdd, toRemove, totalRows } from './data-file.js';
import {
  type Action,
  type CommitKind,
  type CommitNote,
  type MetaData,
  PROTOCOL,
  STAGE_FORMAT,
} from './delta-actions.js';
import { type RowSet, rowsOfFiles } from './row-sets.js';
import { advance, type Snapshot } from './snapshot.js';
import { StageConflictError } from './stage-errors.js';
import { allColumns, fieldNames, metaDataFor } from './stage-shape.js';
import type { StageTable } from './stage-table.js';

export interface CommitOptions {
  readonly kind: CommitKind;
  /** Plain JSON, stored in the same commit. */
  readonly journal?: readonly unknown[];
  /** Saved as `txn` actions, and found again in `Snapshot.offsets`. */
  readonly offsets?: Readonly<Record<string, number>>;
  /** Files that leave. An overwrite needs none named: all leave. */
  readonly removed?: readonly DataFile[];
  /** Files of an earlier version that return. */
  readonly restored?: readonly DataFile[];
  readonly restoredSeq?: number;
  readonly oldestKeptVersion?: number;
}

/** What other engines show in a table's history. */
const OPERATIONS: Record<CommitKind, [string, Record<string, string>]> = {
  append: ['WRITE', { mode: 'Append' }],
  overwrite: ['WRITE', { mode: 'Overwrite' }],
  revert: ['RESTORE', {}],
  compact: ['OPTIMIZE', {}],
  sweep: ['VACUUM START', {}],
};

const IN_ORDER = 'row_number() OVER ()';

const PARQUET_OPTIONS = [
  'FORMAT parquet',
  // A column with more values than this soon gives up on a dictionary.
  'DICTIONARY_SIZE_LIMIT 10000',
  'WRITE_BLOOM_FILTER false',
  // A row group waits in memory, and is otherwise cut only by its count of rows.
  "ROW_GROUP_SIZE_BYTES '32MB'",
].join(', ');

/** The `_file` of rows that all have one. Parquet stores an ENUM as text, and DuckDB needn't hash it. */
export const sqlOneFile = (name: string): string => `${sqlString(name)}::ENUM(${sqlString(name)})`;

interface WrittenStats {
  count: bigint;
  column_statistics: { key: string; value: { key: string; value: string }[] }[];
}

/** One commit in the making. It succeeds only if nobody else commits after its snapshot. */
export class StageTransaction {
  readonly base: Snapshot;
  /** The version that the commit will have. */
  readonly version: number;
  readonly timeMs: number;
  readonly #id = randomUUID();
  readonly #table: StageTable;
  readonly #metaData: MetaData;
  readonly #written: DataFile[] = [];
  #mayBeCommitted = false;

  constructor(table: StageTable, base: Snapshot) {
    this.#table = table;
    this.base = base;
    this.version = base.version + 1;
    this.timeMs = table.clock.now();
    this.#metaData = metaDataFor(base, table.shape, this.timeMs);
  }

  get stageId(): string {
    return this.#metaData.id;
  }

  get rowsWritten(): number {
    return totalRows(this.#written);
  }

  /**
   * Writes new rows, numbered in the SELECT's order, and resolves their count. The SELECT has the
   * entity's columns, `as_of_date`, `_file` and `_deleted`. A call that fails leaves nothing.
   * `ordinal` may be an expression that is at least 1 and rises with the rows' order.
   */
  write(select: string, ordinal = IN_ORDER): Promise<number> {
    return this.rewrite(this.#numbered(select, ordinal));
  }

  /** As `write`, for slices. So many are written at once, each by one thread. */
  async writeSlices(slices: readonly Slice[], atOnce: number): Promise<number> {
    const { database, storage } = this.#table;
    const files: (DataFile | undefined)[] = [];
    const writeSlice = async ({ read, rowsBefore }: Slice, at: number): Promise<void> => {
      const ordinal = `${rowsBefore} + ${IN_ORDER}`;
      files[at] = await read((select) =>
        database.aside((own) => this.#writeFile(this.#numbered(select, ordinal), own)),
      );
    };
    try {
      // The thread that runs a statement works on it too.
      await database.sparing(atOnce - 1, () => mapFew(slices, writeSlice, atOnce));
    } catch (error) {
      for (const file of files) if (file) await storage.remove(file.path);
      throw error;
    }
    return this.#keep(files);
  }

  /** Writes rows that are numbered already, as compaction does. */
  async rewrite(select: string): Promise<number> {
    return this.#keep([await this.#writeFile(select, this.#table.database)]);
  }

  /** Puts some of the written rows, with their numbers, in the place of them all. */
  async keepOnly(select: string): Promise<void> {
    const file = await this.#writeFile(select, this.#table.database);
    await this.discard();
    this.#keep([file]);
  }

  writtenRows(): Promise<RowSet> {
    return rowsOfFiles(this.#table, this.#metaData, this.#written);
  }

  /** Throws a StageConflictError when another writer came first. */
  async commit(options: CommitOptions): Promise<Snapshot> {
    const { log, checkpoints, shape } = this.#table;
    const note = this.#note(options);
    const actions = this.#actions(note, options);
    this.#mayBeCommitted = true;
    if (!(await log.append(this.version, actions))) {
      this.#mayBeCommitted = false;
      await this.discard();
      throw new StageConflictError(
        `Entity ${shape.name}: another process wrote to Stage at the same time. Try again.`,
      );
    }
    const commit = { ...note, id: this.#id, version: this.version, timeMs: this.timeMs, actions };
    const snapshot = advance(this.base, actions, commit);
    if (this.version > 0 && this.version % CHECKPOINT_INTERVAL === 0) {
      // The commit stands whatever happens here, and readers fall back on an earlier checkpoint.
      await checkpoints.write(snapshot).catch(() => {});
    }
    return snapshot;
  }

  /** Removes what was written, unless a commit may refer to it. Safe in a `finally`. */
  async discard(): Promise<void> {
    if (this.#mayBeCommitted) return;
    for (const file of this.#written.splice(0)) await this.#table.storage.remove(file.path);
  }

  #numbered(select: string, ordinal: string): string {
    const stagedAt = sqlString(new Date(this.timeMs).toISOString());
    return `SELECT *, TIMESTAMPTZ ${stagedAt} AS _staged_at,
      ${this.#lastSeq()} + ${ordinal} AS _seq FROM (${select})`;
  }

  /** Undefined when there are no rows. */
  async #writeFile(select: string, database: Pick<DuckDb, 'rows'>): Promise<DataFile | undefined> {
    const { shape, storage } = this.#table;
    const types = new Map(allColumns(shape).map(({ name, type }) => [name, formsOf(type).duckdb]));
    const names = fieldNames(this.#metaData);
    const columns = names.map((name) =>
      name === '_file' ? name : `${sqlName(name)}::${types.get(name)} AS ${sqlName(name)}`,
    );
    const path = newDataPath(this.version);
    let stats: WrittenStats | undefined;
    const size = await storage.put(path, async (localPath) => {
      [stats] = await database.rows<WrittenStats>(
        `COPY (SELECT ${columns.join(', ')} FROM (${select}))
         TO ${sqlWritePath(localPath)} (${PARQUET_OPTIONS}, RETURN_STATS)`,
      );
    });
    const rows = Number(stats?.count ?? 0);
    if (rows === 0) {
      await storage.remove(path);
      return undefined;
    }
    const seqStats = stats!.column_statistics.find(({ key }) => key === '"_seq"')!.value;
    const stat = (name: string): number => Number(seqStats.find(({ key }) => key === name)!.value);
    const range = { firstSeq: stat('min'), lastSeq: stat('max') };
    return { path, size, writtenAtMs: this.timeMs, rows, ...range, width: names.length };
  }

  #keep(files: readonly (DataFile | undefined)[]): number {
    const filled = files.filter((file) => file !== undefined);
    this.#written.push(...filled);
    return totalRows(filled);
  }

  #lastSeq(): number {
    return Math.max(this.base.seq, this.#written.at(-1)?.lastSeq ?? 0);
  }

  #note(options: CommitOptions): CommitNote {
    const { base } = this;
    const replacesNothing = options.kind === 'overwrite' && base.files.length === 0;
    const kind = replacesNothing ? 'append' : options.kind;
    // A break takes a number even when it writes no row, so that every cursor sees it.
    const leastSeq = kind === 'overwrite' || kind === 'revert' ? base.seq + 1 : 0;
    return {
      format: STAGE_FORMAT,
      stageId: this.stageId,
      kind,
      priorSeq: base.seq,
      seq: Math.max(this.#lastSeq(), leastSeq),
      priorBreak: base.lastBreak,
      restoredSeq: options.restoredSeq,
      oldestKeptVersion: options.oldestKeptVersion ?? base.oldestKeptVersion,
      journal: options.journal ?? [],
    };
  }

  #actions(note: CommitNote, options: CommitOptions): Action[] {
    const { base, timeMs } = this;
    const [operation, operationParameters] = OPERATIONS[options.kind];
    const info = { timestamp: timeMs, operation, operationParameters, engineInfo: 'Lakeweir' };
    const dataChange = note.kind !== 'compact';
    const removed = note.kind === 'overwrite' ? base.files : (options.removed ?? []);
    const added = [...(options.restored ?? []), ...this.#written];
    const offsets = Object.entries(options.offsets ?? {});
    return [
      { commitInfo: { ...info, txnId: this.#id, lakeweir: note } },
      ...(base.version < 0 ? [{ protocol: PROTOCOL }] : []),
      ...(this.#metaData === base.metaData ? [] : [{ metaData: this.#metaData }]),
      ...offsets.map(([appId, version]) => ({ txn: { appId, version } })),
      ...removed.map((file) => ({ remove: toRemove(file, dataChange, timeMs) })),
      ...added.map((file) => ({ add: toAdd(file, dataChange) })),
    ];
  }
}
