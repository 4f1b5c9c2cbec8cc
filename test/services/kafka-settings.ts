import { LOOPBACK } from './ports.js';

export const KAFKA_READY = 'Kafka Server started';

export type BrokerSettings = Record<string, string | number | boolean>;

export interface KafkaNode {
  readonly id: number;
  /** Where clients connect. */
  readonly port: number;
  readonly controllerPort: number;
}

/** The settings of one node of a cluster in which each node is both broker and controller. */
export function nodeSettings(node: KafkaNode, cluster: readonly KafkaNode[]): BrokerSettings {
  const replicas = Math.min(cluster.length, 3);
  const inSyncReplicas = Math.max(replicas - 1, 1);
  return {
    'node.id': node.id,
    'process.roles': 'broker,controller',
    listeners: `PLAINTEXT://${LOOPBACK}:${node.port},CONTROLLER://${LOOPBACK}:${node.controllerPort}`,
    'advertised.listeners': `PLAINTEXT://${LOOPBACK}:${node.port}`,
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': cluster
      .map(({ id, controllerPort }) => `${id}@${LOOPBACK}:${controllerPort}`)
      .join(','),

    // Lakeweir must create what it needs, as on a production cluster.
    'auto.create.topics.enable': false,
    'default.replication.factor': replicas,
    'min.insync.replicas': inSyncReplicas,
    'offsets.topic.replication.factor': replicas,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': inSyncReplicas,

    // The rest shortens waits and saves memory.
    'offsets.topic.num.partitions': 3,
    'transaction.state.log.num.partitions': 3,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1000,
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': 1000,
    'log.cleaner.dedupe.buffer.size': 32 * 2 ** 20,
    'log.segment.delete.delay.ms': 1000,
    ...(cluster.length > 1 && {
      'broker.heartbeat.interval.ms': 500,
      'broker.session.timeout.ms': 4000,
    }),
  };
}
