import { parseDocument } from 'yaml';
import { startKafka } from '../../test/services/kafka.js';
import { startRegistry } from '../../test/services/registry.js';

/** Gives `use` the topology with a broker and a registry, which stop when it has finished. */
export async function withKafka(
  topology: string,
  use: (topology: string) => void | Promise<void>,
): Promise<void> {
  console.log('Starting Kafka and a schema registry. This needs Docker, or Java 25 and Maven.');
  const starting = [startKafka(), startRegistry()] as const;
  try {
    const [{ brokers }, { url }] = await Promise.all(starting);
    const document = parseDocument(topology);
    // A broker named by KAFKA_BROKERS still has the topics of earlier runs.
    document.set('name', `${document.get('name')}-${Date.now().toString(36)}`);
    document.set('kafka', { brokers, schemaRegistry: url });
    await use(document.toString());
  } finally {
    await Promise.allSettled(starting.map(async (service) => (await service).stop()));
  }
}
