import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Admin, type PartitionMetadata } from 'kafkajs';
import type { Chance } from '../support/chance.js';

/** With these, the controller soon makes each partition's first replica its leader. */
export const EAGER_ELECTIONS = {
  'auto.leader.rebalance.enable': true,
  'leader.imbalance.check.interval.seconds': 1,
};

const POLL_MS = 500;
const MOVE_POLLS = 12;

type Partition = PartitionMetadata & { readonly topic: string };

/** Watches and moves the leaders of a cluster's partitions, its coordinators' included. */
export class Leaders {
  readonly #brokers: string[];

  constructor(brokers: string[]) {
    this.#brokers = brokers;
  }

  /** Resolves whether a partition got another leader. */
  move(chance: Chance): Promise<boolean> {
    const [topicDraw, partitionDraw] = [chance.fraction(), chance.fraction()];
    return this.#asAdmin(async (admin) => {
      const movable = (await partitionsOf(admin)).filter(({ isr }) => isr.length > 1);
      const busy = movable.filter(({ topic }) =>
        /^__|\.(writes|tuples|state\.table)\./.test(topic),
      );
      const among = topicDraw < 0.7 ? busy : movable;
      const chosen = among[Math.floor(partitionDraw * among.length)]!;
      const { topic, partitionId: partition, leader, isr } = chosen;
      const next = isr.find((id) => id !== leader)!;
      const replicas = [next, ...chosen.replicas.filter((id) => id !== next)];
      await admin.alterPartitionReassignments({
        topics: [{ topic, partitionAssignment: [{ partition, replicas }] }],
      });
      for (let polls = 0; polls < MOVE_POLLS; polls++) {
        await sleep(POLL_MS);
        const now = await partitionsOf(admin, [topic]);
        if (now.some((each) => each.partitionId === partition && each.leader === next)) return true;
      }
      return false;
    });
  }

  areInSync(): Promise<boolean> {
    return this.#asAdmin(async (admin) =>
      (await partitionsOf(admin)).every(({ isr, replicas }) => isr.length === replicas.length),
    );
  }

  /** False when the cluster does not answer, as happens while a broker is down. */
  async #asAdmin(work: (admin: Admin) => Promise<boolean>): Promise<boolean> {
    const admin = new kafkajs.Kafka({
      brokers: this.#brokers,
      logLevel: kafkajs.logLevel.NOTHING,
      retry: { retries: 2 },
    }).admin();
    try {
      await admin.connect();
      return await work(admin);
    } catch {
      return false;
    } finally {
      await admin.disconnect();
    }
  }
}

async function partitionsOf(admin: Admin, names?: string[]): Promise<Partition[]> {
  const { topics } = await admin.fetchTopicMetadata({
    topics: names ?? (await admin.listTopics()),
  });
  return topics
    .toSorted((one, other) => one.name.localeCompare(other.name))
    .flatMap(({ name, partitions }) => partitions.map((each) => ({ ...each, topic: name })));
}
