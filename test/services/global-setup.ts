import type { TestProject } from 'vitest/node';
import { kafkaClasspath, runKafkaJava, startKafka } from './kafka.js';
import { optional } from './optional.js';
import { startPostgres } from './postgres.js';
import { startRegistry } from './registry.js';
import { runTool } from './tool.js';

const SERVICES = ['kafka', 'registry', 'postgres'] as const;
type ServiceName = (typeof SERVICES)[number];

export interface ProvidedServices {
  readonly kafka: string[] | undefined;
  readonly kafkaJars: string | undefined;
  readonly kcat: string | undefined;
  readonly registry: string | undefined;
  readonly postgres: string | undefined;
  /** Why each of the above that is undefined could not be had. */
  readonly reasons: string[];
}

declare module 'vitest' {
  export interface ProvidedContext {
    services: ProvidedServices;
  }
}

/** Starts the services once for the whole test run. */
export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const wanted = wantedServices();
  const reasons = SERVICES.filter((service) => !wanted.includes(service)).map(
    (service) => `LAKEWEIR_TEST_SERVICES leaves out ${service}.`,
  );
  const obtain = async <T>(
    service: ServiceName,
    name: string,
    start: () => Promise<T>,
  ): Promise<T | undefined> =>
    wanted.includes(service) ? optional(name, start, (reason) => reasons.push(reason)) : undefined;

  // Should one of these reject, those that did start end with this process.
  const [[kafkaJars, kafka, registry], postgres, kcat] = await Promise.all([
    (async () => {
      // First, and alone: Maven's local repository is not safe for two downloads at once.
      const jars = await obtain(
        'kafka',
        "Kafka's Java client (it needs Java 25 and Maven)",
        findJars,
      );
      return Promise.all([
        jars,
        obtain('kafka', 'Kafka (it needs KAFKA_BROKERS, Docker, or Java 25 and Maven)', startKafka),
        obtain(
          'registry',
          'A schema registry (it needs SCHEMA_REGISTRY_URL, Docker, or Java 25 and Maven)',
          startRegistry,
        ),
      ]);
    })(),
    obtain('postgres', 'PostgreSQL (it needs POSTGRES_URL, Docker, or initdb)', startPostgres),
    obtain('kafka', 'kcat', () => runTool('kcat', ['-V']).then(() => 'kcat')),
  ]);

  project.provide('services', {
    kafka: kafka?.brokers,
    kafkaJars,
    kcat,
    registry: registry?.url,
    postgres: postgres?.url,
    reasons,
  });
  return async () => {
    await Promise.all([kafka?.stop(), registry?.stop(), postgres?.stop()]);
  };
}

async function findJars(): Promise<string> {
  // Cached jars are of no use without a Java that is new enough to load them.
  await runKafkaJava('org.apache.kafka.tools.TopicCommand', ['--version']);
  return kafkaClasspath();
}

function wantedServices(): readonly string[] {
  const list = process.env.LAKEWEIR_TEST_SERVICES;
  if (!list) return SERVICES;
  if (list === 'none') return [];
  const names = list.split(/\s*,\s*/);
  const unknown = names.find((name) => !SERVICES.includes(name as ServiceName));
  if (unknown === undefined) return names;
  throw new Error(
    `LAKEWEIR_TEST_SERVICES names "${unknown}". Use none, or a list from: ${SERVICES.join(', ')}.`,
  );
}
