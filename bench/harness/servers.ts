import { type KafkaOptions, startKafka } from '../../test/services/kafka.js';
import { startRegistry } from '../../test/services/registry.js';
import type { CaseResult } from './suite.js';

/** A topology's `kafka` section. */
export interface Servers {
  readonly brokers: string[];
  readonly schemaRegistry: string;
}

/** Runs cases on one broker and one registry, which start when a case first asks for them. */
export async function* onServers(
  cases: readonly string[],
  runCase: (name: string, servers: () => Promise<Servers>) => Promise<CaseResult>,
  broker: KafkaOptions = {},
): AsyncGenerator<CaseResult> {
  const running: { stop(): Promise<void> }[] = [];
  const start = async (): Promise<Servers> => {
    const kafka = await startKafka(broker);
    running.push(kafka);
    const registry = await startRegistry();
    running.push(registry);
    return { brokers: kafka.brokers, schemaRegistry: registry.url };
  };
  let servers: Promise<Servers> | undefined;
  try {
    for (const name of cases) yield await runCase(name, () => (servers ??= start()));
  } finally {
    await Promise.all(running.map((server) => server.stop()));
  }
}
