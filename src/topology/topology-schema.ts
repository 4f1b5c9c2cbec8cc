import { z } from 'zod';
import { quoted } from '../diagnostics/wording.js';
import { TimeZone } from '../time/time-zone.js';
import { entityProblems, entitySchema } from './entity-schema.js';
import { flowProblems, withStreamColumns } from './flows.js';
import { kafkaSchema } from './kafka-schema.js';
import { lakeSchema } from './lake-schema.js';
import { localTableProblems, localTableSchema } from './local-table-schema.js';
import { monitorProblems, monitorSchema, tableSchema } from './monitor-schema.js';
import { namedSections, type Problem, positiveDuration, section } from './schema-parts.js';

const KAFKA_PARTITIONS = 6;

const timezone = z.string().transform((name, context) => {
  try {
    return new TimeZone(name);
  } catch {
    const message = `Unknown time zone ${quoted(name)}. Use an IANA name, like Europe/Berlin.`;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  }
});

export const topologySchema = section({
  name: z
    .string()
    .regex(
      /^[A-Za-z][\w-]{0,62}$/,
      'The name starts with an ASCII letter and holds at most 63 letters, digits, _ and -.',
    ),
  kafka: kafkaSchema.optional(),
  lake: lakeSchema.optional(),
  partitions: z.int().min(1).max(1000).optional(),
  timezone: timezone.prefault('UTC'),
  commitInterval: positiveDuration.prefault('100ms'),
  logRetention: positiveDuration.prefault('7d'),
  snapshotInterval: positiveDuration.prefault('1h'),
  tables: namedSections(tableSchema),
  monitors: namedSections(monitorSchema),
  entities: namedSections(entitySchema),
  localTables: namedSections(localTableSchema),
}).transform((topology) => ({
  ...topology,
  entities: withStreamColumns(topology),
  givenPartitions: topology.partitions,
  // The embedded log has one worker, so more partitions would only lose the order among keys.
  partitions: topology.partitions ?? (topology.kafka ? KAFKA_PARTITIONS : 1),
}));

/** Durations are in milliseconds. */
export type Topology = z.output<typeof topologySchema>;

/** What the schema alone can't see: wrong references between the parts. */
export const topologyProblems = (topology: Topology): Problem[] => [
  ...monitorProblems(topology.tables, topology.monitors),
  ...entityProblems(topology.entities),
  ...flowProblems(topology),
  ...localTableProblems(topology.localTables, topology.entities),
];
