import type { Broker, TopicPartitions } from '../../../src/log/kafka/kafkajs-internals.js';
import type { MemoryCluster } from './cluster.js';

export type BrokerCalls = Omit<Broker, 'connectionPool'>;

const offsetsFor = <Asked extends { partition: number }>(
  topics: readonly TopicPartitions<Asked>[],
  offsetOf: (topic: string, asked: Asked) => number | string,
): Awaited<ReturnType<Broker['offsetFetch']>> => ({
  responses: topics.map(({ topic, partitions }) => ({
    topic,
    partitions: partitions.map((asked) => ({ ...asked, offset: String(offsetOf(topic, asked)) })),
  })),
});

const notSimulated = (): never => {
  throw new TypeError('This request is not simulated.');
};

/** What one node does with the requests that kafkajs encodes. */
export const callsOn = (cluster: MemoryCluster, node: number): BrokerCalls => ({
  metadata: notSimulated,
  offsetCommit: notSimulated,
  async createTopics({ topics }) {
    for (const { topic, numPartitions, configEntries } of topics) {
      const configs = Object.fromEntries(configEntries.map(({ name, value }) => [name, value]));
      cluster.create(topic, numPartitions, configs);
    }
  },
  describeConfigs: async ({ resources }) => ({
    resources: resources.map(({ name }) => ({
      configEntries: Object.entries(cluster.topic(name).configs).map(
        ([configName, configValue]) => ({ configName, configValue }),
      ),
    })),
  }),
  listOffsets: async ({ isolationLevel, topics }) =>
    offsetsFor(topics, (topic, { partition, timestamp }) => {
      const { end, stable, batches } = cluster.partitionOn(node, topic, partition);
      if (timestamp === -2) return 0;
      if (timestamp === -1) return isolationLevel === 1 ? stable : end;
      return batches.find(({ timeMs }) => timeMs >= timestamp)?.start ?? -1;
    }),
  findGroupCoordinator: async ({ groupId }) => ({
    coordinator: { nodeId: cluster.coordinatorOf(groupId), host: '', port: 0 },
  }),

  joinGroup: async (request) => cluster.group(request.groupId, node).join(request),
  syncGroup: async (request) => cluster.group(request.groupId, node).sync(request),
  heartbeat: async ({ groupId, memberId, groupGenerationId }) =>
    cluster.group(groupId, node).heartbeat(memberId, groupGenerationId),
  leaveGroup: async ({ groupId, memberId }) => cluster.group(groupId, node).leave(memberId),
  async offsetFetch({ groupId, topics }) {
    const { offsets } = cluster.group(groupId, node);
    return offsetsFor(topics, (topic, { partition }) => offsets.get(`${topic} ${partition}`) ?? -1);
  },

  async initProducerId({ transactionalId, transactionTimeout }) {
    if (transactionalId === null)
      return { producerId: String(cluster.newProducerId()), producerEpoch: 0 };
    const transaction = cluster.transaction(transactionalId, node);
    const producerEpoch = transaction.init(transactionTimeout);
    return { producerId: String(transaction.producerId), producerEpoch };
  },
  async addPartitionsToTxn({ transactionalId, producerEpoch, topics }) {
    const added = topics.flatMap(({ topic, partitions }) =>
      partitions.map((index) => cluster.topic(topic).partitions[index]!),
    );
    cluster.transaction(transactionalId, node).add(producerEpoch, added);
  },
  addOffsetsToTxn: async ({ transactionalId, producerEpoch, groupId }) =>
    cluster.transaction(transactionalId, node).add(producerEpoch, [cluster.group(groupId)]),
  async txnOffsetCommit({ transactionalId, producerId, producerEpoch, groupId, topics }) {
    const group = cluster.group(groupId, node);
    cluster.transaction(transactionalId).verify(producerEpoch, group);
    const offsets = topics.flatMap(({ topic, partitions }) =>
      partitions.map(({ partition, offset }): [string, string] => [
        `${topic} ${partition}`,
        offset,
      ]),
    );
    group.commitWith(BigInt(producerId), offsets);
  },
  endTxn: async ({ transactionalId, producerEpoch, transactionResult }) =>
    cluster.transaction(transactionalId, node).end(producerEpoch, transactionResult),
});
