import { LakeweirError } from '../diagnostics/errors.js';
import { LackOfMemoryError } from '../duckdb/duckdb.js';
import { BadFileError, type BatchReport, type RowSink } from '../formats/batch.js';
import { BatchReader } from '../formats/batch-reader.js';
import type { StageTransaction } from '../lake/stage-transaction.js';
import type { StageView } from '../lake/stage-view.js';
import type { Mode } from '../topology/entity-schema.js';
import type { Batch } from './batch-plan.js';
import type { Digests } from './digests.js';
import { metamodelVersion } from './fingerprints.js';
import { type Hold, isForced, wouldEmpty } from './guards.js';
import { type BatchEntry, type FileEntry, fileRecord, isoTime } from './journal-entries.js';
import { freePlace, type Land } from './land.js';
import { isUntouched, type LandFile } from './land-file.js';
import { RowWriter } from './row-writer.js';
import { releaseClaims, type Session } from './session.js';

export interface Loaded {
  readonly batch: BatchEntry;
  readonly files: readonly FileEntry[];
  readonly report: BatchReport;
}

/** A file changed while it was read, so what was read counts for nothing, errors included. */
export const CHANGED = 'changed';

export type LoadResult = Loaded | Hold | typeof CHANGED;

async function areUntouched(folder: Land, files: readonly LandFile[]): Promise<boolean> {
  const now = await Promise.all(files.map((file) => folder.inspectAgain(file)));
  return files.every((file, index) => isUntouched(file, now[index]));
}

const unreadable = ({ name }: LandFile): Hold => ({
  cause: 'bad-file',
  culprit: name,
  reason: `${name} can't be read. Give Lakeweir's user the right to read it.`,
});

/** Throws the error again if another try may pass. */
function holdFor(error: unknown): Hold {
  if (error instanceof LackOfMemoryError) return { cause: 'bad-file', reason: error.message };
  if (!(error instanceof BadFileError)) throw error;
  return { cause: 'bad-file', culprit: error.file, reason: error.message };
}

/** Rejects when one of the metamodel's defaults, formats or expressions can't work. */
export const createReader = ({
  entity,
  database,
  zone,
}: Pick<Session, 'entity' | 'database' | 'zone'>): Promise<BatchReader> =>
  BatchReader.create(database, entity, zone).catch((cause) => {
    if (!(cause instanceof LakeweirError)) throw cause;
    throw new LakeweirError(`Entity ${entity.name}: ${cause.message}`, { cause });
  });

/** Takes one batch from Land to Stage and Ingested, whole or not at all. */
export class BatchLoader {
  readonly #session: Session;
  readonly #digests: Digests;
  #reader: BatchReader | undefined;

  constructor(session: Session, digests: Digests) {
    this.#session = session;
    this.#digests = digests;
  }

  async load(batch: Batch, mode: Mode): Promise<LoadResult> {
    const { stage, entity, folder } = this.#session;
    const view = await stage.view();
    const taken = [...batch.files, ...batch.markers];
    await folder.fetch(taken);
    return stage.transact(view.head, async (transaction) => {
      const [reading, hashing] = await Promise.allSettled([
        this.#writeRows(batch, mode === 'intraday' ? view : undefined, transaction),
        this.#digests.ofAll(taken),
      ]);
      if (!(await areUntouched(folder, taken))) return CHANGED;
      if (hashing.status === 'rejected') throw hashing.reason;
      if (hashing.value.includes(null)) return unreadable(taken[hashing.value.indexOf(null)]!);
      if (reading.status === 'rejected') return holdFor(reading.reason);
      const replacesRows = mode === 'end-of-day' && view.head.files.length > 0;
      if (replacesRows && !isForced(batch) && (await this.#isEmpty(transaction))) {
        return wouldEmpty(entity, batch);
      }
      const loaded = await this.#describe(batch, mode, transaction, reading.value);
      return (await this.#commit(loaded, taken, transaction)) ? loaded : CHANGED;
    });
  }

  /** `appendedTo` is what an intraday batch is compared with. */
  async #writeRows(
    batch: Batch,
    appendedTo: StageView | undefined,
    transaction: StageTransaction,
  ): Promise<BatchReport> {
    const { entity, database, scratchFolder } = this.#session;
    this.#reader ??= await createReader(this.#session);
    const reader = this.#reader;
    const { files } = batch;
    const writer = new RowWriter(database, entity, transaction, batch);
    const read = (sink: RowSink): Promise<BatchReport> => reader.read(files, scratchFolder, sink);
    if (entity.delta && (appendedTo !== undefined || files.length > 1)) {
      return writer.writeChanged(read, appendedTo);
    }
    return read((part) => writer.writeAll(part));
  }

  async #isEmpty(transaction: StageTransaction): Promise<boolean> {
    const { entity, database } = this.#session;
    if (entity.deleteWhen === undefined) return transaction.rowsWritten === 0;
    const { sql } = await transaction.writtenRows();
    return (await database.rows(`SELECT 1 FROM (${sql}) WHERE NOT _deleted LIMIT 1`)).length === 0;
  }

  async #describe(
    batch: Batch,
    mode: Mode,
    transaction: StageTransaction,
    report: BatchReport,
  ): Promise<Loaded> {
    const { entity, ledger, folder, clock } = this.#session;
    const number = (ledger.lastBatch()?.record.batch ?? 0) + 1;
    const nowMs = clock.now();
    const rowsRead = new Map(report.files.map(({ name, read }) => [name, read]));
    const files = await Promise.all(
      [...batch.files, ...batch.markers].map(async (file): Promise<FileEntry> => {
        const record = fileRecord(entity.name, file, nowMs, {
          status: 'staged',
          sha256: await this.#digests.of(file),
          batch: number,
          asOf: batch.asOf,
          rows: rowsRead.get(file.name) ?? null,
          archivedAs: entity.archive ? await freePlace(folder, file.name, number) : null,
        });
        return { kind: 'file', record, identity: file.identity };
      }),
    );
    const { read, filtered, rejected } = report;
    const record: BatchEntry['record'] = {
      kind: 'DPQM',
      entity: entity.name,
      batch: number,
      status: 'staged',
      mode,
      asOf: batch.asOf,
      files: batch.files.length,
      read,
      staged: transaction.rowsWritten,
      unchanged: read - filtered - rejected.length - transaction.rowsWritten,
      filtered,
      rejected: rejected.length,
      forced: isForced(batch),
      metamodel: metamodelVersion(this.#session),
      version: transaction.version,
      startedAt: isoTime(transaction.timeMs),
      recordedAt: isoTime(nowMs),
    };
    return { batch: { kind: 'batch', record, priorSeq: transaction.base.seq }, files, report };
  }

  /** False when a file changed at the last moment. */
  async #commit(
    { batch, files, report }: Loaded,
    taken: readonly LandFile[],
    transaction: StageTransaction,
  ): Promise<boolean> {
    const { entity, folder, ledger, isDryRun } = this.#session;
    const moves = entity.archive && !isDryRun;
    const rejected = report.rejected.map((row) => ({ kind: 'rejected', ...row }));
    try {
      if (moves && !(await folder.claim(taken))) return false;
      await transaction.commit({
        kind: batch.record.mode === 'intraday' ? 'append' : 'overwrite',
        journal: [...files, ...rejected, batch],
      });
      return true;
    } finally {
      await (moves ? releaseClaims(this.#session) : ledger.catchUp());
    }
  }
}
