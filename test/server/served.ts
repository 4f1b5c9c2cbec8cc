import { once } from 'node:events';
import { type IncomingHttpHeaders, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';
import type { OperationReport } from '../../src/app/reports.js';
import { Project, type Started } from '../support/project.js';

export const PLANT = `# The press line.
tables:
  press:
    key: [device]   # one record a machine
    columns: {device: string, temperature: double, pressure: double, cycles: long}

monitors:
  press_ready:
    table: press
    watch: [temperature, pressure] # both sensors
`;

export const ORDERS = `entities:
  orders:
    key: [id]
    settle: 200ms
    columns: {id: long, customer: string, amount: "decimal(12,2)"}
localTables:
  orders_local: {source: orders}
`;

export const SOON = { timeout: 30_000, interval: 100 };

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

export interface Sending {
  readonly method?: string;
  readonly headers?: Record<string, string>;
  readonly body?: string | Buffer;
}

/** A project from YAML text, so that it can have comments. */
export function projectOf(yaml: string): Project {
  const project = new Project();
  project.file('lakeweir.yaml', `name: ${project.name}\n${yaml}`);
  return project;
}

/** Resolves the first line that the worker logs with this text. */
export function logged({ process, outcome }: Started, text: string): Promise<string> {
  let printed = '';
  return new Promise((resolve, reject) => {
    process.stderr!.on('data', (more: string) => {
      printed += more;
      const line = printed
        .split('\n')
        .slice(0, -1)
        .find((each) => each.includes(text));
      if (line) resolve(line);
    });
    void outcome.then(({ stderr }) => reject(new Error(`The worker ended: ${stderr}`)));
  });
}

/** A worker of the built CLI, with its server on a free port. */
export class Served {
  readonly project: Project;
  readonly worker: Started;
  readonly url: string;

  private constructor(project: Project, worker: Started, url: string) {
    this.project = project;
    this.worker = worker;
    this.url = url;
  }

  static async start(project: Project, env: Record<string, string> = {}): Promise<Served> {
    const worker = project.start(['run', '--port', '0'], { env });
    const served = new Served(project, worker, JSON.parse(await logged(worker, '"url"')).url);
    await expect.poll(async () => (await served.send('/readyz')).status, SOON).toBe(200);
    return served;
  }

  /** Unlike fetch, this can send any Host. */
  async send(path: string, { body, ...options }: Sending = {}): Promise<Reply> {
    const method = body === undefined ? 'GET' : 'POST';
    const sending = request(this.url, { method, path, agent: false, ...options }).end(body);
    const [response] = await once(sending, 'response');
    // A server that refuses a body may hang up before it is all sent.
    sending.on('error', () => {});
    return {
      status: response.statusCode,
      headers: response.headers,
      text: String(await buffer(response)),
    };
  }

  post(path: string, body: unknown, headers: Record<string, string> = {}): Promise<Reply> {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    return this.send(path, {
      body: text,
      headers: { 'content-type': 'application/json', ...headers },
    });
  }

  async get<Answer>(path: string): Promise<Answer> {
    const { status, text } = await this.send(path);
    expect(status, text).toBe(200);
    return JSON.parse(text);
  }

  /** Follows a long operation to its end. */
  async operate(path: string, body: object = {}): Promise<OperationReport> {
    const { status, text } = await this.post(path, body);
    expect(status, text).toBe(202);
    return this.get(`/api/operations/${JSON.parse(text).id}?waitMs=30000`);
  }

  upload(name: string, body: string, headers: Record<string, string> = {}): Promise<Reply> {
    return this.send(`/api/uploads?file=${encodeURIComponent(name)}`, {
      body,
      headers: { 'content-type': 'application/octet-stream', ...headers },
    });
  }

  async ingest(name: string, body: string): Promise<OperationReport> {
    const { upload } = JSON.parse((await this.upload(name, body)).text);
    return this.operate('/api/entities/orders/ingest', { uploads: [upload] });
  }
}
