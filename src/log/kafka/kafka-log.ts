import { Observable } from 'rxjs';
import { giveBack } from '../../bytes/buffer-pool.js';
import { LakeweirError } from '../../diagnostics/errors.js';
import type {
  Appender,
  Bounds,
  EventLog,
  Job,
  Lease,
  Parcel,
  Reader,
  ReadPace,
  Saved,
  Step,
  Task,
  Topic,
  TopicSpec,
} from '../event-log.js';
import { positionsOf } from '../event-log.js';
import { Announcer } from './announcer.js';
import { KafkaAppender } from './kafka-appender.js';
import { Membership, type MembershipOptions } from './membership.js';
import {
  EARLIEST,
  groupOffsets,
  LATEST,
  listOffsets,
  partitionsUpTo,
  READ_COMMITTED,
} from './offsets.js';
import { PartitionReader } from './partition-reader.js';
import { Producer } from './producer.js';
import { Publisher } from './publisher.js';
import { Session } from './session.js';
import {
  type ReadState,
  readState,
  STATE_TOPIC_CONFIGS,
  StateWriter,
  stateTopicOf,
} from './state-topic.js';
import { TopicAdmin } from './topic-admin.js';
import { eventTopicConfigs, type Replication } from './topic-configs.js';

export type KafkaOptions = MembershipOptions & Replication;

const TRANSACTION_TIMEOUT_MS = 60_000;

/** The event log on Kafka. A job is a consumer group, and each of its tasks has a transactional id. */
export class KafkaLog implements EventLog {
  readonly #options: KafkaOptions;
  readonly #session: Session;
  readonly #admin: TopicAdmin;
  readonly #publisher: Publisher;
  readonly #announcer: Announcer;
  readonly #stateTopics = new Map<string, Promise<Topic>>();

  constructor(options: KafkaOptions) {
    this.#options = options;
    this.#session = new Session(options);
    this.#admin = new TopicAdmin(options, this.#session);
    this.#publisher = new Publisher(options);
    this.#announcer = new Announcer(options);
  }

  ensureTopic(spec: TopicSpec): Promise<Topic> {
    return this.#admin.ensure(spec.name, spec.partitions, eventTopicConfigs(spec));
  }

  findTopic(name: string): Promise<Topic | undefined> {
    return this.#admin.find(name);
  }

