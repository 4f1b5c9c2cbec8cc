import { fileURLToPath } from 'node:url';
import { avroSchemaOf } from '../../src/events/row-shape.js';
import { writeShape } from '../../src/events/table-shapes.js';
import { flagsFrom } from '../harness/lakeweir.js';
import { Project } from '../harness/project.js';
import { onServers, type Servers } from '../harness/servers.js';
import { medianOfRounds, type SideRun } from '../harness/sides.js';
import type { CaseResult, Side, Suite, SuiteOptions } from '../harness/suite.js';
import { measureCommand } from '../harness/usage.js';
import { digestOfWrites, PRESS } from './stored-writes.js';

interface Case {
  /** What the sides' programs are told to do. */
  readonly job: string;
  readonly count: number;
  readonly target: number;
  readonly rounds?: number;
}

const CASES: Record<string, Case> = {
  /** Each write is durable before the next is made, which shows latency. */
  'write-and-wait': { job: 'write-and-wait', count: 10_000, target: 1 },
  'write-small': { job: 'write-all', count: 1000, target: 1, rounds: 3 },
  /** `writeAll` over a generator. */
  'write-all': { job: 'write-all', count: 2_000_000, target: 5 },
  /** `write` and `room` for each, so every write has its own promise. */
  'write-each': { job: 'write-each', count: 2_000_000, target: 5 },
  /** `for await` over tuples, against `eachBatch` with `registry.decode`. */
  consume: { job: 'consume', count: 2_000_000, target: 1 },
  'consume-small': { job: 'consume', count: 1000, target: 1 },
};

/** Each side is a process of its own, timed from its start to its exit, on a topic of its own. */
export const suite: Suite = {
  cases: Object.keys(CASES),
  run: (options) =>
    onServers(options.cases, async (name, servers) => runCase(name, await servers(), options)),
};

async function runCase(name: string, kafka: Servers, options: SuiteOptions): Promise<CaseResult> {
  const { job, target, rounds = 1, ...full } = CASES[name]!;
  const count = Math.ceil(full.count * options.scale);
  const usage = await medianOfRounds(options.sides, rounds, async (side) =>
    runSide(side, job, count, kafka, await Project.create(options.scratch, { ...PRESS, kafka })),
  );
  return { case: name, count, unit: 'records', target, peerName: 'kafkajs + registry', ...usage };
}

async function runSide(
  side: Side,
  job: string,
  count: number,
  { brokers, schemaRegistry }: Servers,
  project: Project,
): Promise<SideRun> {
  const schemaId = await project.open(async (workspace) => {
    const topics = await workspace.topics();
    const { name } = await topics.ensure('writes.press');
    const schema = avroSchemaOf(writeShape(workspace.topology.tables.get('press')!));
    return topics.registry!.register!(`${name}-value`, schema);
  });
  const run = (program: Side, task: string): ReturnType<typeof measureCommand> => {
    const file = fileURLToPath(new URL(`${program}-side.js`, import.meta.url));
    const settings = [task, count, project.name, brokers, schemaRegistry, schemaId].map(String);
    const args = [...flagsFrom('LAKEWEIR_BENCH_NODE_FLAGS'), file, ...settings];
    return measureCommand(process.execPath, args, { cwd: project.folder });
  };
  if (job === 'consume') {
    await run('lakeweir', 'write-all');
    await project.command('run', '--drain');
  }
  const { stdout, ...usage } = await run(side, job);
  return { ...usage, output: job === 'consume' ? stdout : await digestOfWrites(project, count) };
}
