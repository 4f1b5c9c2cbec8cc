import { Project } from '../harness/project.js';
import { countTuples, readingLines, readingsTopology } from '../harness/readings.js';
import { medianOfRounds, totalUsage } from '../harness/sides.js';
import { type Case, type CaseOptions, inBothSizes, type Size } from './case.js';

const WRITES = 4_000_000;
const SENSORS = ['a', 'b', 'c', 'd'];

/** `write`, then `run --drain`, on a new topology. */
const besideKafka =
  (format: 'Avro' | 'JSON') =>
  async ({ count, rounds }: Size, { sides, scratch, servers }: CaseOptions): ReturnType<Case> => {
    const keys = Math.ceil(count / SENSORS.length);
    const details: Record<string, string> = {};
    const usage = await medianOfRounds(sides, rounds, async (side) => {
      const running = side === 'peer' ? await servers() : undefined;
      const kafka = running && (format === 'Avro' ? running : { brokers: running.brokers });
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
    return { ...work, target: 1, peerName: `Kafka with ${format}`, ...usage, details };
  };

/** Avro is Kafka's faster format. JSON is the embedded log's, and Kafka's without a registry. */
export const embeddedLogCases: Record<string, Case> = {
  ...inBothSizes('embedded-log', WRITES, besideKafka('Avro')),
  ...inBothSizes('embedded-log-json', WRITES, besideKafka('JSON')),
};
