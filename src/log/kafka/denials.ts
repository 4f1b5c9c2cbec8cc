/** Kafka denies a request with a bare code. This works out which ACL is missing. */
import { DeniedError, errorType } from './kafka-errors.js';
import type { Broker } from './kafkajs-internals.js';
import { fetchMetadata, type Operation } from './metadata-request.js';

/** The fields by which kafkajs's requests name their resources. Metadata takes just the topics. */
type Request = Partial<{
  groupId: string;
  transactionalId: string;
  topics: readonly { topic: string }[];
  resources: readonly { name: string }[];
}>;

/** Each call, with what it needs on the topics that it names. */
const CALLS = {
  metadata: 'Describe',
  listOffsets: 'Describe',
  offsetFetch: 'Describe',
  describeConfigs: 'DescribeConfigs',
  addPartitionsToTxn: 'Write',
  txnOffsetCommit: 'Read',
  findGroupCoordinator: undefined,
  joinGroup: undefined,
  syncGroup: undefined,
  heartbeat: undefined,
  initProducerId: undefined,
  addOffsetsToTxn: undefined,
  endTxn: undefined,
} as const satisfies Partial<Record<keyof Broker, Operation | undefined>>;

const topicsOf = (request: Request | string[]): string[] =>
  Array.isArray(request)
    ? request
    : (request.topics?.map(({ topic }) => topic) ??
      request.resources?.map(({ name }) => name) ??
      []);

async function explain(
  broker: Broker,
  request: Request,
  operation: Operation | undefined,
  error: unknown,
): Promise<unknown> {
  const type = errorType(error);
  if (type === 'GROUP_AUTHORIZATION_FAILED') {
    return new DeniedError('Read', `group ${request.groupId}`);
  }
  if (type === 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED') {
    return new DeniedError(
      'Write',
      `transactional id ${request.transactionalId ?? request.groupId}`,
    );
  }
  // When one topic of several is denied, the others are "not attempted".
  if (!operation || (type !== 'TOPIC_AUTHORIZATION_FAILED' && type !== 'OPERATION_NOT_ATTEMPTED')) {
    return error;
  }
  const { topics } = await fetchMetadata(broker, topicsOf(request));
  const denied = topics.filter((topic) => !topic.allows(operation)).map(({ name }) => name);
  return denied.length > 0 ? new DeniedError(operation, `topic ${denied.join(', ')}`) : error;
}

/** Makes the broker's calls reject with a DeniedError where an ACL is missing. */
export function namingDenials(broker: Broker): Broker {
  const calls = broker as unknown as Record<string, (request: Request) => Promise<unknown>>;
  for (const [name, operation] of Object.entries(CALLS)) {
    const call = calls[name]!.bind(broker);
    calls[name] = (request) =>
      call(request).catch(async (error) => {
        throw await explain(broker, request, operation, error);
      });
  }
  return broker;
}
