import { randomBytes } from 'node:crypto';
import { firstValueFrom } from 'rxjs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { EmbeddedLog } from '../../src/log/embedded/embedded-log.js';
import {
  type EventLog,
  FencedError,
  type Job,
  type Parcel,
  type StateChange,
  type Task,
} from '../../src/log/event-log.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { readRange } from '../../src/log/read-topic.js';
import { RecordCursor } from '../../src/log/record-cursor.js';
import { systemClock } from '../../src/time/clock.js';
import { kafka } from '../services/available.js';
import { scratchFolder, uniqueName } from '../support/project.js';
import { kafkaLog, newTopic, parcelsOf, valuesIn, valuesOf } from './records.js';

/** Two handles on one log, as two processes would have. */
type OpenLogs = () => Promise<[EventLog, EventLog]>;

const embeddedLogs: OpenLogs = async () => {
  const folder = scratchFolder();
  const logs: [EventLog, EventLog] = [
    await EmbeddedLog.open(folder, systemClock),
    await EmbeddedLog.open(folder, systemClock),
  ];
  for (const log of logs) onTestFinished(() => log.close());
  return logs;
};

const change = (text: string | Buffer, replaces = false): StateChange => ({
  bytes: Buffer.from(text),
  replaces,
});

async function claim(
  log: EventLog,
  job: Job,
  partition = 0,
): Promise<{ task: Task; offset: number | undefined; state: string }> {
  const { task, saved } = await log.claim(job, partition);
  onTestFinished(() => task.close());
  return { task, offset: saved.offset, state: saved.state.toString('latin1') };
}

