// Writes two temperatures with kafkajs and the registry client. Run `lakeweir types` first.
import { readFileSync } from 'node:fs';
import { SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry';
import kafkajs from 'kafkajs';

const {
  TOPOLOGY_NAME = 'plant',
  KAFKA_BROKERS = 'localhost:9092',
  SCHEMA_REGISTRY_URL = 'http://localhost:8081',
} = process.env;
const topic = `${TOPOLOGY_NAME}.writes.press`;

const registry = new SchemaRegistry({ host: SCHEMA_REGISTRY_URL });
const schema = readFileSync('lakeweir-types/writes.press.avsc', 'utf8');
const { id } = await registry.register(
  { type: SchemaType.AVRO, schema },
  { subject: `${topic}-value` },
);

const kafka = new kafkajs.Kafka({
  brokers: KAFKA_BROKERS.split(','),
  logLevel: kafkajs.logLevel.ERROR,
});
// This partitioner is Java's, so each write goes straight to its key's partition.
const producer = kafka.producer({
  idempotent: true,
  createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
});
await producer.connect();

const writes = [
  { device: 'p1', temperature: 71.5 },
  { device: 'p2', temperature: 64 },
];
const messages = await Promise.all(
  writes.map(async (write) => ({ key: write.device, value: await registry.encode(id, write) })),
);
await producer.send({ topic, messages });
await producer.disconnect();
