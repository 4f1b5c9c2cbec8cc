import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';

const KEPT_OUTPUT_CHARACTERS = 16_000;

export interface Program {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
}

/** A program that runs until it is told to end. */
export class Background {
  readonly child: ChildProcessWithoutNullStreams;
  /** Its exit code, or null when a signal ended it. */
  readonly #exited: Promise<number | null>;
  readonly #name: string;
  #errors = '';

  constructor({ name, command, args }: Program) {
    this.#name = name;
    this.child = spawn(command, args);
    this.#exited = once(this.child, 'close').then(([code]) => code);
    this.child.stdout.resume();
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#errors = (this.#errors + text).slice(-KEPT_OUTPUT_CHARACTERS);
    });
  }

  /** Waits for `work`. Throws, quoting the program, should that fail or the program end first. */
  during<T>(work: Promise<T>): Promise<T> {
    const ended = this.#exited.then((code) => {
      throw new Error(`${this.#name} ended early (${code ?? 'killed'}):\n${this.#errors}`);
    });
    const explained = work.catch((cause) => {
      throw new Error(`${this.#name} has said:\n${this.#errors}`, { cause });
    });
    return Promise.race([explained, ended]);
  }

  async end(): Promise<void> {
    this.child.kill('SIGTERM');
    await this.#exited;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.end();
  }
}