describe.each<[string, OpenLogs, boolean]>([
  ['the embedded log', embeddedLogs, false],
  ['Kafka', async () => [kafkaLog(), kafkaLog()], !kafka],
])('%s', (_, open, missing) => {
  const it = test.skipIf(missing);

  async function withJob(): Promise<{
    log: EventLog;
    other: EventLog;
    job: Job;
    out: (...values: string[]) => Parcel[];
    output: () => Promise<string[]>;
  }> {
    const [log, other] = await open();
    const [input, topic] = await Promise.all([newTopic(log, 2), newTopic(log)]);
    const job = { name: `${uniqueName()}.job`, partitions: 2, input: input.name };
    return {
      log,
      other,
      job,
      out: (...values) => parcelsOf(topic, values),
      output: async () => (await valuesOf(other, topic))[0]!,
    };
  }

  it('creates a topic once, and keeps its partitions', async () => {
    const [log, other] = await open();
    expect(await log.findTopic(uniqueName())).toBeUndefined();
    const topic = await newTopic(log, 3);
    expect(topic).toMatchObject({ partitions: 3, appendTimes: true, maxRecordBytes: 8_000_000 });
    expect(
      await other.ensureTopic({ name: topic.name, partitions: 5, retentionMs: 1e6, input: true }),
    ).toEqual(topic);
  });

  it("keeps each partition's order, across parcels", async () => {
    const [log, other] = await open();
    const topic = await newTopic(log, 2);
    const many = Array.from({ length: 30_000 }, (_, index) => `${index}`.padEnd(100));
    await log.publish(parcelsOf(topic, many, ['a']));
    await other.publish(parcelsOf(topic, ['last'], ['b']));
    expect(await valuesOf(other, topic)).toEqual([
      [...many, 'last'],
      ['a', 'b'],
    ]);
  });

  it('carries keys, tombstones, headers and the largest record, and refuses a larger one', async () => {
    const [log] = await open();
    const topic = await newTopic(log);
    const outbox = new Outbox();
    const lane = outbox.lane(topic, 0);
    const name = Buffer.from('h');
    const large = randomBytes(topic.maxRecordBytes - 5);
    lane.add(spanOf(Buffer.from('key')), null, { name, value: spanOf(Buffer.from([42])) });
    expect(lane.add(null, spanOf(large))).toBe(true);
    expect(lane.add(spanOf(Buffer.from('k')), spanOf(large))).toBe(false);
    await log.publish(outbox.take());

    const seen: unknown[] = [];
    for await (const record of readRange(log, topic, { partition: 0, start: 0, end: 2 })) {
      while (record.next())
        seen.push([
          record.key()?.toString(),
          record.value()?.equals(large),
          record.header(name)?.byte(),
        ]);
    }
    expect(seen).toEqual([
      ['key', undefined, 42],
      [undefined, true, undefined],
    ]);
  });

  it('publishes nothing when the parcels fail halfway', async () => {
    const [log] = await open();
    const topic = await newTopic(log);
    function* failing(): Generator<Parcel> {
      yield* parcelsOf(topic, Array(20).fill('x'.repeat(900_000)));
      throw new Error('no more');
    }
    await expect(log.publish(failing())).rejects.toThrow('no more');
    await log.publish(parcelsOf(topic, ['after']));
    expect(await valuesOf(log, topic)).toEqual([['after']]);
  });

  it('reads a range by offset or by time', async () => {
    const [log] = await open();
    const topic = await newTopic(log);
    await log.publish(parcelsOf(topic, ['a', 'b', 'c', 'd']));
    await systemClock.sleep(30);
    const betweenMs = Date.now();
    await log.publish(parcelsOf(topic, ['e']));
    const read = async (start: number, end: number): Promise<string[]> => {
      const values: string[] = [];
      for await (const records of readRange(log, topic, { partition: 0, start, end }))
        values.push(...valuesIn(records));
      return values;
    };
    expect(await read(1, 3)).toEqual(['b', 'c']);
    const [start] = await log.offsetsAt(topic, betweenMs);
    expect(await read(start!, start! + 1)).toEqual(['e']);
    expect(await log.offsetsAt(topic, 0)).toEqual([0]);
    expect((await log.offsetsAt(topic, betweenMs + 1e9))[0]).toBeGreaterThan(start!);
  });

  it("ends a reader's wait on a signal, and loses no record by it", async () => {
    const [log] = await open();
    const topic = await newTopic(log);
    const reader = log.openReader(topic.name, 0, 0);
    onTestFinished(() => reader.close());
    await reader.poll(1000);
    expect(await reader.poll(3_600_000, AbortSignal.timeout(50))).toMatchObject({ segments: [] });
    await log.publish(parcelsOf(topic, ['late']));
    const record = new RecordCursor(await reader.poll(20_000));
    expect(record.next() && String(record.value())).toBe('late');
  });

  it('gives a reader that lets records gather all of them, in order', async () => {
    const [log] = await open();
    const topic = await newTopic(log);
    const reader = log.openReader(topic.name, 0, 0, { gatherMs: 100 });
    onTestFinished(() => reader.close());
    const sent = ['a', 'b', 'c', 'd'];
    const seen: string[] = [];
    for (const value of sent) {
      await log.publish(parcelsOf(topic, [value]));
      seen.push(...valuesIn(await reader.poll(10)));
    }
    while (seen.length < sent.length) seen.push(...valuesIn(await reader.poll(1000)));
    expect(seen).toEqual(sent);
  });

  it("wakes a waiting reader for another process's record, stamped with the log's time", async () => {
    const [log, other] = await open();
    const topic = await newTopic(log);
    const reader = log.openReader(topic.name, 0, 0);
    onTestFinished(() => reader.close());
    expect(await reader.poll(1000)).toMatchObject({ segments: [], nextOffset: 0 });
    const polled = reader.poll(20_000);
    const beforeMs = Date.now();
    await other.publish(parcelsOf(topic, ['news']));
    const record = new RecordCursor(await polled);
    expect(record.next() && String(record.value())).toBe('news');
    expect(record.timeMs).toBeGreaterThanOrEqual(beforeMs);
  });

  it('commits outputs, state and offset together, for each partition apart', async () => {
    const { log, other, job, out, output } = await withJob();
    const first = await claim(log, job);
    expect(first).toMatchObject({ offset: undefined, state: '' });
    await first.task.commit({ parcels: out('a'), state: change('one '), offset: 5 });
    await first.task.commit({ parcels: [], offset: 6 });
    await first.task.commit({ parcels: out('b'), state: change('two'), offset: 9 });
    expect(await claim(other, job)).toMatchObject({ offset: 9, state: 'one two' });
    expect(await claim(other, job, 1)).toMatchObject({ offset: undefined, state: '' });
    expect(await output()).toEqual(['a', 'b']);
    expect(await other.progress(job)).toEqual([9, undefined]);
  });

  it('fences the earlier owner, whose step then leaves no trace', async () => {
    const { log, other, job, out, output } = await withJob();
    const zombie = await claim(log, job);
    await zombie.task.commit({ parcels: out('a'), state: change('a'), offset: 1 });
    const owner = await claim(other, job);
    await expect(
      zombie.task.commit({ parcels: out('zombie'), state: change('z'), offset: 2 }),
    ).rejects.toThrow(FencedError);
    await owner.task.commit({ parcels: out('b'), state: change('b'), offset: 3 });
    expect(await claim(log, job)).toMatchObject({ offset: 3, state: 'ab' });
    expect(await output()).toEqual(['a', 'b']);
  });

  it('keeps state larger than a record, and replaces it with a smaller one', async () => {
    const { log, other, job } = await withJob();
    const large = randomBytes(20_000_000);
    await (await claim(log, job)).task.commit({ parcels: [], state: change(large), offset: 1 });
    const second = await claim(other, job);
    expect(second.state === large.toString('latin1')).toBe(true);
    await second.task.commit({ parcels: [], state: change('small', true), offset: 2 });
    await second.task.commit({ parcels: [], state: change(' and more'), offset: 3 });
    expect((await claim(log, job)).state).toBe('small and more');
  });

  it('shows state to others without fencing its owner', async () => {
    const { log, other, job } = await withJob();
    expect((await other.inspect(job, 0)).offset).toBeUndefined();
    const { task } = await claim(log, job);
    await task.commit({ parcels: [], state: change('a'), offset: 1 });
    await expect.poll(() => other.inspect(job, 0)).toEqual({ offset: 1, state: Buffer.from('a') });
    await task.commit({ parcels: [], state: change('b'), offset: 2 });
  });

  it('shows the progress of a job that reads several topics', async () => {
    const { log, job } = await withJob();
    const { task } = await claim(log, { name: job.name, partitions: 1 });
    await task.commit({
      parcels: [],
      offset: 7,
      positions: [{ topic: job.input!, partition: 1, offset: 7 }],
    });
    await expect.poll(() => log.progress(job)).toEqual([undefined, 7]);
  });

  it('gives a lone member every partition, until it leaves', async () => {
    const { log, job } = await withJob();
    const leave = new AbortController();
    const leases = await firstValueFrom(log.join(job, leave.signal));
    expect(leases.map(({ partition }) => partition)).toEqual([0, 1]);
    leave.abort();
    await expect.poll(() => leases.every(({ revoked }) => revoked.aborted)).toBe(true);
  });
});
