// `npm run kafka`: the broker and registry that the tests use, kept running for a user.
import { once } from 'node:events';
import { startKafka } from './kafka.js';
import { startRegistry } from './registry.js';

try {
  const kafka = await startKafka({ port: 9092, jvmOptions: ['-Xmx1g'] });
  const registry = await startRegistry({ port: 8081 });
  console.log(`Kafka and a schema registry are running. Put this in lakeweir.yaml:

kafka:
  brokers: [${kafka.brokers.join(', ')}]
  schemaRegistry: ${registry.url}

Ctrl-C stops them and deletes their data.`);

  // Signal handlers alone don't keep Node running.
  setInterval(() => {}, 60_000);
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await Promise.all([kafka.stop(), registry.stop()]);
  process.exit(0);
} catch (error) {
  console.error(`${(error as Error).message}\nThis needs Docker, or Java 25 and Maven.`);
  process.exit(1);
}
