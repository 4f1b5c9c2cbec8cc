import kafkajs from 'kafkajs';
import { MAX_RECORD_BYTES, type Topic } from '../event-log.js';
import { errorType } from './kafka-errors.js';
import type { Link } from './link.js';
import { Session, type SessionOptions } from './session.js';

/** A batch's header and a record's framing count against the broker's limit too. */
const FRAMING_BYTES = 128;
const MAX_REPLICAS = 3;

export interface KafkaTopic extends Topic {
  readonly isCompacted: boolean;
}

async function describe({ anyBroker }: Link, name: string): Promise<KafkaTopic> {
  const { topicMetadata } = await anyBroker.metadata([name]);
  const configNames = ['max.message.bytes', 'message.timestamp.type', 'cleanup.policy'];
  const { resources } = await anyBroker.describeConfigs({
    resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames }],
  });
  const configs = new Map(
    resources[0]!.configEntries.map((each) => [each.configName, each.configValue]),
  );
  return {
    name,
    partitions: topicMetadata[0]!.partitionMetadata.length,
    maxRecordBytes: Math.min(
      Number(configs.get('max.message.bytes')) - FRAMING_BYTES,
      MAX_RECORD_BYTES,
    ),
    appendTimes: configs.get('message.timestamp.type') === 'LogAppendTime',
    isCompacted: configs.get('cleanup.policy') === 'compact',
  };
}

/** Finds and creates topics. */
export class TopicAdmin {
  readonly #options: SessionOptions;
  readonly #session: Session;

  constructor(options: SessionOptions, session: Session) {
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

  async ensure(
    name: string,
    partitions: number,
    configs: Readonly<Record<string, string | number>>,
  ): Promise<KafkaTopic> {
    const found = await this.find(name);
    if (found) return found;
    const configEntries = Object.entries({
      'max.message.bytes': MAX_RECORD_BYTES + FRAMING_BYTES,
      ...configs,
    }).map(([name, value]) => ({ name, value: String(value) }));
    // The new topic is unknown for a moment, and each retry reconnects. Others should not feel that.
    const session = new Session(this.#options);
    try {
      await session.ask(async ({ cluster }) => {
        await cluster.refreshMetadata();
        const replicationFactor = Math.min(cluster.getNodeIds().length, MAX_REPLICAS);
        const topics = [
          { topic: name, numPartitions: partitions, replicationFactor, configEntries },
        ];
        await (await cluster.findControllerBroker()).createTopics({ topics }).catch((error) => {
          if (errorType(error) !== 'TOPIC_ALREADY_EXISTS') throw error;
        });
      });
      return await session.ask((link) => describe(link, name));
    } finally {
      session.close();
    }
  }
}
