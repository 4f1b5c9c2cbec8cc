import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { kafkaJars } from '../services/available.js';
import { startKafkaCluster } from '../services/kafka.js';
import { Project } from '../support/project.js';
import { Administrator } from './administrator.js';
import { PAIR_WRITES, PAIRS } from './pairs.js';

test.skipIf(!kafkaJars)(
  'on three brokers a topic gets three replicas, even while one is down',
  async () => {
    const settings = { 'default.replication.factor': 1, 'min.insync.replicas': 1 };
    const cluster = await startKafkaCluster({ brokers: 3, settings });
    onTestFinished(() => cluster.stop());
    await cluster.kill(2, 'SIGTERM');
    const replicationOf = async (given: object): Promise<unknown[]> => {
      const project = new Project({
        ...PAIRS,
        kafka: { brokers: cluster.brokers.slice(0, 2), ...given },
      });
      await project.ok(['write', 'parts'], PAIR_WRITES);
      const name = `${project.name}.writes.parts`;
      return new Administrator(cluster.brokers[0]!).use(async (admin) => {
        const { topics } = await admin.fetchTopicMetadata({ topics: [name] });
        const { resources } = await admin.describeConfigs({
          resources: [
            { type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: ['min.insync.replicas'] },
          ],
          includeSynonyms: false,
        });
        return [
          topics[0]!.partitions[0]!.replicas.length,
          resources[0]!.configEntries[0]!.configValue,
        ];
      });
    };
    expect(await replicationOf({})).toEqual([3, '2']);
    expect(await replicationOf({ replicationFactor: 2, minInSyncReplicas: 2 })).toEqual([2, '2']);
  },
  180_000,
);
