import { randomUUID } from 'node:crypto';
import type { OperationReport } from '../app/reports.js';
import { LakeweirError, messageOf } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import { quoted } from '../diagnostics/wording.js';
import { systemClock } from '../time/clock.js';
import { within } from '../time/waiting.js';
import { HttpError } from './http-error.js';

export interface Following {
  readonly id: string;
  /** Aborts when the worker stops. */
  readonly signal: AbortSignal;
  onProgress(progress: { inserted: number; total: number }): void;
}

export const MAX_RUNNING = 8;
export const MAX_KEPT = 200;

/** Long work that goes on after its request. It is remembered by this process alone. */
export class Operations {
  readonly #logger: Logger;
  readonly #reports = new Map<string, OperationReport>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  start(
    kind: string,
    subject: string,
    work: (following: Following) => Promise<unknown>,
  ): OperationReport {
    const { signal } = this.#stopping;
    if (signal.aborted) throw new HttpError(503, 'The worker is stopping.');
    if (this.#running.size >= MAX_RUNNING)
      throw new HttpError(
        429,
        `${MAX_RUNNING} operations are under way. Try again when one has ended.`,
      );
    const id = randomUUID();
    const startedAt = new Date().toISOString();
    const report: OperationReport = {
      ...{ id, kind, subject, startedAt },
      ...{ status: 'running', progress: null, result: null, error: null },
    };
    const onProgress: Following['onProgress'] = ({ inserted, total }) => {
      report.progress = { inserted, total };
    };
    const follow = async (): Promise<void> => {
      try {
        report.result = await work({ id, signal, onProgress });
        report.status = 'completed';
      } catch (error) {
        if (!(error instanceof LakeweirError))
          this.#logger.error({ err: error, kind }, 'An operation failed');
        report.error = messageOf(error);
        report.status = 'failed';
      }
    };
    this.#reports.set(id, report);
    this.#running.set(
      id,
      follow().finally(() => this.#running.delete(id)),
    );
    for (const old of this.#reports.keys())
      if (this.#reports.size > MAX_KEPT && !this.#running.has(old)) this.#reports.delete(old);
    return report;
  }

  /** Newest first. */
  list(): OperationReport[] {
    return [...this.#reports.values()].reverse();
  }

  /** Resolves as soon as it has ended, or after the wait. */
  async find(id: string, waitMs: number): Promise<OperationReport> {
    const report = this.#reports.get(id);
    if (!report) throw new HttpError(404, `This worker knows of no operation ${quoted(id)}.`);
    const running = this.#running.get(id);
    if (running) await within(running, waitMs, systemClock);
    return report;
  }

  async close(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#running.values());
  }
}
