/** What the suites that run a monitor beside Kafka Streams share. */
import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry';
import { onServers } from '../harness/servers.js';
import type { CaseResult, Side, SuiteOptions } from '../harness/suite.js';
import type { Usage } from '../harness/usage.js';
import type { Job } from './job.js';
import { schemasOf } from './workload.js';

export type Services = Pick<Job, 'brokers' | 'registry'>;

type Sides<Value> = Partial<Record<Side, Value>>;

/**
 * Runs the chosen cases on one broker and one registry. A new broker compiles its code as it goes,
 * which the first side would pay for, so `warmUpCase` runs before them and does not count.
 */
export function onServices(
  options: SuiteOptions,
  runCase: (name: string, services: Services, options: SuiteOptions) => Promise<CaseResult>,
  warmUpCase?: string,
): AsyncGenerator<CaseResult> {
  let waitingWarmUp = warmUpCase;
  return onServers(
    options.cases,
    async (name, servers) => {
      const { brokers, schemaRegistry } = await servers();
      const services = { brokers, registry: schemaRegistry };
      if (waitingWarmUp)
        await runCase(waitingWarmUp, services, { ...options, scale: Math.min(options.scale, 1) });
      waitingWarmUp = undefined;
      return runCase(name, services, options);
    },
    { jvmOptions: ['-Xms1g', '-Xmx1g', '-XX:+UseParallelGC'] },
  );
}

async function register(host: string, schema: object): Promise<number> {
  const { id } = await new SchemaRegistry({ host }).register(
    { type: SchemaType.AVRO, schema: JSON.stringify(schema) },
    { subject: `bench.${randomBytes(4).toString('hex')}` },
  );
  return id;
}

/** Gives each side topics of its own, and throws when their outputs differ. */
export async function compareSides(
  title: string,
  plan: Services & Pick<Job, 'workload' | 'warmUp' | 'timed'>,
  { sides, scratch }: SuiteOptions,
  runSide: (side: Side, job: Job) => Promise<[usage: Usage, output: string]>,
): Promise<{ usage: Sides<Usage>; outputs: Sides<string> }> {
  const { write, tuple } = schemasOf(plan.workload);
  const writeSchemaId = await register(plan.registry, write);
  const tupleSchemaId = await register(plan.registry, tuple);
  const usage: Sides<Usage> = {};
  const outputs: Sides<string> = {};
  for (const side of sides) {
    console.error(`${title}: running ${side}`);
    const name = `bench_${randomBytes(4).toString('hex')}`;
    const topics = { input: `${name}.writes.readings`, output: `${name}.tuples.ready` };
    const job = {
      ...plan,
      ...topics,
      writeSchemaId,
      tupleSchemaId,
      name,
      folder: join(scratch, name),
    };
    await mkdir(job.folder);
    [usage[side], outputs[side]] = await runSide(side, job);
  }
  if (new Set(Object.values(outputs)).size > 1) {
    throw new Error(`The sides' outputs differ: ${JSON.stringify(outputs)}`);
  }
  return { usage, outputs };
}
