import { describe, test } from 'vitest';
import { kafka, kafkaJars, kcat, python, registry } from '../services/available.js';
import { freePort } from '../services/ports.js';
import { scratchFolder, uniqueName } from '../support/project.js';
import { COMMAND_WALKS } from './command-walks.js';
import { KAFKA_WALKS } from './kafka-walks.js';
import { LIBRARY_WALKS } from './library-walks.js';
import { follow } from './steps.js';

const TIMEOUT = { timeout: 240_000 };
const interpreter = kafka && registry && (await python('confluent-kafka[avro]'));

test.each([...COMMAND_WALKS, ...LIBRARY_WALKS])('$name works as shown', TIMEOUT, async (walk) =>
  follow(walk.steps, scratchFolder(), { PORT: String(await freePort()) }),
);

describe.skipIf(!interpreter || !kcat || !kafkaJars)('on Kafka', () => {
  test.each(KAFKA_WALKS)('$name', TIMEOUT, ({ steps }) =>
    follow(steps, scratchFolder(), {
      TOPOLOGY_NAME: uniqueName(),
      BROKER: kafka![0],
      KAFKA_BROKERS: kafka!.join(),
      SCHEMA_REGISTRY_URL: registry,
      KAFKA_JARS: kafkaJars,
      PYTHON: interpreter,
    }),
  );
});
