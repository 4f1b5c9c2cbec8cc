import type { Program } from '../harness/background.js';
import { javaArgs } from '../harness/java.js';
import { flagsFrom } from '../harness/lakeweir.js';
import { COMMIT_INTERVAL_MS, type Job } from './job.js';

export const PEER_NAME = 'Kafka Streams 4.4';

const MIB = 2 ** 20;

// On two cores, a record cache, the tree store, one thread and smaller batches each measured slower.
const SETTINGS = {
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
  const [heap, young] = job.timed.pending > 100_000 ? ['4g', '3g'] : ['2g', '1600m'];
  return ['-XX:+UseParallelGC', `-Xms${heap}`, `-Xmx${heap}`, `-Xmn${young}`];
}

/** `LAKEWEIR_BENCH_PEER` overrides these with JVM flags and `name=value` settings. */
export async function peerProgram(job: Job): Promise<Program> {
  const settings = {
    ...SETTINGS,
    'application.id': job.name,
    'bootstrap.servers': job.brokers.join(','),
    'commit.interval.ms': COMMIT_INTERVAL_MS,
    'state.dir': job.folder,
    'max.keys': job.timed.pending,
    input: job.input,
    output: job.output,
    'write.schema.id': job.writeSchemaId,
    'tuple.schema.id': job.tupleSchemaId,
  };
  const overrides = flagsFrom('LAKEWEIR_BENCH_PEER');
  const args = [
    ...collectorFlags(job),
    ...overrides.filter((word) => word.startsWith('-')),
    ...(await javaArgs(new URL('../peers/kafka-streams', import.meta.url), 'peer.Main')),
    ...Object.entries(settings).map(([name, value]) => `${name}=${value}`),
    ...overrides.filter((word) => !word.startsWith('-')),
  ];
  return { name: PEER_NAME, command: process.env.LAKEWEIR_BENCH_PEER_JAVA ?? 'java', args };
}
