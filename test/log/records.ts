import { onTestFinished } from 'vitest';
import { createLogger } from '../../src/diagnostics/logger.js';
import type { EventLog, Parcel, Topic } from '../../src/log/event-log.js';
import { KafkaLog, type KafkaOptions } from '../../src/log/kafka/kafka-log.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { readRange, wholeTopic } from '../../src/log/read-topic.js';
import { type Batch, RecordCursor } from '../../src/log/record-cursor.js';
import { systemClock } from '../../src/time/clock.js';
import { kafka } from '../services/available.js';
import { uniqueName } from '../support/project.js';

export function kafkaLog(options: Partial<KafkaOptions> = {}): KafkaLog {
  const logger = createLogger('silent');
  const log = new KafkaLog({
    brokers: kafka!,
    clientId: 'test',
    sessionTimeoutMs: 2000,
    clock: systemClock,
    logger,
    ...options,
  });
  onTestFinished(() => log.close());
  return log;
}

export const newTopic = (log: EventLog, partitions = 1): Promise<Topic> =>
  log.ensureTopic({ name: `${uniqueName()}.in`, partitions, retentionMs: 3_600_000, input: true });

/** The values for each partition, in order. */
export function parcelsOf(topic: Topic, ...byPartition: (readonly string[])[]): Parcel[] {
  const outbox = new Outbox();
  for (const [partition, values] of byPartition.entries()) {
    for (const value of values) outbox.lane(topic, partition).add(null, spanOf(Buffer.from(value)));
  }
  return outbox.take();
}

export function valuesIn(batch: Batch | RecordCursor): string[] {
  const record = batch instanceof RecordCursor ? batch : new RecordCursor(batch);
  const values: string[] = [];
  while (record.next()) values.push(record.fault ?? String(record.value()));
  return values;
}

/** The committed values of each partition. */
export async function valuesOf(log: EventLog, topic: Topic): Promise<string[][]> {
  const all: string[][] = [];
  for (const range of await wholeTopic(log, topic)) {
    const pages: string[][] = [];
    for await (const records of readRange(log, topic, range)) pages.push(valuesIn(records));
    all.push(pages.flat());
  }
  return all;
}
