/**
 * The parts of kafkajs 2.2.4 that its own types leave out. The package is pinned to that version,
 * and the tests use each of these against a real broker.
 */
import type { Socket } from 'node:net';

export interface ProtocolCall<Result> {
  /** Ours, for `connection-tuning.ts`: the parts that `encode` would join. */
  readonly body?: readonly Buffer[];
  readonly request: {
    readonly apiKey: number;
    readonly apiVersion: number;
    readonly apiName: string;
    /** kafkajs takes anything with these two fields for one of its encoders. */
    encode(): Promise<{ buf: Buffer; buffer: Buffer }>;
  };
  readonly response: {
    decode(payload: Buffer): Promise<Result & { clientSideThrottleTime: number }>;
    parse(decoded: Result): Promise<Result>;
  };
}

export interface Connection {
  readonly clientId: string;
  readonly socket: Pick<Socket, 'write' | 'cork' | 'uncork'>;
  readonly requestQueue: RequestQueue;
  /** What `processData` holds of the next response. */
  chunks: Buffer[];
  readonly bytesBuffered: number;
  readonly authHandlers: unknown;
  processData(chunk: Buffer): void;
  /** Does nothing without SASL, or while the login holds. */
  authenticate(): Promise<void>;
  failIfNotConnected(): void;
  nextCorrelationId(): number;
  send<Result>(call: ProtocolCall<Result>): Promise<Result>;
}

export interface RequestQueue {
  push(request: { entry: object; expectResponse: boolean; sendRequest(): unknown }): void;
  maybeThrottle(durationMs: number): void;
  readonly pending: readonly unknown[];
  scheduleCheckPendingRequests(): void;
}

export interface ConnectionPool {
  readonly pool: readonly Connection[];
  send<Result>(call: ProtocolCall<Result>): Promise<Result>;
}

export interface ProducerIdentity {
  readonly transactionalId: string;
  readonly producerId: string;
  readonly producerEpoch: number;
}

export interface TopicPartitions<Partition> {
  readonly topic: string;
  readonly partitions: readonly Partition[];
}

export interface PartitionOffset {
  readonly partition: number;
  readonly offset: string;
}

export interface Joined {
  readonly generationId: number;
  readonly leaderId: string;
  readonly memberId: string;
  readonly members: readonly { readonly memberId: string; readonly memberMetadata: Buffer }[];
}

export interface Broker {
  readonly connectionPool: ConnectionPool;
  metadata(topics: string[]): Promise<{ topicMetadata: { partitionMetadata: unknown[] }[] }>;
  createTopics(request: {
    topics: {
      topic: string;
      numPartitions: number;
      replicationFactor: number;
      configEntries: { name: string; value: string }[];
    }[];
    validateOnly: boolean;
  }): Promise<unknown>;
  describeConfigs(request: {
    resources: { type: number; name: string; configNames: string[] }[];
  }): Promise<{ resources: { configEntries: { configName: string; configValue: string }[] }[] }>;
  listOffsets(request: {
    isolationLevel: number;
    topics: TopicPartitions<{ partition: number; timestamp: number }>[];
  }): Promise<{ responses: TopicPartitions<PartitionOffset>[] }>;
  findGroupCoordinator(request: {
    groupId: string;
    coordinatorType: number;
  }): Promise<{ coordinator: { nodeId: number; host: string; port: number } }>;

  joinGroup(request: {
    groupId: string;
    memberId: string;
    sessionTimeout: number;
    rebalanceTimeout: number;
    groupProtocols: { name: string; metadata: Buffer }[];
  }): Promise<Joined>;
  syncGroup(request: {
    groupId: string;
    memberId: string;
    generationId: number;
    groupAssignment: { memberId: string; memberAssignment: Buffer }[];
  }): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: {
    groupId: string;
    memberId: string;
    groupGenerationId: number;
  }): Promise<unknown>;
  leaveGroup(request: { groupId: string; memberId: string }): Promise<unknown>;
  offsetCommit(request: {
    groupId: string;
    memberId: string;
    groupGenerationId: number;
    topics: TopicPartitions<PartitionOffset>[];
  }): Promise<unknown>;
  offsetFetch(request: {
    groupId: string;
    topics: TopicPartitions<{ partition: number }>[];
  }): Promise<{ responses: TopicPartitions<PartitionOffset>[] }>;

  initProducerId(request: {
    transactionalId: string | null;
    transactionTimeout: number;
  }): Promise<{ producerId: string; producerEpoch: number }>;
  addPartitionsToTxn(
    request: ProducerIdentity & { topics: TopicPartitions<number>[] },
  ): Promise<unknown>;
  addOffsetsToTxn(request: ProducerIdentity & { groupId: string }): Promise<unknown>;
  txnOffsetCommit(
    request: ProducerIdentity & { groupId: string; topics: TopicPartitions<PartitionOffset>[] },
  ): Promise<unknown>;
  endTxn(request: ProducerIdentity & { transactionResult: boolean }): Promise<unknown>;
}

export interface Cluster {
  readonly brokerPool: { readonly seedBroker: Broker; createBroker(options: object): Broker };
  readonly connectionPoolBuilder: { build(destination?: object): Promise<ConnectionPool> };
  connect(): Promise<void>;
  refreshMetadata(): Promise<void>;
  addTargetTopic(topic: string): Promise<void>;
  findBroker(node: { nodeId: number }): Promise<Broker>;
  findControllerBroker(): Promise<Broker>;
  findTopicPartitionMetadata(topic: string): { partitionId: number; leader: number }[];
}
