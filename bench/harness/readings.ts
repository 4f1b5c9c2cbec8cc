import { readRange, wholeTopic } from '../../src/log/read-topic.js';
import type { Project } from './project.js';

const BLOCK_KEYS = 10_000;

/** A table with a string key and a double for each sensor, and a monitor that watches them all. */
export const readingsTopology = (sensors: readonly string[], settings: object = {}): object => ({
  tables: {
    readings: {
      key: ['id'],
      columns: { id: 'string', ...Object.fromEntries(sensors.map((name) => [name, 'double'])) },
      ...settings,
    },
  },
  monitors: { ready: { table: 'readings', watch: sensors } },
});

/** JSON Lines. A block of keys gets one sensor after another, so all of its keys are pending together. */
export function* readingLines(
  keys: number,
  sensors: readonly string[],
  prefix = 'k',
): Generator<string> {
  for (let first = 0; first < keys; first += BLOCK_KEYS) {
    const block = Array.from({ length: Math.min(BLOCK_KEYS, keys - first) }, (_, at) => first + at);
    for (const [index, sensor] of sensors.entries()) {
      const readingOf = (key: number): number => ((key * 7919 + index * 31) % 100_000) / 100;
      yield block.map((key) => `{"id":"${prefix}${key}","${sensor}":${readingOf(key)}}\n`).join('');
    }
  }
}

export const countTuples = (project: Project): Promise<number> =>
  project.open(async (workspace) => {
    const topics = await workspace.topics();
    const topic = await topics.ensure('tuples.ready');
    let count = 0;
    for (const range of await wholeTopic(topics.log, topic)) {
      for await (const record of readRange(topics.log, topic, range)) while (record.next()) count++;
    }
    return count;
  });
