import { messageOf } from '../diagnostics/errors.js';
import { BatchLoader, CHANGED, type Loaded } from './batch-loader.js';
import {
  type Arrival,
  type Batch,
  type DatedFile,
  planBatches,
  reasonToWait,
} from './batch-plan.js';
import { Digests } from './digests.js';
import { compareNames } from './file-names.js';
import { attemptOf } from './fingerprints.js';
import { type Hold, isByPerson, isForced, judge } from './guards.js';
import { type FileEntry, type FileRecord, fileRecord, isoTime } from './journal-entries.js';
import type { Request } from './requests.js';
import { LEFT_IN_LAND, nameIsTaken, Screening } from './screening.js';
import type { Session } from './session.js';

/** A file that stays in Land. */
export interface Kept {
  readonly file: FileRecord;
  /** The ledger didn't say so already. */
  readonly isNews: boolean;
}

export type Outcome = Loaded | Kept;

const UNFINISHED = 'It is still being written, or waits for a file that is.';

/** One look at an entity's Land: each file is staged, or stays with a reason. */
export class IngestPass {
  readonly #session: Session;
  readonly #tell: (outcome: Outcome) => void;
  readonly #pending: ReadonlyMap<string, FileEntry>;
  readonly #digests: Digests;
  readonly #loader: BatchLoader;
  readonly #notes: FileEntry[] = [];
  readonly #requests = new Map<string, Request>();

  constructor(session: Session, tell: (outcome: Outcome) => void) {
    this.#session = session;
    this.#tell = tell;
    this.#pending = session.ledger.pendingFiles();
    this.#digests = new Digests(session.folder, this.#pending);
    this.#loader = new BatchLoader(session, this.#digests);
  }

