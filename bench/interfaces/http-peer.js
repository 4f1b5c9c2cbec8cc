// Usage: PORT TOPIC BROKERS. Stores a posted array of writes whole or not at all, and checks nothing.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import kafkajs from 'kafkajs';

const [port, topic, brokers] = process.argv.slice(2);
const kafka = new kafkajs.Kafka({
  brokers: brokers.split(','),
  logLevel: kafkajs.logLevel.NOTHING,
});
const producer = kafka.producer({
  idempotent: true,
  transactionalId: `${topic}-peer`,
  createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  // The broker refuses a transaction while it ends the last, and the default wait is then 300 ms.
  retry: { initialRetryTime: 2, retries: 20 },
});
await producer.connect();

createServer(async (request, response) => {
  if (request.method !== 'POST') return response.end();
  const writes = await json(request);
  const messages = writes.map((write) => ({ key: write.device, value: JSON.stringify(write) }));
  const transaction = await producer.transaction();
  await transaction.send({ topic, messages });
  await transaction.commit();
  response.end(JSON.stringify({ written: writes.length }));
}).listen(port, '127.0.0.1');
