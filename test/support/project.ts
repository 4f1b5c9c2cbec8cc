import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { Workspace } from '../../src/app/workspace.js';
import { createLogger } from '../../src/diagnostics/logger.js';
import type { Clock } from '../../src/time/clock.js';
import { loadTopology } from '../../src/topology/load-topology.js';
import { kafka, registry } from '../services/available.js';

export const CLI = resolve(import.meta.dirname, '../../dist/cli/main.js');

export interface LogUnderTest {
  readonly log: string;
  /** What to add to a topology to run it on this log. */
  readonly settings: object;
  readonly missing: boolean;
}

export const EMBEDDED: LogUnderTest = { log: 'the embedded log', settings: {}, missing: false };
export const KAFKA_JSON: LogUnderTest = {
  log: 'Kafka with JSON',
  settings: { kafka: { brokers: kafka } },
  missing: !kafka,
};
export const KAFKA_AVRO: LogUnderTest = {
  log: 'Kafka with Avro',
  settings: { kafka: { brokers: kafka, schemaRegistry: registry } },
  missing: !kafka || !registry,
};

export interface Outcome {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Started {
  readonly process: ChildProcess;
  readonly outcome: Promise<Outcome>;
}

export const uniqueName = (): string => `t${randomUUID().replaceAll('-', '').slice(0, 12)}`;

/** A folder that is removed when the test ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'lakeweir-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export const parseLines = (text: string): Record<string, unknown>[] =>
  text.split('\n').flatMap((line) => (line === '' ? [] : [JSON.parse(line)]));

export const toLines = (objects: readonly object[]): string =>
  objects.map((each) => `${JSON.stringify(each)}\n`).join('');

/** A user's folder with a topology, for one test. Commands run the built CLI. */
export class Project {
  readonly folder = scratchFolder();
  readonly name = uniqueName();

  constructor(topology?: object) {
    if (topology) this.setTopology(topology);
  }

  setTopology(topology: object): void {
    this.file('lakeweir.yaml', stringify({ name: this.name, ...topology }));
  }

  file(name: string, content: string | Buffer): string {
    const path = join(this.folder, name);
    writeFileSync(path, content);
    return path;
  }

  start(args: readonly string[], { input = '' as string | Buffer, env = {} } = {}): Started {
    const child = spawn(process.execPath, [CLI, ...args], {
      cwd: this.folder,
      env: { ...process.env, ...env },
    });
    const printed = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        printed[stream] += text;
      });
    }
    // A command that refuses its input may not read it all.
    child.stdin.on('error', () => {}).end(input);
    const outcome = once(child, 'close').then(([code]) => ({ code, ...printed }));
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await outcome;
    });
    return { process: child, outcome };
  }

  run(args: readonly string[], input?: string | Buffer): Promise<Outcome> {
    return this.start(args, { input }).outcome;
  }

  /** Standard output of a command that must succeed. */
  async ok(args: readonly string[], input?: string | Buffer): Promise<string> {
    const { code, stdout, stderr } = await this.run(args, input);
    if (code !== 0) throw new Error(`lakeweir ${args.join(' ')} exited ${code}: ${stderr}`);
    return stdout;
  }

  async json(...args: string[]): Promise<Record<string, unknown>[]> {
    return parseLines(await this.ok([...args, '--json']));
  }

  /** The same topology and data in this process. */
  workspace(clock?: Clock): Workspace {
    const workspace = new Workspace({
      topology: loadTopology(join(this.folder, 'lakeweir.yaml')),
      dataFolder: join(this.folder, '.lakeweir'),
      logger: createLogger('silent'),
      clock,
    });
    onTestFinished(() => workspace.close());
    return workspace;
  }
}
