import type { Program } from '../harness/background.js';
import { javaArgs } from '../harness/java.js';
import { flagsFrom } from '../harness/lakeweir.js';
import type { Job } from './job.js';
import { javaProperties } from './workload.js';

export const PEER_NAME = 'Kafka Streams 4.4';

export type Settings = Readonly<Record<string, string | number>>;

const MIB = 2 ** 20;
/** The default of both sides. */
const COMMIT_INTERVAL_MS = 100;

// On two cores, a record cache, the tree store, one thread and smaller batches each measured slower.
export const TUNED: Settings = {
  store: 'hash',
  'statestore.cache.max.bytes': 0,
  'num.stream.threads': 2,
  'buffered.records.per.partition': 10_000,
  'consumer.max.poll.records': 5000,
  'consumer.max.partition.fetch.bytes': MIB,
  'consumer.receive.buffer.bytes': -1,
  'producer.batch.size': MIB / 4,
  'producer.linger.ms': 100,
  'producer.send.buffer.bytes': -1,
};

/** Each collection copies the waiting keys, so more of them need a larger young generation. */
function collectorFlags(job: Job): string[] {
  const [heap, young] =
    job.timed.pending > 100_000 || job.workload.keyless ? ['4g', '3g'] : ['2g', '1600m'];
  const sizes = [`-Xms${heap}`, `-Xmx${heap}`, `-Xmn${young}`];
  return ['-XX:+UseParallelGC', '-XX:+AlwaysPreTouch', '-XX:+UseCompactObjectHeaders', ...sizes];
}

/** `LAKEWEIR_BENCH_PEER` overrides these with JVM flags and `name=value` settings. */
export async function peerProgram(job: Job, tuning: Settings = TUNED): Promise<Program> {
  const settings = {
    ...tuning,
    'application.id': job.name,
    'bootstrap.servers': job.brokers.join(','),
    'commit.interval.ms': COMMIT_INTERVAL_MS,
    'state.dir': job.folder,
    // Keyless writes arrive in any order, so all of a partition's keys may wait.
    'max.keys': job.workload.keyless ? Math.ceil(job.timed.keys / 4) : job.timed.pending,
    input: job.input,
    output: job.output,
    'write.schema.id': job.writeSchemaId,
    'tuple.schema.id': job.tupleSchemaId,
  };
  const overrides = flagsFrom('LAKEWEIR_BENCH_PEER');
  const args = [
    ...collectorFlags(job),
    ...javaProperties(job.workload),
    ...overrides.filter((word) => word.startsWith('-')),
    ...(await javaArgs(new URL('../peers/kafka-streams', import.meta.url), 'peer.Main')),
    ...Object.entries(settings).map(([name, value]) => `${name}=${value}`),
    ...overrides.filter((word) => !word.startsWith('-')),
  ];
  return { name: PEER_NAME, command: 'java', args };
}
