/** What the suites that run a monitor beside Kafka Streams share. */
import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry';
import { onServers } from '../harness/servers.js';
import { type Round, takeTurns } from '../harness/sides.js';
import type { CaseResult, Side, SuiteOptions } from '../harness/suite.js';
import type { Usage } from '../harness/usage.js';
import { Driver } from './driver.js';
import type { Job } from './job.js';
import { schemasOf } from './workload.js';

export type Services = Pick<Job, 'brokers' | 'registry'>;

/** Its rounds together are about one round of the usual size. */
const WARM_UP_SCALE = 0.4;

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
        await runCase(waitingWarmUp, services, {
          ...options,
          scale: Math.min(options.scale, WARM_UP_SCALE),
        });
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

/** Gets a side ready off the clock. What it puts in `running` is ended before the tuples are checked. */
type Prepare = (
  side: Side,
  job: Job,
  driver: Driver,
  running: AsyncDisposableStack,
) => Promise<Round>;

/** Gives each side topics of its own and its median round, and throws when their outputs differ. */
export async function compareSides(
  title: string,
  plan: Services & Pick<Job, 'workload' | 'warmUp' | 'timed'> & { rounds: number },
  { sides, scratch }: SuiteOptions,
  prepare: Prepare,
): Promise<{ usage: Sides<Usage | undefined>; details: Record<string, unknown> }> {
  const { write, tuple } = schemasOf(plan.workload);
  const writeSchemaId = await register(plan.registry, write);
  const tupleSchemaId = await register(plan.registry, tuple);
  await using drivers = new AsyncDisposableStack();
  await using running = new AsyncDisposableStack();
  const checks: (() => Promise<string>)[] = [];
  const rounds = {} as Record<Side, Round>;
  const roundSeconds: Sides<number[]> = {};
  for (const side of sides) {
    console.error(`${title}: starting ${side}`);
    const name = `bench_${randomBytes(4).toString('hex')}`;
    const topics = { input: `${name}.writes.readings`, output: `${name}.tuples.ready` };
    const folder = join(scratch, name);
    const job = { ...plan, ...topics, writeSchemaId, tupleSchemaId, name, folder };
    await mkdir(folder);
    const driver = drivers.use(await Driver.start(job));
    const timeRound = await prepare(side, job, driver, running);
    rounds[side] = async (round) => {
      const usage = await timeRound(round);
      roundSeconds[side] = [...(roundSeconds[side] ?? []), Number(usage.seconds.toFixed(3))];
      return usage;
    };
    checks.push(() => driver.take('check'));
  }
  const usage = await takeTurns(sides, plan.rounds, rounds);
  await running.disposeAsync();
  const outputs = new Set(await Promise.all(checks.map((check) => check())));
  if (outputs.size > 1) throw new Error(`The sides' outputs differ: ${[...outputs].join(', ')}`);
  return { usage, details: { roundSeconds, output: [...outputs][0] } };
}
