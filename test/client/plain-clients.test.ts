import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kafka, python, registry } from '../services/available.js';
import { CLI, parseLines, scratchFolder, uniqueName } from '../support/project.js';
import { type Program, ROOT, startProgram } from './library-project.js';

const interpreter = kafka && registry && (await python('confluent-kafka[avro]'));
const example = (name: string): string => join(ROOT, 'examples/plain-clients', name);

test.skipIf(!interpreter)(
  'the kafkajs and Python examples complete tuples and read them',
  async () => {
    const folder = scratchFolder();
    const env = {
      TOPOLOGY_NAME: uniqueName(),
      KAFKA_BROKERS: kafka!.join(),
      SCHEMA_REGISTRY_URL: registry,
      LAKEWEIR_TOPOLOGY: example('lakeweir.yaml'),
    };
    const start = (file: string, ...args: string[]): Program =>
      startProgram(
        file.endsWith('.py') ? interpreter! : process.execPath,
        [file, ...args],
        folder,
        env,
      );
    const succeeds = async ({ outcome }: Program): Promise<void> => {
      const { code, stderr } = await outcome;
      expect(code, stderr).toBe(0);
    };

    await succeeds(start(CLI, 'types'));
    await succeeds(start(CLI, 'run', '--drain'));
    await succeeds(start(example('kafkajs-producer.js')));
    await succeeds(start(example('python-producer.py')));
    await succeeds(start(CLI, 'run', '--drain'));

    for (const consumer of ['kafkajs-consumer.js', 'python-consumer.py'].map((name) =>
      start(example(name)),
    )) {
      const tuples = (): unknown[] =>
        parseLines(consumer.printed.stdout).sort((one, other) =>
          String(one.device).localeCompare(String(other.device)),
        );
      await expect.poll(tuples, { timeout: 30_000 }).toEqual([
        { device: 'p1', temperature: 71.5, pressure: 2.4, _id: expect.any(String) },
        { device: 'p2', temperature: 64, pressure: 3.1, _id: expect.any(String) },
      ]);
      consumer.process.kill('SIGINT');
      await succeeds(consumer);
    }
  },
);
