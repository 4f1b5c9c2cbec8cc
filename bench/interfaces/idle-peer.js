// Usage: PORT SQLITE_FILE, or PORT TOPIC BROKER... The least that waits for records, with a port open.
import { createServer } from 'node:http';
import { DatabaseSync } from 'node:sqlite';
import kafkajs from 'kafkajs';

const POLL_MS = 25;
const [port, source, ...brokers] = process.argv.slice(2);

if (brokers.length === 0) {
  const version = new DatabaseSync(source).prepare('PRAGMA data_version');
  setInterval(() => version.get(), POLL_MS);
} else {
  const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: `${source}-peer` });
  await consumer.connect();
  await consumer.subscribe({ topic: source });
  await consumer.run({ eachBatch: async () => {} });
}
createServer((_, response) => response.end()).listen(port, '127.0.0.1');
