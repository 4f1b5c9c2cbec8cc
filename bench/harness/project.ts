import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { stringify } from 'yaml';
import { Workspace } from '../../src/app/workspace.js';
import { createLogger } from '../../src/diagnostics/logger.js';
import { loadTopology } from '../../src/topology/load-topology.js';
import { freePort, LOOPBACK } from '../../test/services/ports.js';
import { Background } from './background.js';
import { lakeweirArgs } from './lakeweir.js';
import { measureCommand, type Usage } from './usage.js';

const READY_POLL_MS = 100;

export type ServerWork<Result> = (url: string, pid: number) => Promise<Result>;

/** Runs a Node server for as long as the work lasts, which starts once `/readyz` answers 200. */
export async function withServer<Result>(
  name: string,
  argsFor: (port: string) => string[],
  work: ServerWork<Result>,
): Promise<Result> {
  const port = String(await freePort());
  const url = `http://${LOOPBACK}:${port}`;
  const server = new Background({ name, command: process.execPath, args: argsFor(port) });
  const isReady = (): Promise<boolean> =>
    fetch(`${url}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  try {
    while (!(await server.during(isReady()))) await setTimeout(READY_POLL_MS);
    return await server.during(work(url, server.child.pid!));
  } finally {
    await server.end();
  }
}

/** A user's folder, with a topology whose name no other has. */
export class Project {
  readonly name = `bench${randomBytes(6).toString('hex')}`;
  readonly folder: string;

  private constructor(scratch: string) {
    this.folder = join(scratch, this.name);
  }

  static async create(scratch: string, topology: object): Promise<Project> {
    const project = new Project(scratch);
    await mkdir(project.folder);
    await project.file('lakeweir.yaml', stringify({ name: project.name, ...topology }));
    return project;
  }

  /** Resolves its path. */
  async file(name: string, content: Iterable<string>): Promise<string> {
    const path = join(this.folder, name);
    await writeFile(path, content);
    return path;
  }

  /** Node's arguments for a `lakeweir` command on this project. */
  args(...args: string[]): string[] {
    const [topology, data] = [join(this.folder, 'lakeweir.yaml'), join(this.folder, '.lakeweir')];
    return lakeweirArgs('--topology', topology, '--data', data, ...args);
  }

  /** Runs a whole `lakeweir` command, start-up included. */
  command(...args: string[]): Promise<Usage & { stdout: string }> {
    return measureCommand(process.execPath, this.args(...args), { cwd: this.folder });
  }

  serve<Result>(work: ServerWork<Result>): Promise<Result> {
    return withServer('Lakeweir', (port) => this.args('run', '--port', port), work);
  }

  /** The same topology and data in this process. */
  async open<Result>(work: (workspace: Workspace) => Promise<Result>): Promise<Result> {
    const workspace = new Workspace({
      topology: loadTopology(join(this.folder, 'lakeweir.yaml')),
      dataFolder: join(this.folder, '.lakeweir'),
      logger: createLogger('warn'),
    });
    return work(workspace).finally(() => workspace.close());
  }
}
