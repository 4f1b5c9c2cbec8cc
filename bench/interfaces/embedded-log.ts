import { readRange, wholeTopic } from '../../src/log/read-topic.js';
import { Project } from '../harness/project.js';
import { readingLines, readingsTopology } from '../harness/readings.js';
import { medianOfRounds, totalUsage } from '../harness/sides.js';
import { type Case, inBothSizes } from './case.js';

const SENSORS = ['a', 'b', 'c', 'd'];

const countTuples = (project: Project): Promise<number> =>
  project.open(async (workspace) => {
    const topics = await workspace.topics();
    const topic = await topics.ensure('tuples.ready');
    let count = 0;
    for (const range of await wholeTopic(topics.log, topic)) {
      for await (const record of readRange(topics.log, topic, range)) while (record.next()) count++;
    }
    return count;
  });

/** `write`, then `run --drain`, on a new topology. Kafka has Avro, which is its faster format. */
export const embeddedLogCases: Record<string, Case> = inBothSizes(
  'embedded-log',
  4_000_000,
  async ({ count, rounds }, { sides, scratch, servers }) => {
    const keys = Math.ceil(count / SENSORS.length);
    const details: Record<string, string> = {};
    const usage = await medianOfRounds(sides, rounds, async (side) => {
      const kafka = side === 'peer' ? await servers() : undefined;
      const project = await Project.create(scratch, { ...readingsTopology(SENSORS), kafka });
      const writes = await project.file('writes.jsonl', readingLines(keys, SENSORS));
      const steps = [
        await project.command('write', 'readings', writes),
        await project.command('run', '--drain'),
      ];
      const tuples = await countTuples(project);
      if (tuples !== keys) throw new Error(`The ${side} side made ${tuples} tuples, not ${keys}.`);
      details[`${side}StepSeconds`] = steps.map(({ seconds }) => seconds.toFixed(2)).join(' + ');
      return { ...totalUsage(steps), output: `${tuples} tuples` };
    });
    const work = { count: keys * SENSORS.length, unit: 'writes' };
    return { ...work, target: 1, peerName: 'the same on Kafka', ...usage, details };
  },
);
