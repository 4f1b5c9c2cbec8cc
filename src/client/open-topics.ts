import { join } from 'node:path';
import type { SecureContext } from 'node:tls';
import type { Logger } from '../diagnostics/logger.js';
import { LoadedSchemas } from '../events/loaded-schemas.js';
import { ConfluentRegistry } from '../events/schema-registry.js';
import { Topics } from '../events/topics.js';
import type { EventLog } from '../log/event-log.js';
import type { KafkaOptions } from '../log/kafka/kafka-log.js';
import type { Clock } from '../time/clock.js';
import type { KafkaSettings } from '../topology/kafka-schema.js';
import type { TlsSettings } from '../topology/security-schema.js';
import type { Topology } from '../topology/topology-schema.js';

export interface Surroundings {
  readonly topology: Topology;
  readonly dataFolder: string;
  readonly clock: Clock;
  readonly logger: Logger;
}

async function loadTls(
  tls: TlsSettings | undefined,
  setting: string,
): Promise<SecureContext | undefined> {
  return tls && (await import('./tls-context.js')).tlsContext(tls, setting);
}

export async function kafkaOptions(
  { topology, clock, logger }: Surroundings,
  { tls, schemaRegistry: _, sessionTimeout, ...kafka }: KafkaSettings,
): Promise<KafkaOptions> {
  return {
    ...kafka,
    tls: await loadTls(tls, 'kafka.tls'),
    clientId: topology.name,
    sessionTimeoutMs: sessionTimeout,
    clock,
    logger,
  };
}

export async function openRegistry({
  topology,
  clock,
}: Surroundings): Promise<ConfluentRegistry | undefined> {
  const settings = topology.kafka?.schemaRegistry;
  if (!settings) return undefined;
  const tls = await loadTls(settings.tls, 'kafka.schemaRegistry.tls');
  return new ConfluentRegistry(settings.url, clock, { authorization: settings.authorization, tls });
}

/** Each log's library is loaded only by a topology that uses it. */
async function openLog(surroundings: Surroundings): Promise<EventLog> {
  const { topology, dataFolder, clock } = surroundings;
  if (topology.kafka) {
    const { KafkaLog } = await import('../log/kafka/kafka-log.js');
    return new KafkaLog(await kafkaOptions(surroundings, topology.kafka));
  }
  const { EmbeddedLog } = await import('../log/embedded/embedded-log.js');
  return EmbeddedLog.open(join(dataFolder, 'log'), clock);
}

/** The caller closes `topics.log`. */
export async function openTopics(surroundings: Surroundings): Promise<Topics> {
  const { topology } = surroundings;
  return new Topics({
    prefix: topology.name,
    registry: topology.kafka
      ? await openRegistry(surroundings)
      : LoadedSchemas.in(surroundings.dataFolder),
    log: await openLog(surroundings),
    zone: topology.timezone,
    partitions: topology.partitions,
    retentionMs: topology.logRetention,
  });
}
