// Usage: PORT TOPIC BROKERS. Stores a posted array of writes whole or not at all, and checks nothing.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import kafkajs from 'kafkajs';

const [port, topic, brokers] = process.argv.slice(2);
const kafka = new kafkajs.Kafka({
  brokers: brokers.split(','),
  logLevel: kafkajs.logLevel.NOTHING,
});
const settings = { idempotent: true, createPartitioner: kafkajs.Partitioners.DefaultPartitioner };
const plain = kafka.producer(settings);
const transactional = kafka.producer({
  ...settings,
  transactionalId: `${topic}-peer`,
  // The broker refuses a transaction while it ends the last, and the default wait is then 300 ms.
  retry: { initialRetryTime: 2, retries: 20 },
});
await Promise.all([plain.connect(), transactional.connect()]);

async function store(messages) {
  // One record needs no transaction.
  if (messages.length === 1) return plain.send({ topic, messages });
  const transaction = await transactional.transaction();
  await transaction.send({ topic, messages });
  await transaction.commit();
}

createServer(async (request, response) => {
  if (request.method !== 'POST') return response.end();
  const writes = await json(request);
  await store(writes.map((write) => ({ key: write.device, value: JSON.stringify(write) })));
  response.end(JSON.stringify({ written: writes.length }));
}).listen(port, '127.0.0.1');
