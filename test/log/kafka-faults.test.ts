import { createHook } from 'node:async_hooks';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { FencedError, type Lease, type Topic } from '../../src/log/event-log.js';
import { systemClock } from '../../src/time/clock.js';
import { kafka, kafkaJars } from '../services/available.js';
import { startKafkaCluster } from '../services/kafka.js';
import { uniqueName } from '../support/project.js';
import { END_TXN, type Fate, faultyDial, inTurn, PRODUCE } from './faulty-network.js';
import { kafkaLog, newTopic, parcelsOf, valuesIn, valuesOf } from './records.js';

const clientOf = (brokers = kafka!): kafkajs.Kafka =>
  new kafkajs.Kafka({ brokers: [...brokers], logLevel: kafkajs.logLevel.NOTHING });

async function adminOf(brokers?: string[]): Promise<kafkajs.Admin> {
  const admin = clientOf(brokers).admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());
  return admin;
}

describe.skipIf(!kafka)('on one broker', () => {
  test.each<Fate>(['lose-reply', 'lose-request'])(
    'a, b is stored as a, b after a produce meets %s',
    async (fate) => {
      const fates = [fate, fate];
      const log = kafkaLog({ dial: faultyDial(inTurn(PRODUCE, fates)) });
      const topic = await newTopic(log);
      await log.publish(parcelsOf(topic, ['a']));
      await log.publish(parcelsOf(topic, ['b']));
      expect([fates, await valuesOf(log, topic)]).toEqual([[], [['a', 'b']]]);
    },
  );

  test('an announcement that is refused halfway does not spoil the next', async () => {
    const log = kafkaLog({ dial: faultyDial(inTurn(PRODUCE, ['lose-reply'])) });
    const topic = await newTopic(log);
    const [first] = parcelsOf(topic, ['a']);
    const tooLarge = { ...first!, records: Buffer.alloc(2 * topic.maxRecordBytes) };
    await expect(log.announce([first!, tooLarge])).rejects.toThrow('TOO_LARGE');
    await Promise.all(['b', 'c'].map((value) => log.announce(parcelsOf(topic, [value]))));
    expect(await valuesOf(log, topic)).toEqual([['a', 'b', 'c']]);
  });

  test.each(['publish', 'announce'] as const)(
    'a closed log does not %s what was waiting',
    async (verb) => {
      const [log, other] = [kafkaLog(), kafkaLog()];
      const topic = await newTopic(other);
      const waiting = ['a', 'b'].map((value) => log[verb](parcelsOf(topic, [value])).catch(String));
      await log.close();
      expect(await Promise.all(waiting)).toEqual(
        Array(2).fill(expect.stringContaining('was closed')),
      );
      expect(await valuesOf(other, topic)).toEqual([[]]);
    },
  );

  test('a task whose commit went unanswered commits it once, then gives up its epoch', async () => {
    const log = kafkaLog({ dial: faultyDial(inTurn(END_TXN, ['lose-reply'])) });
    const topic = await newTopic(log);
    const job = { name: `${uniqueName()}.job`, partitions: 1 };
    const { task } = await log.claim(job, 0);
    await task.commit({ parcels: parcelsOf(topic, ['a']), offset: 1 });
    await expect(task.commit({ parcels: parcelsOf(topic, ['b']), offset: 2 })).rejects.toThrow(
      FencedError,
    );
    task.close();
    expect(await valuesOf(log, topic)).toEqual([['a']]);
  });

  test('a claim aborts the transaction that a dead owner left open', async () => {
    let die = (): void => {};
    const dial = faultyDial((apiKey) => {
      if (apiKey !== END_TXN) return 'pass';
      die();
      return 'lose-request';
    });
    const log = kafkaLog({ dial });
    const topic = await newTopic(log);
    const job = { name: `${uniqueName()}.job`, partitions: 1, input: topic.name };
    const dead = await log.claim(job, 0);
    die = () => dead.task.close();
    const state = { bytes: Buffer.from('lost'), replaces: true };
    await expect(
      dead.task.commit({ parcels: parcelsOf(topic, ['lost']), state, offset: 1 }),
    ).rejects.toThrow('closed');

    const next = await kafkaLog().claim(job, 0);
    next.task.close();
    expect(next.saved).toEqual({ offset: undefined, state: Buffer.alloc(0) });
    expect(await valuesOf(log, topic)).toEqual([[]]);
  });

  test("other clients' aborted transactions stay hidden, from whatever offset a read starts", async () => {
    const log = kafkaLog();
    const topic = await newTopic(log);
    const begin = async (): Promise<kafkajs.Transaction> => {
      const producer = clientOf().producer({
        transactionalId: uniqueName(),
        createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      });
      await producer.connect();
      onTestFinished(() => producer.disconnect());
      return producer.transaction();
    };
    const [outer, inner, good] = [await begin(), await begin(), await begin()];
    for (const [sender, value] of [
      [outer, 'no'],
      [inner, 'no'],
      [inner, 'no'],
      [outer, 'no'],
      [good, 'yes'],
    ] as const) {
      await sender.send({ topic: topic.name, messages: [{ key: Buffer.alloc(4), value }] });
    }
    await inner.abort();
    await outer.abort();
    await good.commit();
    await expect.poll(async () => (await log.bounds(topic))[0]!.stable).toBe(8);
    for (const offset of [0, 1, 2, 3, 4]) {
      const reader = log.openReader(topic.name, 0, offset);
      expect(valuesIn(await reader.poll(10_000))).toEqual(['yes']);
      reader.close();
    }
  });

  test('records lost to retention are reported, and reading goes on', async () => {
    const log = kafkaLog();
    const topic = await newTopic(log);
    await log.publish(parcelsOf(topic, ['a', 'b', 'c']));
    const admin = await adminOf();
    await admin.fetchTopicOffsets(topic.name);
    await admin.deleteTopicRecords({
      topic: topic.name,
      partitions: [{ partition: 0, offset: '2' }],
    });
    const reader = log.openReader(topic.name, 0, 0);
    onTestFinished(() => reader.close());
    expect(valuesIn(await reader.poll(10_000))).toEqual([
      'offsets 0 to 1 were removed by retention before they were read',
    ]);
    expect(valuesIn(await reader.poll(10_000))).toEqual(['c']);
  });

  test('state outlives the offsets of its group, and a group that outlives its state is refused', async () => {
    const log = kafkaLog();
    const admin = await adminOf();
    const prefix = uniqueName();
    const job = { name: `${prefix}.job`, partitions: 1, input: (await newTopic(log)).name };
    const commitAt = async (offset: number): Promise<number | undefined> => {
      const { task, saved } = await kafkaLog().claim(job, 0);
      await task.commit({ parcels: [], offset }).finally(() => task.close());
      await expect.poll(() => log.progress(job)).toEqual([offset]);
      return saved.offset;
    };
    await commitAt(5);
    await admin.deleteGroups([job.name]);
    expect(await commitAt(6)).toBe(5);
    await admin.deleteTopics({ topics: [`${prefix}.state.job`] });
    await expect.poll(() => log.findTopic(`${prefix}.state.job`)).toBeUndefined();
    await expect(commitAt(7)).rejects.toThrow('would repeat its output');
  });

  test('a second member takes half, and the first keeps the rest without a break', async () => {
    const job = {
      name: `${uniqueName()}.job`,
      partitions: 4,
      input: (await newTopic(kafkaLog(), 4)).name,
    };
    const join = (): { leases: Lease[]; leave: AbortController; held: () => number[] } => {
      const leases: Lease[] = [];
      const leave = new AbortController();
      onTestFinished(() => leave.abort());
      kafkaLog()
        .join(job, leave.signal)
        .subscribe((gained) => leases.push(...gained));
      return {
        leases,
        leave,
        held: () =>
          leases.filter(({ revoked }) => !revoked.aborted).map(({ partition }) => partition),
      };
    };
    const patiently = { timeout: 20_000 };
    const first = join();
    await expect.poll(first.held, patiently).toEqual([0, 1, 2, 3]);
    const second = join();
    await expect
      .poll(() => [first.held(), second.held()], patiently)
      .toEqual([
        [0, 1],
        [2, 3],
      ]);
    second.leave.abort();
    await expect.poll(first.held, patiently).toEqual([0, 1, 2, 3]);
    expect(first.leases.length).toBe(6);
  });

  test('an idle connection sets no timers', async () => {
    await newTopic(kafkaLog());
    let timers = 0;
    const hook = createHook({ init: (_, type) => (timers += Number(type === 'Timeout')) }).enable();
    await systemClock.sleep(500);
    hook.disable();
    // kafkajs by itself sets some hundreds. A few come from the test runner.
    expect(timers).toBeLessThan(20);
  });
});

