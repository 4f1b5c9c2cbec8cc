// Prints tuples with kafkajs and the registry client, until it is interrupted.
import { SchemaRegistry } from '@kafkajs/confluent-schema-registry';
import kafkajs from 'kafkajs';

const {
  TOPOLOGY_NAME = 'plant',
  KAFKA_BROKERS = 'localhost:9092',
  SCHEMA_REGISTRY_URL = 'http://localhost:8081',
} = process.env;

const registry = new SchemaRegistry({ host: SCHEMA_REGISTRY_URL });
const kafka = new kafkajs.Kafka({
  brokers: KAFKA_BROKERS.split(','),
  logLevel: kafkajs.logLevel.NOTHING,
});
// Tuples are written in transactions, and those of an aborted one must stay unread.
const consumer = kafka.consumer({
  groupId: `${TOPOLOGY_NAME}-kafkajs`,
  readUncommitted: false,
  maxWaitTimeInMs: 500,
});
process.once('SIGINT', () => consumer.disconnect());

await consumer.connect();
await consumer.subscribe({ topic: `${TOPOLOGY_NAME}.tuples.press_ready`, fromBeginning: true });
await consumer.run({
  // The offset is committed after this has resolved.
  async eachMessage({ message }) {
    console.log(JSON.stringify(await registry.decode(message.value)));
  },
});
