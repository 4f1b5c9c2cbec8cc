import type { World } from '../world.js';
import { Group } from './group.js';
import { Partition } from './partition.js';
import { Refusal } from './refusal.js';
import { Transaction } from './transaction.js';

export const NODES = 3;

export interface StoredTopic {
  readonly partitions: readonly Partition[];
  readonly configs: Readonly<Record<string, string>>;
}

function obtain<Value>(values: Map<string, Value>, key: string, create: () => Value): Value {
  if (!values.has(key)) values.set(key, create());
  return values.get(key)!;
}

/** A Kafka cluster in memory. Replication is instant, so the nodes differ only in what they lead. */
export class MemoryCluster {
  readonly world: World;
  readonly topics = new Map<string, StoredTopic>();
  readonly #groups = new Map<string, Group>();
  readonly #transactions = new Map<string, Transaction>();
  readonly #coordinators = new Map<string, number>();
  #producerIds = 0n;

  constructor(world: World) {
    this.world = world;
  }

  create(name: string, count: number, configs: StoredTopic['configs']): void {
    if (this.topics.has(name)) throw new Refusal('TOPIC_ALREADY_EXISTS');
    const hasAppendTimes = configs['message.timestamp.type'] === 'LogAppendTime';
    const partitions = Array.from(
      { length: count },
      () => new Partition(this.#anyNode(), hasAppendTimes),
    );
    this.topics.set(name, { partitions, configs });
  }

  topic(name: string): StoredTopic {
    const topic = this.topics.get(name);
    if (!topic) throw new Refusal('UNKNOWN_TOPIC_OR_PARTITION');
    return topic;
  }

  partitionOn(node: number, topic: string, index: number): Partition {
    const partition = this.topic(topic).partitions[index]!;
    if (partition.leader !== node) throw new Refusal('NOT_LEADER_FOR_PARTITION');
    return partition;
  }

  coordinatorOf(id: string): number {
    return obtain(this.#coordinators, id, () => this.#anyNode());
  }

  /** With a node, it must be the coordinator. */
  group(id: string, node?: number): Group {
    this.#checkCoordinator(id, node);
    return obtain(this.#groups, id, () => new Group(this.world));
  }

  transaction(id: string, node?: number): Transaction {
    this.#checkCoordinator(id, node);
    return obtain(this.#transactions, id, () => new Transaction(this.world, this.newProducerId()));
  }

  newProducerId(): bigint {
    return this.#producerIds++;
  }

  /** Hands about half of the partitions, groups and transactions to some node. */
  moveLeaders(): void {
    const moves = (): boolean => this.world.chance.happens(0.5);
    for (const partition of [...this.topics.values()].flatMap((topic) => topic.partitions)) {
      if (moves()) partition.leader = this.#anyNode();
      partition.wakeReaders();
    }
    for (const id of this.#coordinators.keys())
      if (moves()) this.#coordinators.set(id, this.#anyNode());
  }

  #checkCoordinator(id: string, node: number | undefined): void {
    if (node !== undefined && node !== this.coordinatorOf(id))
      throw new Refusal('NOT_COORDINATOR_FOR_GROUP');
  }

  #anyNode(): number {
    return this.world.chance.below(NODES);
  }
}
