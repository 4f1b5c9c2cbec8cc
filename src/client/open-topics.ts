import { join } from 'node:path';
import type { Logger } from '../diagnostics/logger.js';
import { ConfluentRegistry } from '../events/schema-registry.js';
import { Topics } from '../events/topics.js';
import type { EventLog } from '../log/event-log.js';
import type { Clock } from '../time/clock.js';
import type { Topology } from '../topology/topology-schema.js';

export interface Surroundings {
  readonly topology: Topology;
  readonly dataFolder: string;
  readonly clock: Clock;
  readonly logger: Logger;
}

/** Each log's library is loaded only by a topology that uses it. */
async function openLog({ topology, dataFolder, clock, logger }: Surroundings): Promise<EventLog> {
  if (topology.kafka) {
    const { KafkaLog } = await import('../log/kafka/kafka-log.js');
    const { brokers, sessionTimeout: sessionTimeoutMs } = topology.kafka;
    return new KafkaLog({ brokers, clientId: topology.name, sessionTimeoutMs, clock, logger });
  }
  const { EmbeddedLog } = await import('../log/embedded/embedded-log.js');
  return EmbeddedLog.open(join(dataFolder, 'log'), clock);
}

/** The caller closes `topics.log`. */
export async function openTopics(surroundings: Surroundings): Promise<Topics> {
  const { topology, clock } = surroundings;
  const registryUrl = topology.kafka?.schemaRegistry;
  return new Topics({
    prefix: topology.name,
    log: await openLog(surroundings),
    registry: registryUrl ? new ConfluentRegistry(registryUrl, clock) : undefined,
    zone: topology.timezone,
    partitions: topology.partitions,
    retentionMs: topology.logRetention,
  });
}
