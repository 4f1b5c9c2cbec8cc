// Usage: CASE COUNT NAME BROKERS REGISTRY SCHEMA_ID. Plain kafkajs with the registry client.
import { SchemaRegistry } from '@kafkajs/confluent-schema-registry';
import kafkajs from 'kafkajs';
import { writeAt } from './writes.js';

const [job, countText, name, brokers, host, schemaId] = process.argv.slice(2);
const count = Number(countText);
const BATCH = job === 'write-and-wait' ? 1 : Number(process.env.LAKEWEIR_BENCH_PEER_BATCH ?? 1000);

const registry = new SchemaRegistry({ host });
const kafka = new kafkajs.Kafka({
  brokers: brokers.split(','),
  logLevel: kafkajs.logLevel.NOTHING,
});

async function produce() {
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  const producer = kafka.producer({ idempotent: true, createPartitioner });
  await producer.connect();
  let sending;
  for (let start = 0; start < count; start += BATCH) {
    const messages = [];
    for (let index = start; index < Math.min(start + BATCH, count); index++) {
      const write = writeAt(index);
      write.at = write.at.getTime() * 1000;
      messages.push({ key: write.device, value: await registry.encode(Number(schemaId), write) });
    }
    // The next batch is encoded while the broker stores this one.
    await sending;
    sending = producer.send({ topic: `${name}.writes.press`, messages });
    await (BATCH === 1 ? sending : new Promise(setImmediate));
  }
  await sending;
  await producer.disconnect();
}

async function consume() {
  const consumer = kafka.consumer({ groupId: `${name}-peer`, maxWaitTimeInMs: 50 });
  await consumer.connect();
  await consumer.subscribe({ topic: `${name}.tuples.every`, fromBeginning: true });
  let strokes = 0;
  let left = count;
  await new Promise((done, fail) => {
    const eachBatch = async ({ batch }) => {
      for (const { value } of batch.messages)
        strokes += (await registry.decode(value)).strokes ?? 0;
      left -= batch.messages.length;
      if (left === 0) done();
    };
    consumer.run({ eachBatch }).catch(fail);
  });
  await consumer.disconnect();
  console.log(String(strokes));
}

await (job === 'consume' ? consume() : produce());
