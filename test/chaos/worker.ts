import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

export const CLI = resolve(import.meta.dirname, '../../dist/cli/main.js');
const RESTART_MS = 500;

/** `lakeweir run` under a supervisor, which starts it again whenever it ends. */
export class Worker {
  /** How it ended when nobody had asked it to. */
  readonly problems: string[] = [];
  readonly #name: string;
  readonly #supervising: Promise<void>;
  #process!: ChildProcess;
  #isServing = false;
  #isWanted = true;

  constructor(name: string, folder: string, program: readonly string[]) {
    this.#name = name;
    this.#supervising = this.#supervise(folder, program);
  }

  /** It has restored a partition since it last started. */
  get isServing(): boolean {
    return this.#isServing;
  }

  signal(signal: NodeJS.Signals): void {
    if (signal === 'SIGKILL') this.#isServing = false;
    this.#process.kill(signal);
  }

  stop(signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    this.#isWanted = false;
    this.signal(signal);
    return this.#supervising;
  }

  async #supervise(folder: string, program: readonly string[]): Promise<void> {
    for (; this.#isWanted; await sleep(RESTART_MS)) {
      this.#process = spawn(process.execPath, [...program, 'run', '--log-level', 'debug'], {
        cwd: folder,
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      let hasStarted = false;
      let lastLine = '';
      createInterface(this.#process.stderr!).on('line', (line) => {
        appendFileSync(join(folder, `${this.#name}.log`), `${line}\n`);
        hasStarted ||= line.includes('"msg":"Running"');
        this.#isServing ||= line.includes('Serving a partition');
        lastLine = line;
      });
      const [code, signal] = await once(this.#process, 'close');
      this.#isServing = false;
      // A worker that finds Kafka or the registry away at its start is meant to exit.
      const isExpected = signal === 'SIGKILL' || !hasStarted || (code === 0 && !this.#isWanted);
      if (!isExpected) this.problems.push(`${this.#name} ended (${code ?? signal}): ${lastLine}`);
    }
  }
}
