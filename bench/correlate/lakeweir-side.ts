import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Program } from '../harness/background.js';
import { lakeweirArgs } from '../harness/lakeweir.js';
import type { Job } from './job.js';
import { typesOf } from './workload.js';

function topologyOf({ name, brokers, registry, workload }: Job): object {
  const { partitions, columns, deleteOnGet, lifetimeMs } = workload;
  const key = { id: 'string', ...(workload.key === 'composite' && { at: 'timestamp' }) };
  const readings = {
    key: Object.keys(key),
    columns: {
      ...key,
      ...Object.fromEntries(columns.map((name, at) => [name, typesOf(workload, at)[0]])),
    },
    ...(lifetimeMs > 0 && { lifetime: `${lifetimeMs}ms` }),
  };
  return {
    name,
    partitions,
    kafka: { brokers, schemaRegistry: registry },
    tables: { readings },
    monitors: { ready: { table: 'readings', watch: columns, deleteOnGet } },
  };
}

/** `lakeweir run` with a worker for each core, as the peer has a thread, and nothing else tuned. */
export async function lakeweirProgram(
  job: Job,
  workers = process.env.LAKEWEIR_BENCH_WORKERS ?? String(availableParallelism()),
): Promise<Program> {
  const topology = join(job.folder, 'lakeweir.yaml');
  await writeFile(topology, stringify(topologyOf(job)));
  const args = lakeweirArgs('--topology', topology, '--data', join(job.folder, 'data'), 'run');
  args.push('--workers', workers);
  return { name: 'Lakeweir', command: process.execPath, args };
}
