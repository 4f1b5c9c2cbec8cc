import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { Program } from '../harness/background.js';
import { lakeweirArgs } from '../harness/lakeweir.js';
import { COMMIT_INTERVAL_MS, type Job, PARTITIONS } from './job.js';

/** `lakeweir run` with a worker for each core, as the peer has a thread, and nothing else tuned. */
export async function lakeweirProgram(
  job: Job,
  workers = process.env.LAKEWEIR_BENCH_WORKERS ?? String(availableParallelism()),
): Promise<Program> {
  const topology = join(job.folder, 'lakeweir.yaml');
  await writeFile(
    topology,
    `name: ${job.name}
partitions: ${PARTITIONS}
commitInterval: ${COMMIT_INTERVAL_MS}ms
kafka:
  brokers: ${JSON.stringify(job.brokers)}
  schemaRegistry: ${job.registry}
tables:
  readings:
    key: [id]
    columns: {id: string, a: double, b: double, c: double, d: double}
monitors:
  ready: {table: readings, watch: [a, b, c, d]}
`,
  );
  const args = lakeweirArgs('--topology', topology, '--data', join(job.folder, 'data'), 'run');
  args.push('--workers', workers);
  return { name: 'Lakeweir', command: process.execPath, args };
}
