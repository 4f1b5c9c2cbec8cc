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
    const { stageId, seq } = this.#seen;
    const isNew = seq > 0 && (stageId !== before?.stageId || seq !== before.seq);
    return isNew ? { id: randomUUID(), unlessAt: { stageId, seq } } : undefined;
  }
}
