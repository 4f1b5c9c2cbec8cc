import { BadDataError } from '../diagnostics/errors.js';
import { type Arrival, type DatedFile, isMarker } from './batch-plan.js';
import type { Digests } from './digests.js';
import { dateInName } from './file-names.js';
import type { Hold } from './guards.js';
import { type FileEntry, isoTime } from './journal-entries.js';
import type { Session } from './session.js';

/** A file that a batch took, and that `archive: false` left where it was. */
export const LEFT_IN_LAND = 'left in Land';

const duplicate = (reason: string): Hold => ({ cause: 'duplicate', reason });

export const nameIsTaken = ({ record }: FileEntry, isSame: boolean): Hold =>
  duplicate(
    `${record.file} was processed before, in batch ${record.batch}, ` +
      (isSame
        ? 'with the same content. Remove it from Land, or rename it to load it again.'
        : 'and this file has different content. To load it, rename it, or set ' +
          'identifyBy: content if the feed reuses one name.'),
  );

/** Decides, file by file, what may join a batch, and with which date. */
export class Screening {
  readonly #session: Session;
  readonly #pending: ReadonlyMap<string, FileEntry>;
  readonly #digests: Digests;
  readonly #today: string;
  readonly #namesByContent = new Map<string, string>();

  constructor(session: Session, pending: ReadonlyMap<string, FileEntry>, digests: Digests) {
    this.#session = session;
    this.#pending = pending;
    this.#digests = digests;
    const nowMs = session.clock.now();
    this.#today = isoTime(nowMs + session.zone.offsetMsAt(nowMs)).slice(0, 10);
  }

  async screen(file: Arrival): Promise<DatedFile | Hold | typeof LEFT_IN_LAND> {
    if (file.oddity) return { cause: 'not-a-file', reason: file.oddity };
    const taken = this.#session.ledger.lastTaken(file.name);
    if (taken && (await this.#wasLeft(file, taken))) return LEFT_IN_LAND;
    const isData = file.isFinished && !isMarker(this.#session.entity, file.name);
    return (isData && (await this.#asDuplicate(file, taken))) || this.#dated(file);
  }

  async #wasLeft(file: Arrival, { record, identity }: FileEntry): Promise<boolean> {
    if (record.archivedAs !== null) return false;
    // A revert would be pointless if the files that it freed went straight back in.
    if (record.status === 'reverted' && file.request?.isNamed) return false;
    if (identity === file.identity || file.request?.isStaged) return true;
    if (!file.isFinished || isMarker(this.#session.entity, file.name)) return false;
    return (await this.#digests.of(file)) === record.sha256;
  }

  async #asDuplicate(file: Arrival, taken: FileEntry | undefined): Promise<Hold | undefined> {
    const { entity, ledger } = this.#session;
    if (entity.identifyBy === 'name') {
      if (taken?.record.status !== 'staged') return undefined;
      return nameIsTaken(taken, (await this.#digests.of(file)) === taken.record.sha256);
    }
    const sha256 = await this.#digests.of(file);
    if (sha256 === null || file.request?.force) return undefined;
    const staged = ledger.stagedWithContent(sha256)?.record;
    const twin = staged
      ? `${staged.file}, processed in batch ${staged.batch}`
      : this.#namesByContent.get(sha256);
    if (twin === undefined) {
      this.#namesByContent.set(sha256, file.name);
      return undefined;
    }
    return duplicate(
      `${file.name} has the same content as ${twin}. Remove it from Land, or load it with ` +
        `"lakeweir ingest ${entity.name} --force".`,
    );
  }

  #dated(file: Arrival): DatedFile | Hold {
    const { entity } = this.#session;
    try {
      const asOf = file.request?.asOf ?? dateInName(file.name, entity.nameDates);
      if (asOf) return { ...file, asOf, isDated: true };
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      return { cause: 'ambiguous-name', reason: error.message };
    }
    const held = this.#pending.get(file.name);
    const isCorrection = held?.cause === 'bad-file' && entity.identifyBy === 'name';
    const foundOn = isCorrection || held?.identity === file.identity ? held.foundOn : undefined;
    return { ...file, asOf: foundOn ?? this.#today, isDated: false };
  }
}