  async bounds({ name, partitions }: Topic): Promise<Bounds[]> {
    const all = partitionsUpTo(partitions);
    const starts = await listOffsets(this.#session, name, all, EARLIEST);
    const stables = await listOffsets(this.#session, name, all, LATEST, READ_COMMITTED);
    const ends = await listOffsets(this.#session, name, all, LATEST);
    return all.map((partition) => ({
      start: starts[partition]!,
      stable: stables[partition]!,
      end: ends[partition]!,
    }));
  }

  async offsetsAt({ name, partitions }: Topic, timeMs: number): Promise<number[]> {
    const all = partitionsUpTo(partitions);
    const ends = await listOffsets(this.#session, name, all, LATEST);
    // A negative time would mean the start or the end.
    const offsets = await listOffsets(this.#session, name, all, Math.max(timeMs, 0));
    return offsets.map((offset, partition) => (offset < 0 ? ends[partition]! : offset));
  }

  publish(parcels: Iterable<Parcel>, sizeBytes = 0): Promise<void> {
    return this.#publisher.publish(parcels, sizeBytes);
  }

  announce(parcels: readonly Parcel[]): Promise<void> {
    return this.#announcer.announce(parcels);
  }

  openAppender(): Appender {
    return new KafkaAppender(this.#options);
  }

  openReader(topic: string, partition: number, offset: number, pace: ReadPace = {}): Reader {
    return new PartitionReader(this.#options, topic, partition, offset, pace);
  }

  join(job: Job, leave: AbortSignal): Observable<Lease[]> {
    return new Observable((subscriber) => {
      const run = async (): Promise<void> => {
        const topic = job.input ?? (await this.#stateTopic(job)).name;
        const group = { id: job.name, topic, partitions: job.partitions };
        await new Membership(this.#options, group, (leases) => subscriber.next(leases)).run(leave);
      };
      run().then(
        () => subscriber.complete(),
        (error) => subscriber.error(error),
      );
    });
  }

  async claim(job: Job, partition: number): Promise<{ task: Task; saved: Saved }> {
    const topic = await this.#stateTopic(job);
    const producer = await Producer.open(this.#options, {
      transactionalId: `${job.name}.${partition}`,
      timeoutMs: TRANSACTION_TIMEOUT_MS,
      someTopic: topic.name,
    });
    try {
      const [end] = await listOffsets(this.#session, topic.name, [partition], LATEST);
      const { pages, ...saved } = await this.#readState(topic.name, partition, end!);
      if (saved.offset === undefined) await this.#checkNeverRan(job, partition);
      return {
        task: taskOf(producer, job, partition, new StateWriter(topic, partition, pages)),
        saved,
      };
    } catch (error) {
      producer.close();
      throw error;
    }
  }

  async inspect(job: Job, partition: number): Promise<Saved> {
    const topic = await this.#admin.find(stateTopicOf(job.name));
    if (!topic || partition >= topic.partitions)
      return { offset: undefined, state: Buffer.alloc(0) };
    const { offset, state } = await this.#readState(topic.name, partition, 0);
    return { offset, state };
  }

  async progress({ name, input, partitions }: Job): Promise<(number | undefined)[]> {
    const all = partitionsUpTo(partitions);
    return input ? groupOffsets(this.#session, name, input, all) : all.map(() => undefined);
  }

  async close(): Promise<void> {
    this.#publisher.close();
    this.#announcer.close();
    this.#session.close();
  }

  #stateTopic(job: Job): Promise<Topic> {
    let topic = this.#stateTopics.get(job.name);
    if (!topic) {
      topic = this.#ensureStateTopic(job);
      this.#stateTopics.set(job.name, topic);
      topic.catch(() => this.#stateTopics.delete(job.name));
    }
    return topic;
  }

  async #ensureStateTopic({ name, partitions, input }: Job): Promise<Topic> {
    const topic = await this.#admin.ensure(stateTopicOf(name), partitions, STATE_TOPIC_CONFIGS);
    if (!topic.isCompacted) {
      throw new LakeweirError(
        `${topic.name} would lose state to retention. Set its cleanup.policy to compact.`,
      );
    }
    if (topic.partitions !== partitions) {
      throw new LakeweirError(
        `${input ?? name} has ${partitions} partitions, but its state in ${topic.name} has ${topic.partitions}, ` +
          'so keys would be looked for in the wrong place. Use a new name for the table or the topology.',
      );
    }
    return topic;
  }

  async #readState(topic: string, partition: number, end: number): Promise<ReadState> {
    const reader = this.openReader(topic, partition, 0);
    try {
      return await readState(reader, topic, end);
    } finally {
      reader.close();
    }
  }

  async #checkNeverRan({ name, input }: Job, partition: number): Promise<void> {
    const [offset] = input ? await groupOffsets(this.#session, name, input, [partition]) : [];
    if (!offset) return;
    throw new LakeweirError(
      `Group ${name} has read ${input}, but its state in ${stateTopicOf(name)} is gone, so starting would repeat its output. ` +
        'To start over all the same, delete the group too.',
    );
  }
}

function taskOf(producer: Producer, job: Job, partition: number, state: StateWriter): Task {
  const commit = async (step: Step): Promise<void> => {
    const pages = state.parcelsOf(step);
    await producer.send([...step.parcels, ...pages]);
    for (const { records } of pages) giveBack(records);
    if (!step.isInterim) await producer.sendPositions(job.name, positionsOf(job, partition, step));
    await producer.end('commit');
  };
  return { commit, close: () => producer.close() };
}
