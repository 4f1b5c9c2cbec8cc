import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  type BrokerSettings,
  KAFKA_READY,
  type KafkaNode,
  nodeSettings,
} from './kafka-settings.js';
import { type LocalServer, startLocalServer } from './local-server.js';
import { mavenTarget } from './maven.js';
import { freePort, LOOPBACK } from './ports.js';
import { startInTemporaryFolder } from './temporary-folder.js';
import { runTool } from './tool.js';

/** For a JVM that should start soon and stay small, rather than reach its top speed. */
export const LIGHT_JVM = ['-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];

const WARNINGS_ONLY = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';
const ANNOUNCE_START = '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info';

export interface KafkaClusterOptions {
  /** How many brokers; 1 by default. Three keep serving while one is down. */
  readonly brokers?: number;
  /** The first broker's port, when it is free. */
  readonly port?: number;
  /** Added to each broker's `server.properties`. */
  readonly settings?: BrokerSettings;
  readonly jvmOptions?: readonly string[];
}

export interface KafkaCluster {
  /** A broker's index here is its node id. */
  readonly brokers: string[];
  /** Ends one broker: at once, or with SIGTERM after it has handed over its partitions. */
  kill(nodeId: number, signal?: 'SIGKILL' | 'SIGTERM'): Promise<void>;
  /** Starts a killed broker again, on the same port and data. */
  restart(nodeId: number): Promise<void>;
  stop(): Promise<void>;
}

/** The classpath of Kafka's broker, tools and Java client. The first call downloads them. */
export async function kafkaClasspath(): Promise<string> {
  return join(await mavenTarget(new URL('maven/kafka', import.meta.url)), 'dependency', '*');
}

/** Runs one of Kafka's main classes, or a `.java` file that uses its client, to its end. */
export async function runKafkaJava(main: string, args: readonly string[]): Promise<string> {
  const classpath = await kafkaClasspath();
  return runTool('java', [...LIGHT_JVM, WARNINGS_ONLY, '-cp', classpath, main, ...args]);
}

/** Starts a cluster of its own from Kafka's jars, on the local Java. */
export async function startKafkaCluster(options: KafkaClusterOptions = {}): Promise<KafkaCluster> {
  const { brokers = 1, jvmOptions = LIGHT_JVM } = options;
  const java = [...jvmOptions, WARNINGS_ONLY, ANNOUNCE_START, '-cp', await kafkaClasspath()];
  // Hex digits are valid in a cluster id, and never start with the dash of a command-line flag.
  const clusterId = `${randomBytes(11).toString('hex').slice(1)}A`;
  const nodes: KafkaNode[] = [];
  for (let id = 0; id < brokers; id++) {
    const port = await freePort(id === 0 ? options.port : undefined);
    nodes.push({ id, port, controllerPort: await freePort() });
  }

  return startInTemporaryFolder('kafka', async (folder) => {
    const running = new Map<number, LocalServer>();
    const propertiesFile = (id: number): string => join(folder, `${id}.properties`);

    const format = async (node: KafkaNode): Promise<void> => {
      const file = propertiesFile(node.id);
      const settings = {
        ...nodeSettings(node, nodes),
        'log.dirs': join(folder, `${node.id}`),
        ...options.settings,
      };
      const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
      await writeFile(file, lines.join(''));
      await runKafkaJava('kafka.tools.StorageTool', ['format', '-t', clusterId, '-c', file]);
    };
    const start = async (id: number): Promise<void> => {
      if (running.has(id)) throw new Error(`Broker ${id} is still running. Kill it first.`);
      const args = [...java, 'kafka.Kafka', propertiesFile(id)];
      running.set(
        id,
        await startLocalServer({ command: 'java', args, folder, ready: KAFKA_READY }),
      );
    };
    const kill: KafkaCluster['kill'] = async (id, signal) => {
      const server = running.get(id);
      if (!server) throw new Error(`Broker ${id} is not running.`);
      await server.end(signal);
      running.delete(id);
    };
    const stop = async (): Promise<void> => {
      await Promise.all([...running.keys()].map((id) => kill(id)));
    };

    await Promise.all(nodes.map(format));
    const outcomes = await Promise.allSettled(nodes.map(({ id }) => start(id)));
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure) {
      await stop();
      throw failure.reason;
    }
    return { brokers: nodes.map(({ port }) => `${LOOPBACK}:${port}`), kill, restart: start, stop };
  });
}
