import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry';
import { startKafka } from '../../test/services/kafka.js';
import { startRegistry } from '../../test/services/registry.js';
import { runTool } from '../../test/services/tool.js';
import { Background } from '../harness/background.js';
import type { CaseResult, Side, Suite, SuiteOptions } from '../harness/suite.js';
import { measureSpan, type Usage } from '../harness/usage.js';
import { Driver } from './driver.js';
import { COLUMNS, type Job, type Load, TUPLE_SCHEMA, WRITE_SCHEMA } from './job.js';
import { lakeweirProgram } from './lakeweir-side.js';
import { PEER_NAME, peerProgram } from './peer-side.js';

const WRITES = 10_000_000;
const WARM_UP_WRITES = 4_000_000;
const PENDING_KEYS: Record<string, number> = { 'pending-10k': 10_000, 'pending-1m': 1_000_000 };
const PROGRAMS = { lakeweir: lakeweirProgram, peer: peerProgram };

type Services = Pick<Job, 'brokers' | 'registry' | 'writeSchemaId' | 'tupleSchemaId'>;

export const suite: Suite = {
  cases: Object.keys(PENDING_KEYS),

  async *run(options) {
    const kafka = await startKafka({ jvmOptions: ['-Xms1g', '-Xmx1g', '-XX:+UseParallelGC'] });
    try {
      const registry = await startRegistry();
      try {
        const services = {
          brokers: kafka.brokers,
          registry: registry.url,
          writeSchemaId: await register(registry.url, WRITE_SCHEMA),
          tupleSchemaId: await register(registry.url, TUPLE_SCHEMA),
        };
        for (const name of options.cases) yield await runCase(name, services, options);
      } finally {
        await registry.stop();
      }
    } finally {
      await kafka.stop();
    }
  },
};

async function register(host: string, schema: { name: string }): Promise<number> {
  const { id } = await new SchemaRegistry({ host }).register(
    { type: SchemaType.AVRO, schema: JSON.stringify(schema) },
    { subject: `bench.${schema.name}` },
  );
  return id;
}

function loadOf(writes: number, pending: number): Load {
  const keys = Math.ceil(writes / COLUMNS.length);
  // A smaller input keeps the shape of the full one, where two keys in five wait at most.
  return { keys, pending: Math.min(pending, Math.ceil((keys * 2) / 5)) };
}

async function runCase(
  caseName: string,
  services: Services,
  { scale, sides, scratch }: SuiteOptions,
): Promise<CaseResult> {
  const timed = loadOf(WRITES * scale, PENDING_KEYS[caseName]!);
  const warmUp = loadOf(Math.min(WARM_UP_WRITES, 2 * WRITES * scale), timed.pending);
  const usage: Partial<Record<Side, Usage>> = {};
  const outputs: Partial<Record<Side, string>> = {};
  for (const side of sides) {
    console.error(`correlate ${caseName}: running ${side}`);
    const name = `bench_${randomBytes(4).toString('hex')}`;
    const topics = { input: `${name}.writes.readings`, output: `${name}.tuples.ready` };
    const job = { ...services, ...topics, name, warmUp, timed, folder: join(scratch, name) };
    await mkdir(job.folder);
    [usage[side], outputs[side]] = await runSide(side, job);
  }
  if (new Set(Object.values(outputs)).size > 1) {
    throw new Error(`The sides' outputs differ: ${JSON.stringify(outputs)}`);
  }
  return {
    case: caseName,
    count: timed.keys * COLUMNS.length,
    unit: 'writes',
    target: 2,
    inNoMoreMemory: true,
    peerName: PEER_NAME,
    ...usage,
    details: { pendingKeys: timed.pending, outputs },
  };
}

/**
 * Both sides start, join their group and work through the warm-up off the clock. The timed input
 * already lies behind it in an open transaction, and the clock runs from that one's commit.
 */
async function runSide(side: Side, job: Job): Promise<[usage: Usage, output: string]> {
  const program = await PROGRAMS[side](job);
  const driver = await Driver.start(job);
  try {
    await driver.take('load');
    const worker = new Background(program);
    let usage: Usage;
    try {
      await worker.during(driver.take('warm'));
      // Otherwise the kernel would be writing the input to disk on the clock.
      await runTool('sync', []);
      usage = await measureSpan(worker.child.pid!, () => worker.during(driver.take('release')));
    } finally {
      await worker.end();
    }
    return [usage, await driver.take('check')];
  } finally {
    await driver.close();
  }
}
