import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** For a command that signals end at once. Its user's data must not outlive a Ctrl-C. */
export class TemporaryFolder {
  readonly path: string;
  readonly #removeAndEnd = (signal: NodeJS.Signals): void => {
    this.remove();
    process.kill(process.pid, signal);
  };

  constructor(purpose: string) {
    for (const signal of ENDING_SIGNALS) process.on(signal, this.#removeAndEnd);
    this.path = mkdtempSync(join(tmpdir(), `lakeweir-${purpose}-`));
  }

  remove(): void {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
    for (const signal of ENDING_SIGNALS) process.off(signal, this.#removeAndEnd);
  }
}
