import { z } from 'zod';
import { LakeweirError, newerFormat } from '../diagnostics/errors.js';
import { type Action, type CommitNote, logPath, STAGE_FORMAT } from './delta-actions.js';
import type { Storage } from './storage.js';

/** Names a commit, and so all the history before it. A restored Stage uses its versions again. */
export interface CommitMark {
  readonly version: number;
  readonly id: string;
}

export const commitMarkSchema: z.ZodType<CommitMark> = z.object({
  version: z.int(),
  id: z.string(),
});

export interface Commit extends CommitNote, CommitMark {
  readonly timeMs: number;
  readonly actions: readonly Action[];
}

/** Sets a commit apart from one that a restored Stage makes in its place. Those of 0.1.0 have none. */
export const txnIdOf = ({ actions }: Commit): string | undefined => actions[0]!.commitInfo!.txnId;

const MAX_READ_AHEAD = 64;

/** A Stage's commit files. They are numbered from 0 without gaps, and never change or go. */
export class CommitLog {
  readonly #storage: Storage;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  async find(version: number): Promise<Commit | undefined> {
    const bytes = await this.#storage.read(logPath(version, 'json'));
    return bytes && this.#parse(version, bytes);
  }

  async get(version: number): Promise<Commit> {
    return (await this.find(version)) ?? this.#refuse(version, 'is missing');
  }

  /** Every commit from a version on, up to `lastVersion` or else the newest. */
  async *from(firstVersion: number, lastVersion = Infinity): AsyncGenerator<Commit> {
    let next = firstVersion;
    for (let size = 1; next <= lastVersion; size = Math.min(size * 2, MAX_READ_AHEAD)) {
      const length = Math.min(size, lastVersion - next + 1);
      const found = await Promise.all(Array.from({ length }, (_, at) => this.find(next + at)));
      for (const commit of found) {
        // A later commit shows that this one is either lost or was written just now.
        const mustExist = lastVersion < Infinity || (!commit && (await this.find(next + 1)));
        if (!commit && !mustExist) return;
        yield commit ?? (await this.get(next));
        next++;
      }
    }
  }

  /** In growing strides from a commit seen earlier, as a Stage that a stream feeds has very many. */
  async newest(seen?: Commit): Promise<Commit | undefined> {
    // That one is read again, since Stage may have been made anew.
    let newest = seen && (await this.find(seen.version));
    for (let stride = 1; stride >= 1;) {
      const later = await this.find((newest?.version ?? -1) + stride);
      newest = later ?? newest;
      stride = later ? stride * 2 : stride / 2;
    }
    return newest;
  }

  /** False when Stage was made anew since that commit, or came back from a backup that lacks it. */
  async has({ version, id }: CommitMark): Promise<boolean> {
    return (await this.find(version))?.id === id;
  }

  /** The commit that used a `_seq`, which is at most `lastVersion`, and mostly near it. None for 0. */
  async originOf(seq: number, lastVersion: number): Promise<CommitMark | undefined> {
    if (seq === 0) return undefined;
    let origin = await this.get(lastVersion);
    for (let stride = 1; origin.priorSeq >= seq;) {
      const earlier = await this.get(Math.max(origin.version - stride, 0));
      if (earlier.seq >= seq) origin = earlier;
      else if (stride === 1) break;
      stride = origin === earlier ? stride * 2 : stride / 2;
    }
    return { version: origin.version, id: origin.id };
  }

  /** False when another writer has taken the version. */
  append(version: number, actions: readonly Action[]): Promise<boolean> {
    const lines = actions.map((action) => `${JSON.stringify(action)}\n`).join('');
    return this.#storage.create(logPath(version, 'json'), Buffer.from(lines));
  }

  #parse(version: number, bytes: Buffer): Commit {
    let actions: Action[];
    try {
      const lines = bytes.toString().trimEnd().split('\n');
      actions = lines.map((line) => JSON.parse(line));
    } catch {
      return this.#refuse(version, 'is damaged');
    }
    const info = actions[0]?.commitInfo;
    if (!info?.lakeweir) {
      throw new LakeweirError(
        `${this.#place(version)} was written by another engine, and only Lakeweir may write ` +
          'to Stage. Move that commit and any later ones out of the folder.',
      );
    }
    if (info.lakeweir.format > STAGE_FORMAT) {
      throw newerFormat(this.#place(version));
    }
    const id = info.txnId ?? `${info.lakeweir.stageId}@${info.timestamp}`;
    return { ...info.lakeweir, version, id, timeMs: info.timestamp, actions };
  }

  #place(version: number): string {
    return `${this.#storage.location}/${logPath(version, 'json')}`;
  }

  #refuse(version: number, fault: string): never {
    throw new LakeweirError(`${this.#place(version)} ${fault}. Restore it from a backup.`);
  }
}
