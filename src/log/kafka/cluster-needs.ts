import type { Job, TopicSpec } from '../event-log.js';
import type { Operation } from './metadata-request.js';
import { STATE_TOPIC_CONFIGS, stateTopicOf } from './state-topic.js';
import type { NewTopic } from './topic-admin.js';
import { eventTopicConfigs } from './topic-configs.js';

export interface TopicUse extends TopicSpec {
  readonly isRead: boolean;
  /** Values expire by its records' times. */
  readonly expires: boolean;
}

export interface JobUse extends Job {
  /** Workers share it through a consumer group. */
  readonly isShared: boolean;
  /** No worker runs it. */
  readonly isCommand: boolean;
}

export interface TopicNeed extends NewTopic {
  readonly operations: readonly Operation[];
  readonly expires?: boolean;
  /** Somebody else makes it, with any settings. */
  readonly isForeign?: boolean;
  /** The topic whose partitions it must match. */
  readonly stateOf?: string | undefined;
}

/** What a worker needs of a cluster. */
export interface ClusterNeeds {
  readonly topics: readonly TopicNeed[];
  readonly groups: readonly string[];
  /** Each is the start of several ids. */
  readonly transactionalIds: readonly string[];
}

const READ: readonly Operation[] = ['Read', 'DescribeConfigs'];
const WRITE: readonly Operation[] = ['Write', 'DescribeConfigs'];
const READ_AND_WRITE: readonly Operation[] = ['Read', ...WRITE];

/** `publisherId` is the client id of a worker that publishes outside its jobs. */
export const clusterNeeds = (
  publisherId: string | undefined,
  topics: readonly TopicUse[],
  jobs: readonly JobUse[],
  foreignTopics: readonly string[],
): ClusterNeeds => ({
  topics: [
    ...topics.map((topic) => ({
      name: topic.name,
      partitions: topic.partitions,
      configs: eventTopicConfigs(topic),
      operations: topic.isRead ? READ_AND_WRITE : WRITE,
      expires: topic.expires,
    })),
    ...jobs.map(({ name, partitions, input, isCommand }) => ({
      name: stateTopicOf(name),
      partitions,
      configs: STATE_TOPIC_CONFIGS,
      operations: isCommand ? [] : READ_AND_WRITE,
      stateOf: input,
    })),
    ...foreignTopics.map((name) => ({
      name,
      partitions: 0,
      configs: {},
      operations: READ,
      isForeign: true,
    })),
  ],
  groups: jobs.filter(({ isShared }) => isShared).map(({ name }) => name),
  transactionalIds: [
    ...jobs.filter(({ isCommand }) => !isCommand).map(({ name }) => `${name}.`),
    ...(publisherId ? [`${publisherId}.publish.`] : []),
  ],
});
