import kafkajs from 'kafkajs';
import { LakeweirError } from '../../diagnostics/errors.js';
import { MAX_RECORD_BYTES, type Topic } from '../event-log.js';
import { BrokerError, DeniedError, errorType } from './kafka-errors.js';
import type { Broker } from './kafkajs-internals.js';
import type { Link } from './link.js';
import { fetchMetadata } from './metadata-request.js';
import { Session, type SessionOptions } from './session.js';
import {
  DEFAULT_REPLICAS,
  FRAMING_BYTES,
  type Replication,
  type TopicConfigs,
  withStandardConfigs,
} from './topic-configs.js';

export type AdminOptions = SessionOptions & Replication;

export interface KafkaTopic extends Topic {
  readonly isCompacted: boolean;
}

export interface NewTopic {
  readonly name: string;
  readonly partitions: number;
  readonly configs: TopicConfigs;
}

export async function configsOf(broker: Broker, name: string): Promise<Record<string, string>> {
  const { resources } = await broker.describeConfigs({
    resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: [] }],
  });
  return Object.fromEntries(
    resources[0]!.configEntries.map((each) => [each.configName, each.configValue]),
  );
}

async function describe({ anyBroker }: Link, name: string): Promise<KafkaTopic> {
  const topic = (await fetchMetadata(anyBroker, [name])).topics[0]!;
  if (!topic.allows('Describe')) throw new DeniedError('Describe', `topic ${name}`);
  if (topic.errorCode !== 0) throw new BrokerError(topic.errorCode, name);
  const configs = await configsOf(anyBroker, name);
  return {
    name,
    partitions: topic.partitions.length,
    maxRecordBytes: Math.min(
      Number(configs['max.message.bytes']) - FRAMING_BYTES,
      MAX_RECORD_BYTES,
    ),
    appendTimes: configs['message.timestamp.type'] === 'LogAppendTime',
    isCompacted: configs['cleanup.policy'] === 'compact',
  };
}

const ASK_ADMINISTRATOR = 'Have an administrator make the topics that "lakeweir topics" lists';

function creationFault(error: unknown, name: string, replicas: number): unknown {
  const fault = (text: string): Error => new LakeweirError(`Topic ${name} is missing, and ${text}`);
  switch (errorType(error)) {
    case 'TOPIC_AUTHORIZATION_FAILED':
    case 'CLUSTER_AUTHORIZATION_FAILED':
      return fault(`Kafka denies Create on it. ${ASK_ADMINISTRATOR}, or grant that ACL.`);
    case 'POLICY_VIOLATION':
    case 'INVALID_CONFIG':
      return fault(`the cluster refuses its settings. ${ASK_ADMINISTRATOR}.`);
    case 'INVALID_REPLICATION_FACTOR':
      return fault(
        `there are too few brokers for ${replicas} replicas. Lower kafka.replicationFactor.`,
      );
    default:
      return error;
  }
}

/**
 * With no factor set, it asks for three replicas and settles for what the cluster can place.
 * Counting the brokers would miss one that is down just now.
 */
export async function createTopic(
  { cluster }: Link,
  { name, partitions, configs }: NewTopic,
  replication: Replication,
  { validateOnly = false } = {},
): Promise<void> {
  await cluster.refreshMetadata();
  const controller = await cluster.findControllerBroker();
  const { replicationFactor: wanted } = replication;
  for (let replicationFactor = wanted ?? DEFAULT_REPLICAS; ; replicationFactor--) {
    const configEntries = Object.entries(
      withStandardConfigs(configs, { ...replication, replicationFactor }),
    ).map(([name, value]) => ({ name, value: String(value) }));
    const topics = [{ topic: name, numPartitions: partitions, replicationFactor, configEntries }];
    try {
      await controller.createTopics({ topics, validateOnly });
      return;
    } catch (error) {
      if (errorType(error) === 'TOPIC_ALREADY_EXISTS') return;
      const mayTakeFewer = wanted === undefined && replicationFactor > 1;
      if (errorType(error) === 'INVALID_REPLICATION_FACTOR' && mayTakeFewer) continue;
      throw creationFault(error, name, replicationFactor);
    }
  }
}

/** Finds and creates topics. */
export class TopicAdmin {
  readonly #options: AdminOptions;
  readonly #session: Session;

  constructor(options: AdminOptions, session: Session) {
    this.#options = options;
    this.#session = session;
  }

  find(name: string): Promise<KafkaTopic | undefined> {
    return this.#session.ask((link) =>
      describe(link, name).catch((error) => {
        if (errorType(error) === 'UNKNOWN_TOPIC_OR_PARTITION') return undefined;
        throw error;
      }),
    );
  }

  async ensure(name: string, partitions: number, configs: TopicConfigs): Promise<KafkaTopic> {
    const found = await this.find(name);
    if (found) return found;
    // The new topic is unknown for a moment, and each retry reconnects. Others should not feel that.
    const session = new Session(this.#options);
    try {
      await session.ask((link) => createTopic(link, { name, partitions, configs }, this.#options));
      return await session.ask((link) => describe(link, name));
    } finally {
      session.close();
    }
  }
}