  /** `arrivals` is all that lies in Land. */
  async run(arrivals: readonly Arrival[]): Promise<void> {
    const { entity, stop } = this.#session;
    for (const { name, request } of arrivals) if (request) this.#requests.set(name, request);
    const batches = planBatches(entity, await this.#screen(arrivals));
    // An undated marker may complete several batches. It leaves with the last of them.
    const lastOfMarker = new Map(
      batches.flatMap((batch) => batch.markers.map((each) => [each, batch])),
    );
    // Were a later date to go first, the unfinished file would then be held as an older one.
    let isBehindUnfinished = false;
    for (const batch of batches) {
      if (stop?.aborted) break;
      const mustBeWhole = batch.mode === 'end-of-day' || batch.completeWhen !== undefined;
      const finished = batch.files.filter((file) => file.isFinished);
      const isWhole = finished.length === batch.files.length;
      const files: DatedFile[] = isBehindUnfinished || (mustBeWhole && !isWhole) ? [] : finished;
      const leaving = batch.markers.filter((marker) => lastOfMarker.get(marker) === batch);
      const isSettled: boolean =
        files.length > 0 && (await this.#settle({ ...batch, files }, leaving));
      for (const file of batch.files) {
        if (!isSettled || !file.isFinished) this.#mention(file, 'waiting', UNFINISHED);
      }
      isBehindUnfinished ||= !isSettled || !isWhole;
    }
    await this.#saveNotes(arrivals);
  }

  async #screen(arrivals: readonly Arrival[]): Promise<DatedFile[]> {
    const { ledger } = this.#session;
    const screening = new Screening(this.#session, this.#pending, this.#digests);
    const passed: DatedFile[] = [];
    for (const file of arrivals.toSorted((one, other) => compareNames(one.name, other.name))) {
      const verdict = await screening.screen(file);
      if (verdict === LEFT_IN_LAND) {
        const taken = ledger.lastTaken(file.name)!;
        if (file.request?.isNamed) this.#mention(file, 'held', nameIsTaken(taken, true).reason);
        if (taken.identity === file.identity) this.#requests.delete(file.name);
        else this.#requests.set(file.name, { identity: file.identity, isStaged: true });
      } else if ('cause' in verdict) {
        await this.#keep(file, verdict);
      } else {
        passed.push(verdict);
      }
    }
    return passed;
  }

  /** Stages a batch or records why not. False when one of its files turns out to be unfinished. */
  async #settle(batch: Batch, markers: readonly DatedFile[]): Promise<boolean> {
    const { entity, ledger, zone, clock } = this.#session;
    const wait = isForced(batch) ? undefined : reasonToWait(batch, zone, clock.now());
    if (wait !== undefined) {
      for (const file of batch.files) await this.#keep(file, { reason: wait });
      return true;
    }
    const earlier = batch.files.map((file) => this.#pending.get(file.name));
    const attempt = attemptOf(this.#session, batch);
    if (!isByPerson(batch) && earlier.every((entry) => entry?.attempt === attempt)) {
      for (const entry of earlier) this.#tell({ file: entry!.record, isNews: false });
      return true;
    }
    const verdict = judge(entity, batch, {
      lastOverwrite: ledger.lastOverwrite()?.record,
      newest: ledger.newestBatch()?.record,
      awaitsAnswer: earlier.some(
        (entry, index) =>
          entry?.cause === 'same-date' && entry.identity === batch.files[index]!.identity,
      ),
    });
    const isAllowed = typeof verdict === 'string';
    const result = isAllowed ? await this.#loader.load({ ...batch, markers }, verdict) : verdict;
    if (result === CHANGED) return false;
    if ('cause' in result) {
      await this.#hold(batch, result, isAllowed ? attempt : undefined);
      return true;
    }
    for (const { record } of result.files) this.#requests.delete(record.file);
    this.#tell(result);
    await this.#compact();
    return true;
  }

  async #hold({ files }: Batch, hold: Hold, attempt: string | undefined): Promise<void> {
    await this.#digests.ofAll(files);
    for (const file of files) {
      const isBystander = hold.culprit !== undefined && hold.culprit !== file.name;
      const reason = isBystander ? `Its batch is held because of ${hold.culprit}.` : hold.reason;
      await this.#keep(file, { cause: hold.cause, reason }, attempt);
    }
  }

  /** With a cause the file is held, and without one it waits. */
  async #keep(
    file: Arrival & Partial<DatedFile>,
    { cause, reason }: Pick<Hold, 'reason'> & Partial<Hold>,
    attempt?: string,
  ): Promise<void> {
    const { entity, clock } = this.#session;
    const { name, identity, asOf = null, request } = file;
    const status = cause ? 'held' : 'waiting';
    const sha256 = await this.#digests.of(file);
    const record = fileRecord(entity.name, file, clock.now(), { status, reason, sha256, asOf });
    const earlier = this.#pending.get(name);
    const isNews =
      earlier?.record.reason !== reason ||
      earlier.identity !== identity ||
      earlier.record.landedAt !== record.landedAt ||
      earlier.attempt !== attempt;
    const foundOn = cause && file.isDated === false ? file.asOf : undefined;
    if (isNews) this.#notes.push({ kind: 'file', record, identity, cause, attempt, foundOn });
    // A person's answer was for this try. It must not override a guard next week.
    if (cause && request)
      this.#requests.set(name, { ...request, byPerson: false, force: false, isNamed: false });
    this.#tell({ file: isNews ? record : earlier.record, isNews });
  }

  /** Tells of a state that is not worth a commit. */
  #mention(file: Arrival, status: 'waiting' | 'held', reason: string): void {
    const { entity, clock } = this.#session;
    this.#tell({
      file: fileRecord(entity.name, file, clock.now(), { status, reason }),
      isNews: false,
    });
  }

  async #saveNotes(arrivals: readonly Arrival[]): Promise<void> {
    const { stage, ledger, requests, clock, isDryRun } = this.#session;
    if (isDryRun) return;
    const present = new Set(arrivals.map(({ name }) => name));
    const gone = { status: 'withdrawn', reason: null, recordedAt: isoTime(clock.now()) } as const;
    const withdrawn = [...this.#pending.values()]
      .filter(({ record }) => !present.has(record.file))
      .map(({ kind, identity, record }) => ({ kind, identity, record: { ...record, ...gone } }));
    const journal = [...this.#notes, ...withdrawn];
    if (journal.length > 0) {
      const { head } = await stage.view();
      await stage.transact(head, (transaction) => transaction.commit({ kind: 'append', journal }));
      await ledger.catchUp();
    }
    await requests.write(this.#requests);
  }

  /** The batch stands whatever happens here, and the next one tries again. */
  async #compact(): Promise<void> {
    const { stage, entity, logger, isDryRun } = this.#session;
    if (isDryRun) return;
    await stage.compact().catch((error) => {
      logger.warn({ entity: entity.name }, `Stage was not compacted: ${messageOf(error)}`);
    });
  }
}
