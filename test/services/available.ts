// What this test run has. Each is undefined when it can't be had, for `describe.skipIf`.
import { inject } from 'vitest';
import type { ProvidedServices } from './global-setup.js';
import { optional } from './optional.js';
import { pythonEnvironment } from './python.js';

const services: ProvidedServices = inject('services');

/** The addresses of the brokers. All tests share them, so each names its own topics. */
export const kafka: string[] | undefined = services.kafka;
/** The classpath of Kafka's jars. With it, `runKafkaJava` and `startKafkaCluster` work. */
export const kafkaJars: string | undefined = services.kafkaJars;
/** The command that runs kcat. */
export const kcat: string | undefined = services.kcat;
/** The URL of a Confluent-compatible schema registry. */
export const registry: string | undefined = services.registry;
/** The URL of a PostgreSQL server, for `freshDatabase`. */
export const postgres: string | undefined = services.postgres;

/** A Python interpreter that has these PyPI packages. Await it at the top of a test file. */
export function python(...packages: string[]): Promise<string | undefined> {
  return optional(
    `Python with ${packages.join(', ')}`,
    () => pythonEnvironment(packages),
    (reason) => console.warn(reason),
  );
}
