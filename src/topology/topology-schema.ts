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
export const MAX_PARTITIONS = 1000;

const timezone = z.string().transform((name, context) => {
  try {
    return new TimeZone(name);
  } catch {
    const message = `Unknown time zone ${quoted(name)}. Use an IANA name, like Europe/Berlin.`;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  }
});

/** docs/topology.md lists the keys from these schemas, with their descriptions and defaults. */
export const topologySchema = section({
  name: z
    .string()
    .regex(
      /^[A-Za-z][\w-]{0,62}$/,
      'The name starts with an ASCII letter and holds at most 63 letters, digits, _ and -.',
    )
    .describe('The prefix of topics and consumer groups. It may also hold `-`.'),
  kafka: kafkaSchema.optional().describe('Without it, the log is embedded in the data folder.'),
  lake: lakeSchema
    .optional()
    .describe('[An S3 bucket](s3.md), or just its `url`. Without it, `lake` in the data folder.'),
  partitions: z
    .int()
    .min(1)
    .max(MAX_PARTITIONS)
    .optional()
    .describe(
      `For the topics that Lakeweir creates: by default ${KAFKA_PARTITIONS} on Kafka, and 1 embedded. If it is set, a writes topic with another count is refused.`,
    ),
  timezone: timezone
    .prefault('UTC')
    .describe(
      "An IANA name, for times without an offset, as-of dates and cron schedules. The machine's zone is never used.",
    ),
  commitInterval: positiveDuration
    .prefault('100ms')
    .describe('How long a task gathers results during a backlog.'),
  logRetention: positiveDuration
    .prefault('7d')
    .describe('For the topics that Lakeweir creates. `audit` is kept for ever.'),
  snapshotInterval: positiveDuration
    .prefault('1h')
    .describe('How often state is saved for [replay](replay.md#snapshots-and-retention).'),
  tables: namedSections(tableSchema).describe(
    'What producers [write](monitors.md#writes) to. A table without a monitor is not consumed.',
  ),
  monitors: namedSections(monitorSchema).describe('What joins writes into [tuples](monitors.md).'),
  entities: namedSections(entitySchema).describe(
    'Kinds of [file](land.md), or [streams](flows.md), that are staged in the lake.',
  ),
  localTables: namedSections(localTableSchema).describe(
    '[Copies of entities](populate.md) in SQLite or PostgreSQL.',
  ),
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
