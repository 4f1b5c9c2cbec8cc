/** The other ways into a monitor, each beside a drain of the same readings as plain writes. */

import { Outbox, spanOf } from '../../src/log/outbox.js';
import { partitionOf } from '../../src/log/partitioner.js';
import { Project } from '../harness/project.js';
import { countTuples } from '../harness/readings.js';
import { medianOfRounds } from '../harness/sides.js';
import type { Case } from './case.js';

const READINGS = 2_000_000;
const ROUNDS = 3;
const BLOCK_KEYS = 10_000;
const SENSORS = ['temperature', 'pressure'];
const COLUMNS = { device: 'string', at: 'timestamp', temperature: 'double', pressure: 'double' };

interface Reading {
  readonly device: string;
  readonly atMs: number;
  readonly sensor: string;
  readonly value: number;
}

interface Feed {
  readonly target: number;
  readonly table?: object;
  readonly entities?: object;
  /** Leaves the readings where a worker finds them. */
  fill(project: Project, blocks: Iterable<Reading[]>): Promise<unknown>;
}

/** Each block has one sensor of every device, for one second. */
function* blocksOf(keys: number): Generator<Reading[]> {
  for (let first = 0; first < keys; first += BLOCK_KEYS) {
    const atMs = Date.UTC(2026, 0) + (first / BLOCK_KEYS) * 1000;
    for (const [index, sensor] of SENSORS.entries()) {
      yield Array.from({ length: Math.min(BLOCK_KEYS, keys - first) }, (_, device) => {
        const value = (((first + device) * 7919 + index * 31) % 100_000) / 100;
        return { device: `press-${device}`, atMs, sensor, value };
      });
    }
  }
}

function linesFile(project: Project, blocks: Iterable<Reading[]>): Promise<string> {
  const line = ({ device, atMs, sensor, value }: Reading): string =>
    `${JSON.stringify({ device, at: new Date(atMs), [sensor]: value })}\n`;
  return project.file(
    'readings.jsonl',
    Iterator.from(blocks).map((block) => block.map(line).join('')),
  );
}

const write: Feed['fill'] = async (project, blocks) =>
  project.command('write', 'readings', await linesFile(project, blocks));

const publish: Feed['fill'] = (project, blocks) =>
  project.open(async (workspace) => {
    const topics = await workspace.topics();
    for (const block of blocks) {
      const topic = await topics.ensureForeign(`sensors.${block[0]!.sensor}`);
      const outbox = new Outbox();
      for (const { device, atMs, value } of block) {
        const key = Buffer.from(device);
        const json = JSON.stringify({ site: 'north', ts: atMs, reading: { value, quality: 1 } });
        const partition = partitionOf(key, 0, key.length, topic.partitions);
        outbox.lane(topic, partition).add(spanOf(key), spanOf(Buffer.from(json)));
      }
      await topics.log.publish(outbox.take());
    }
  });

const SAME_NAMES = Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, name]));

/** A feed also reads, maps and writes each record, so a third of the plain rate is its goal. */
const FEEDS: Record<string, Feed> = {
  'topic-source': {
    target: 1 / 3,
    table: {
      sources: SENSORS.map((sensor) => ({
        topic: `sensors.${sensor}`,
        map: { device: '$key', at: { field: 'ts', unit: 'ms' }, [sensor]: 'reading.value' },
      })),
    },
    fill: publish,
  },
  'entity-source': {
    target: 1 / 3,
    table: { sources: [{ entity: 'staged', map: SAME_NAMES }] },
    entities: { staged: { columns: COLUMNS } },
    fill: async (project, blocks) =>
      project.command('ingest', 'staged', await linesFile(project, blocks)),
  },
  'rounded-key': {
    target: 2 / 3,
    table: { columns: { ...COLUMNS, at: { type: 'timestamp', round: '1s' } } },
    fill: write,
  },
  dedupe: { target: 2 / 3, table: { dedupeBy: Object.keys(COLUMNS) }, fill: write },
};

const besidePlainWrites =
  (feed: Feed): Case =>
  async ({ sides, scratch, scale }) => {
    const keys = Math.ceil((READINGS * scale) / SENSORS.length);
    const usage = await medianOfRounds(sides, ROUNDS, async (side) => {
      const { table, entities, fill }: Omit<Feed, 'target'> =
        side === 'peer' ? { fill: write } : feed;
      const project = await Project.create(scratch, {
        tables: { readings: { key: ['device', 'at'], columns: COLUMNS, ...table } },
        monitors: { ready: { table: 'readings', watch: SENSORS } },
        entities,
      });
      await fill(project, blocksOf(keys));
      const drained = await project.command('run', '--drain');
      const tuples = await countTuples(project);
      if (tuples !== keys) throw new Error(`The ${side} side made ${tuples} tuples, not ${keys}.`);
      return { ...drained, output: `${tuples} tuples` };
    });
    const work = { count: keys * SENSORS.length, unit: 'readings' };
    return { ...work, target: feed.target, peerName: 'plain writes', ...usage };
  };

export const feedCases: Record<string, Case> = Object.fromEntries(
  Object.entries(FEEDS).map(([name, feed]) => [name, besidePlainWrites(feed)]),
);