describe.skipIf(!kafkaJars)('on two brokers', () => {
  let cluster: Awaited<ReturnType<typeof startKafkaCluster>>;
  beforeAll(async () => {
    cluster = await startKafkaCluster({ brokers: 2 });
  });
  afterAll(() => cluster?.stop());

  /** Partition 0 on broker 0, and partition 1 on broker 1. */
  async function spreadTopic(): Promise<Topic> {
    const name = uniqueName();
    const replicaAssignment = [0, 1].map((partition) => ({ partition, replicas: [partition] }));
    await (await adminOf(cluster.brokers)).createTopics({
      topics: [{ topic: name, replicaAssignment }],
      waitForLeaders: false,
    });
    return kafkaLog({ brokers: cluster.brokers }).ensureTopic({
      name,
      partitions: 2,
      retentionMs: 1e9,
      input: false,
    });
  }

  test('no record is lost when a leader moves to a broker that has answered the same send', async () => {
    const topic = await spreadTopic();
    const log = kafkaLog({ brokers: cluster.brokers });
    await log.publish(parcelsOf(topic, ['a0'], ['a1']));
    const admin = await adminOf(cluster.brokers);
    await admin.alterPartitionReassignments({
      topics: [{ topic: topic.name, partitionAssignment: [{ partition: 1, replicas: [0] }] }],
    });
    const leaders = async (): Promise<number[]> =>
      (await admin.fetchTopicMetadata({ topics: [topic.name] })).topics[0]!.partitions.map(
        ({ leader }) => leader,
      );
    await expect.poll(leaders, { timeout: 30_000 }).toEqual([0, 0]);

    await log.publish(parcelsOf(topic, ['b0'], ['b1']));
    expect(await valuesOf(log, topic)).toEqual([
      ['a0', 'b0'],
      ['a1', 'b1'],
    ]);
  });

  test('no record is repeated when one broker fails while the other is in flight', async () => {
    const topic = await spreadTopic();
    const fates: Fate[] = ['lose-request', 'delay'];
    const log = kafkaLog({ brokers: cluster.brokers, dial: faultyDial(inTurn(PRODUCE, fates)) });
    await log.publish(parcelsOf(topic, ['a0'], ['a1']));
    expect([fates, await valuesOf(log, topic)]).toEqual([[], [['a0'], ['a1']]]);
  });
});
