import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chown, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { startContainer } from './docker.js';
import { startLocalServer } from './local-server.js';
import { freePort, LOOPBACK } from './ports.js';
import { startInTemporaryFolder } from './temporary-folder.js';
import { runTool } from './tool.js';

const READY = 'database system is ready to accept connections';
const DEBIAN_VERSIONS = '/usr/lib/postgresql';

export interface Postgres {
  /** Names a role that may create databases. */
  readonly url: string;
  stop(): Promise<void>;
}

export interface Database {
  readonly url: string;
  drop(): Promise<void>;
}

/** The first PostgreSQL to be had: `POSTGRES_URL`, a container, or the local server programs. */
export async function startPostgres(): Promise<Postgres> {
  const given = process.env.POSTGRES_URL;
  if (given) return { url: given, stop: async () => {} };

  const port = await freePort();
  const password = randomBytes(12).toString('hex');
  const url = `postgres://postgres:${password}@${LOOPBACK}:${port}/postgres`;
  const container = await startContainer({
    image: 'postgres:17',
    environment: { POSTGRES_PASSWORD: password },
    port: { container: 5432, host: port },
    // The image starts the server once to set it up, and then again.
    ready: { text: READY, times: 2 },
  });
  const { stop } = container ?? (await startLocally(port, password));
  return { url, stop };
}

/** Creates an empty database on a server, for one test. */
export async function freshDatabase(serverUrl: string): Promise<Database> {
  const name = `lakeweir_test_${randomBytes(6).toString('hex')}`;
  await execute(serverUrl, `create database ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  return { url: url.href, drop: () => execute(serverUrl, `drop database ${name} with (force)`) };
}

async function execute(connectionString: string, sql: string): Promise<void> {
  const client = new pg.Client({ connectionString });
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

function startLocally(port: number, password: string): Promise<{ stop(): Promise<void> }> {
  return startInTemporaryFolder('postgres', async (folder) => {
    const programs = await programFolder();
    const user = await unprivilegedUser();
    if (user) await chown(folder, user.uid, user.gid);
    await writeFile(join(folder, 'password'), password);
    await runTool(
      join(programs, 'initdb'),
      [
        ...['--pgdata=data', '--username=postgres', '--pwfile=password', '--auth=scram-sha-256'],
        ...['--encoding=UTF8', '--no-locale', '--no-sync'],
      ],
      { cwd: folder, ...user },
    );
    const server = await startLocalServer({
      command: join(programs, 'postgres'),
      args: ['-D', 'data', '-h', LOOPBACK, '-p', `${port}`, '-c', 'unix_socket_directories='],
      folder,
      ready: READY,
      // PostgreSQL's immediate shutdown. SIGKILL would leave its shared memory behind.
      stopSignal: 'SIGQUIT',
      user,
    });
    return { stop: () => server.end() };
  });
}

/** Debian keeps the server's programs off the PATH. Empty where the PATH must do. */
async function programFolder(): Promise<string> {
  const versions = await readdir(DEBIAN_VERSIONS).catch(() => []);
  const folders = versions
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN_VERSIONS, version, 'bin'));
  return folders.find((folder) => existsSync(join(folder, 'initdb'))) ?? '';
}

/** PostgreSQL refuses to run as root. */
async function unprivilegedUser(): Promise<{ uid: number; gid: number } | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  const id = async (flag: string): Promise<number> => Number(await runTool('id', [flag, 'nobody']));
  return { uid: await id('-u'), gid: await id('-g') };
}
