import { startContainer } from './docker.js';
import { type KafkaClusterOptions, startKafkaCluster } from './kafka-cluster.js';
import { KAFKA_READY, nodeSettings } from './kafka-settings.js';
import { freePort, LOOPBACK } from './ports.js';

export {
  type KafkaCluster,
  kafkaClasspath,
  runKafkaJava,
  startKafkaCluster,
} from './kafka-cluster.js';

export type KafkaOptions = Omit<KafkaClusterOptions, 'brokers'>;

export interface Kafka {
  readonly brokers: string[];
  stop(): Promise<void>;
}

/** The first Kafka to be had: `KAFKA_BROKERS`, a container, or Kafka's jars on the local Java. */
export async function startKafka(options: KafkaOptions = {}): Promise<Kafka> {
  const given = process.env.KAFKA_BROKERS;
  if (given) return { brokers: given.split(/\s*,\s*/), stop: async () => {} };
  return (await startInContainer(options)) ?? startKafkaCluster(options);
}

async function startInContainer(options: KafkaOptions): Promise<Kafka | undefined> {
  const host = await freePort(options.port);
  const node = { id: 0, port: host, controllerPort: 9093 };
  const settings = {
    ...nodeSettings(node, [node]),
    // The broker reaches itself at the address that it advertises, which only the host can use.
    listeners: 'PLAINTEXT://:9092,CONTROLLER://:9093,INTERNAL://:9094',
    'advertised.listeners': `PLAINTEXT://${LOOPBACK}:${host},INTERNAL://${LOOPBACK}:9094`,
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT',
    'inter.broker.listener.name': 'INTERNAL',
    ...options.settings,
  };
  const variables = Object.entries(settings).map(([name, value]) => [
    `KAFKA_${name.toUpperCase().replaceAll('.', '_')}`,
    `${value}`,
  ]);
  const container = await startContainer({
    image: 'apache/kafka:4.1.0',
    environment: Object.fromEntries(variables),
    port: { container: 9092, host },
    ready: { text: KAFKA_READY },
  });
  return container && { brokers: [`${LOOPBACK}:${host}`], stop: container.stop };
}
