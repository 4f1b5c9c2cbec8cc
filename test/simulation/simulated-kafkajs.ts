/** Stands in for kafkajs's `Kafka`, below the internals that kafkajs-internals.ts declares. */
import type { Broker, Cluster, ProtocolCall } from '../../src/log/kafka/kafkajs-internals.js';
import { callsOn } from './broker/broker-calls.js';
import { answerOnWire } from './broker/wire-requests.js';
import type { Connection } from './network.js';

function brokerOn(connection: Connection, node: number): Broker {
  const { network } = connection;
  const { cluster } = network;
  const lacksReplicas = (): boolean => network.strikes('replicas lag', 'Produce');
  const send = async <Result>({ request, response }: ProtocolCall<Result>): Promise<Result> => {
    const { buffer } = await request.encode();
    const answer = await connection.send(request.apiName, () =>
      answerOnWire(request.apiName, buffer, { cluster, node, lacksReplicas }),
    );
    return response.parse(await response.decode(answer));
  };
  const calls = Object.entries(callsOn(cluster, node)).map(([name, call]) => [
    name,
    (request: never) => connection.send<unknown>(name, () => call(request)),
  ]);
  return { ...Object.fromEntries(calls), connectionPool: { pool: [], send } };
}

function clusterOn(connection: Connection, seed: number): Cluster {
  const brokers: Broker[] = [];
  const broker = (node: number): Broker => {
    brokers[node] ??= brokerOn(connection, node);
    return brokers[node];
  };
  // As in kafkajs, what a client has learnt stays as it is when leaders move.
  const leaders = new Map<string, number[]>();
  const ask = (): Promise<void> => connection.send('metadata', async () => {});
  return {
    brokerPool: { seedBroker: broker(seed), createBroker: () => broker(seed) },
    connectionPoolBuilder: { build: async () => broker(seed).connectionPool },
    connect: ask,
    refreshMetadata: ask,
    async addTargetTopic(topic) {
      const look = async (): Promise<number[]> =>
        connection.network.cluster.topic(topic).partitions.map(({ leader }) => leader);
      leaders.set(topic, await connection.send('metadata', look));
    },
    findBroker: async ({ nodeId }) => broker(nodeId),
    findControllerBroker: async () => broker(0),
    findTopicPartitionMetadata: (topic) =>
      leaders.get(topic)!.map((leader, partitionId) => ({ partitionId, leader })),
  };
}

interface Settings {
  /** Here each is a node's number. */
  readonly brokers: readonly string[];
  socketFactory(address: object): { connection: Connection };
}

export class SimulatedKafka {
  readonly #cluster: Cluster;

  constructor({ brokers, socketFactory }: Settings) {
    this.#cluster = clusterOn(socketFactory({}).connection, Number(brokers[0]));
  }

  consumer(given: { partitionAssigners: ((given: { cluster: Cluster }) => unknown)[] }): void {
    given.partitionAssigners[0]!({ cluster: this.#cluster });
  }
}
