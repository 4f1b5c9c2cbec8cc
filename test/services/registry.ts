import { join } from 'node:path';
import { startContainer } from './docker.js';
import { LIGHT_JVM } from './kafka-cluster.js';
import { startLocalServer } from './local-server.js';
import { mavenTarget } from './maven.js';
import { freePort, LOOPBACK } from './ports.js';
import { startInTemporaryFolder } from './temporary-folder.js';

const READY = 'Listening on';

export interface Registry {
  /** The base of the Confluent REST API. It may have a path. */
  readonly url: string;
  stop(): Promise<void>;
}

/** The first registry to be had: `SCHEMA_REGISTRY_URL`, or Apicurio in a container or on Java. */
export async function startRegistry(options: { port?: number } = {}): Promise<Registry> {
  const given = process.env.SCHEMA_REGISTRY_URL;
  if (given) return { url: given, stop: async () => {} };

  const port = await freePort(options.port);
  const url = `http://${LOOPBACK}:${port}/apis/ccompat/v6`;
  const container = await startContainer({
    image: 'apicurio/apicurio-registry-mem:2.6.13.Final',
    environment: {},
    port: { container: 8080, host: port },
    ready: { text: READY },
  });
  if (container) return { url, stop: container.stop };

  const oldMaven = await mavenTarget(new URL('maven/old-maven', import.meta.url));
  const mvn = join(oldMaven, 'dependency/apache-maven-3.8.8/bin/mvn');
  const target = await mavenTarget(new URL('maven/registry', import.meta.url), mvn);
  const args = [
    ...LIGHT_JVM,
    `-Dquarkus.http.host=${LOOPBACK}`,
    `-Dquarkus.http.port=${port}`,
    // Given one new schema twice at once, this version stores both, and then fails on that subject for good.
    '-Dquarkus.thread-pool.max-threads=1',
    '-jar',
    join(target, 'registry-runner.jar'),
  ];
  return startInTemporaryFolder('registry', async (folder) => {
    const server = await startLocalServer({ command: 'java', args, folder, ready: READY });
    // Its tables are made on the first request, which would otherwise be some test's.
    await fetch(`${url}/subjects`).then((response) => response.text());
    return { url, stop: () => server.end() };
  });
}
