import { randomUUID } from 'node:crypto';
import type { Commit, CommitLog } from '../../lake/commit-log.js';
import type { Due, Trigger } from './trigger.js';

/** Due whenever the source's rows change. */
export class StagedTrigger implements Trigger {
  readonly #log: CommitLog;
  #seen: Commit | undefined;

  constructor(log: CommitLog) {
    this.#log = log;
  }

  async poll(): Promise<Due | undefined> {
    const before = this.#seen;
    this.#seen = await this.#newestCommit();
    if (!this.#seen) return undefined;
    const { stageId, seq } = this.#seen;
    const isNew = seq > 0 && (stageId !== before?.stageId || seq !== before.seq);
    return isNew ? { id: randomUUID(), unlessAt: { stageId, seq } } : undefined;
  }

  /** In growing strides, as a Stage that a stream feeds has very many commits. */
  async #newestCommit(): Promise<Commit | undefined> {
    // The one seen last is read again, since Stage may have been made anew.
    let newest = this.#seen && (await this.#log.find(this.#seen.version));
    for (let stride = 1; stride >= 1; ) {
      const later = await this.#log.find((newest?.version ?? -1) + stride);
      newest = later ?? newest;
      stride = later ? stride * 2 : stride / 2;
    }
    return newest;
  }
}
