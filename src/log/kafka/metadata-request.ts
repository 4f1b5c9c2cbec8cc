import { TOPIC_AUTHORIZATION_FAILED } from './kafka-errors.js';
import type { Broker } from './kafkajs-internals.js';
import { protocolCall, type WireReader, WireWriter } from './wire.js';

/** Version 8 is the first that says what the caller may do. kafkajs stops at 6. */
const METADATA = { apiKey: 3, apiVersion: 8, apiName: 'Metadata' };
const OPERATIONS_UNKNOWN = -(2 ** 31);
const OPERATION_BITS = { Read: 3, Write: 4, Create: 5, Describe: 8, DescribeConfigs: 10 };

export type Operation = keyof typeof OPERATION_BITS;

export interface PartitionState {
  readonly hasLeader: boolean;
  readonly replicas: number;
  readonly inSync: number;
}

export interface TopicState {
  readonly name: string;
  readonly errorCode: number;
  readonly partitions: readonly PartitionState[];
  /** False only when the broker says that the operation is denied. */
  allows(operation: Operation): boolean;
}

export interface Metadata {
  readonly brokers: readonly { readonly nodeId: number; readonly address: string }[];
  readonly topics: readonly TopicState[];
}

function readPartition(response: WireReader): PartitionState {
  const countNodes = (): number => response.array(() => response.int(4)).length;
  response.int(2); // error
  response.int(4); // partition
  const hasLeader = response.int(4) >= 0;
  response.int(4); // leader epoch
  const state = { hasLeader, replicas: countNodes(), inSync: countNodes() };
  countNodes(); // offline
  return state;
}

function readTopic(response: WireReader): TopicState {
  const errorCode = response.int(2);
  const name = response.sized(2).toString();
  response.int(1); // internal
  const partitions = response.array(() => readPartition(response));
  const operations = response.int(4);
  const allows = (operation: Operation): boolean =>
    errorCode !== TOPIC_AUTHORIZATION_FAILED &&
    (operations === OPERATIONS_UNKNOWN || (operations & (1 << OPERATION_BITS[operation])) !== 0);
  return { name, errorCode, partitions, allows };
}

/** The live brokers, and each topic's own answer. It never creates a topic. */
export function fetchMetadata(broker: Broker, topics: readonly string[]): Promise<Metadata> {
  const body = new WireWriter().int(4, topics.length);
  for (const topic of topics) body.string(topic);
  body.int(1, 0).int(1, 0).int(1, 1); // no creation, and the rights on topics only
  const call = protocolCall<Metadata>(METADATA, [body.out.view()], (response) => {
    const clientSideThrottleTime = response.int(4);
    const brokers = response.array(() => {
      const node = { nodeId: response.int(4), address: `${response.sized(2)}:${response.int(4)}` };
      response.sized(2); // rack
      return node;
    });
    response.sized(2); // cluster id
    response.int(4); // controller
    return { clientSideThrottleTime, brokers, topics: response.array(() => readTopic(response)) };
  });
  return broker.connectionPool.send(call);
}
