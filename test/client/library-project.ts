import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { type ConnectOptions, connect, type Lakeweir } from '../../src/index.js';
import { type LogUnderTest, type Outcome, Project } from '../support/project.js';

export const ROOT = resolve(import.meta.dirname, '../..');

/** Every write emits a tuple. */
export const ECHO = {
  tables: { t: { key: ['id'], columns: { id: 'string', n: 'int' } } },
  monitors: { echo: { table: 't', watch: [] } },
};

export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const seen: Item[] = [];
  for await (const item of items) seen.push(item);
  return seen;
}

export const upTo = (count: number, from = 0): number[] =>
  Array.from({ length: count - from }, (_, index) => from + index);

export interface Program {
  readonly process: ChildProcess;
  readonly printed: { stdout: string; stderr: string };
  readonly outcome: Promise<Outcome>;
}

export function startProgram(command: string, args: string[], cwd: string, env = {}): Program {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].on('data', (bytes) => {
      printed[name] += bytes;
    });
  }
  onTestFinished(() => void child.kill('SIGKILL'));
  const outcome = once(child, 'close').then(([code]) => ({ code, ...printed }));
  return { process: child, printed, outcome };
}

/** A project that uses the library. */
export class LibraryProject extends Project {
  constructor({ settings }: LogUnderTest, topology: object = ECHO) {
    super({ partitions: 2, ...settings, ...topology });
    mkdirSync(join(this.folder, 'node_modules'));
    symlinkSync(ROOT, join(this.folder, 'node_modules/lakeweir'));
    this.file('package.json', '{"type": "module"}');
  }

  async connect(options: ConnectOptions = {}): Promise<Lakeweir> {
    const topology = join(this.folder, 'lakeweir.yaml');
    const data = join(this.folder, '.lakeweir');
    const client = await connect({ topology, data, logLevel: 'silent', ...options });
    onTestFinished(() => client.close());
    return client;
  }

  /** A connection to ECHO, with tuples from 0 up to the count waiting. One key keeps them in order. */
  async withTuples(count: number, keys = 1): Promise<Lakeweir> {
    const client = await this.connect();
    await (await client.writer('t')).writeAll(upTo(count).map((n) => ({ id: `k${n % keys}`, n })));
    await client.run({ drain: true });
    return client;
  }

  /** Runs code on the built package, with a connection in `client`. */
  program(code: string): Program {
    const start = "import { connect } from 'lakeweir';\nconst client = await connect();\n";
    return startProgram(process.execPath, [this.file('program.js', start + code)], this.folder);
  }
}
