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
    this.#seen = await this.#log.newest(before);
    if (!this.#seen) return undefined;
    const { id, stageId, seq } = this.#seen;
    if (seq === 0 || id === before?.id) return undefined;
    const hasSameRows = seq === before?.seq && (await this.#log.has(before));
    return hasSameRows ? undefined : { id: randomUUID(), unlessAt: { stageId, seq } };
  }
}
