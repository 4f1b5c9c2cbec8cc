import { createHash, randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { Workspace } from '../../src/app/workspace.js';
import { createLogger } from '../../src/diagnostics/logger.js';
import { AVRO_FRAME_BYTES } from '../../src/events/row-decoder.js';
import { avroSchemaOf } from '../../src/events/row-shape.js';
import { writeShape } from '../../src/events/table-shapes.js';
import type { Topics } from '../../src/events/topics.js';
import { readRange, wholeTopic } from '../../src/log/read-topic.js';
import { loadTopology } from '../../src/topology/load-topology.js';
import { startKafka } from '../../test/services/kafka.js';
import { startRegistry } from '../../test/services/registry.js';
import { runTool } from '../../test/services/tool.js';
import { flagsFrom, lakeweirArgs } from '../harness/lakeweir.js';
import type { CaseResult, Side, Suite, SuiteOptions } from '../harness/suite.js';
import { measureCommand, type Usage } from '../harness/usage.js';

const CASES: Record<string, { count: number; target: number }> = {
  /** `writeAll` over a generator. */
  'write-all': { count: 2_000_000, target: 5 },
  /** `write` and `room` for each, so every write has its own promise. */
  'write-each': { count: 2_000_000, target: 5 },
  /** Each write is durable before the next is made, which shows latency. */
  'write-and-wait': { count: 10_000, target: 1 },
  /** `for await` over tuples, against `eachBatch` with `registry.decode`. */
  consume: { count: 2_000_000, target: 1 },
};

const COLUMNS = {
  device: 'string',
  at: 'timestamp',
  temperature: 'double',
  pressure: 'double',
  strokes: 'long',
  operator: 'string',
};

interface Servers {
  readonly brokers: string[];
  readonly schemaRegistry: string;
}

const programOf = (side: Side): string =>
  fileURLToPath(new URL(`${side}-side.js`, import.meta.url));

/** Each side is a process of its own, timed from its start to its exit, on a topic of its own. */
export const suite: Suite = {
  cases: Object.keys(CASES),

  async *run(options) {
    const kafka = await startKafka();
    try {
      const registry = await startRegistry();
      try {
        const servers = { brokers: kafka.brokers, schemaRegistry: registry.url };
        for (const name of options.cases) yield await runCase(name, servers, options);
      } finally {
        await registry.stop();
      }
    } finally {
      await kafka.stop();
    }
  },
};

async function runCase(job: string, servers: Servers, options: SuiteOptions): Promise<CaseResult> {
  const { count: fullCount, target } = CASES[job]!;
  const count = Math.ceil(fullCount * options.scale);
  const usage: Partial<Record<Side, Usage>> = {};
  const outputs = new Set<string>();
  for (const side of options.sides) {
    const { output, ...used } = await runSide(side, job, count, servers, options.scratch);
    usage[side] = used;
    outputs.add(output);
  }
  if (outputs.size > 1) throw new Error(`The sides of ${job} differ: ${[...outputs].join(', ')}`);
  return { case: job, count, unit: 'records', target, peerName: 'kafkajs + registry', ...usage };
}

async function runSide(
  side: Side,
  job: string,
  count: number,
  servers: Servers,
  scratch: string,
): Promise<Usage & { output: string }> {
  const name = `bench${randomBytes(6).toString('hex')}`;
  const cwd = join(scratch, name);
  await mkdir(cwd);
  const file = join(cwd, 'lakeweir.yaml');
  const tables = { press: { key: ['device'], columns: COLUMNS } };
  const monitors = { every: { table: 'press', watch: [] } };
  await writeFile(file, stringify({ name, kafka: servers, tables, monitors }));
  const topology = loadTopology(file);
  const workspace = new Workspace({ topology, dataFolder: cwd, logger: createLogger('warn') });
  try {
    const topics = await workspace.topics();
    const topic = await topics.ensure('writes.press');
    const schema = avroSchemaOf(writeShape(topology.tables.get('press')!));
    const schemaId = await topics.registry!.register!(`${topic.name}-value`, schema);
    if (job === 'consume') {
      await runTool(process.execPath, [programOf('lakeweir'), 'write-all', `${count}`], { cwd });
      await runTool(process.execPath, lakeweirArgs('run', '--drain'), { cwd });
    }
    const settings = [job, count, name, servers.brokers, servers.schemaRegistry, schemaId];
    const args = [
      ...flagsFrom('LAKEWEIR_BENCH_NODE_FLAGS'),
      programOf(side),
      ...settings.map(String),
    ];
    const { stdout, ...usage } = await measureCommand(process.execPath, args, { cwd });
    return { ...usage, output: job === 'consume' ? stdout : await digestOfWrites(topics, count) };
  } finally {
    await workspace.close();
  }
}

/** Both sides must store the same keys and values, on the same partitions, in the same order. */
async function digestOfWrites(topics: Topics, expected: number): Promise<string> {
  const topic = await topics.ensure('writes.press');
  const digest = createHash('sha256');
  let count = 0;
  for (const range of await wholeTopic(topics.log, topic)) {
    for await (const record of readRange(topics.log, topic, range)) {
      const parts: Buffer[] = [];
      for (; record.next(); count++) {
        parts.push(record.key()!, record.value()!.subarray(AVRO_FRAME_BYTES));
      }
      digest.update(Buffer.concat(parts));
    }
  }
  if (count !== expected) throw new Error(`${count} writes were stored, not ${expected}.`);
  return digest.digest('hex');
}
