import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { topicVerdicts } from '../../src/log/kafka/topic-verdicts.js';
import { STOCK } from '../land/lake-project.js';
import { kafka, postgres } from '../services/available.js';
import { LOOPBACK } from '../services/ports.js';
import { freshDatabase } from '../services/postgres.js';
import { KAFKA_JSON, Project, parseLines } from '../support/project.js';
import { Administrator } from './administrator.js';
import { PAIRS } from './pairs.js';

/** The exit code, and each finding that is not ok as one line. */
async function complaints(project: Project, ...args: string[]): Promise<[number | null, string[]]> {
  const { code, stdout } = await project.run(['doctor', '--json', ...args]);
  const findings = parseLines(stdout).filter(({ status }) => status !== 'ok');
  return [
    code,
    findings.map((finding) => Object.values(finding).join(' ').replaceAll(`${project.name}.`, '')),
  ];
}

test('finds nothing wrong with a new project', async () => {
  expect(await complaints(new Project(PAIRS))).toEqual([0, []]);
});

test('names a data folder that cannot be used', async () => {
  const project = new Project(PAIRS);
  const [code, found] = await complaints(project, '--data', project.file('a-file', ''));
  expect(found).toContainEqual(expect.stringMatching(/^problem data folder .*a-file/));
  expect(code).toBe(1);
});

test('names a broker and a registry that hang up', async () => {
  const server = createServer((socket) => socket.resetAndDestroy()).listen(0, LOOPBACK);
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const address = `${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  const project = new Project({
    ...PAIRS,
    kafka: { brokers: [address], schemaRegistry: `http://${address}` },
  });
  expect(await complaints(project)).toEqual([
    1,
    [
      expect.stringMatching(/^problem kafka .*Can't reach Kafka/),
      expect.stringMatching(/^problem registry .*Can't use the schema registry/),
    ],
  ]);
});

test.skipIf(!postgres)(
  'names a database that is missing, or where no table may be made',
  async () => {
    const { url, drop } = await freshDatabase(postgres!);
    onTestFinished(drop);
    const withDatabase = (database: string): Promise<unknown> =>
      complaints(
        new Project({
          entities: { stock: STOCK },
          localTables: { here: { source: 'stock', database } },
        }),
      );
    expect(await withDatabase(url)).toEqual([0, []]);
    expect(await withDatabase(`${url}_absent`)).toEqual([
      1,
      [expect.stringMatching(/^problem local table here .*does not exist/)],
    ]);
    expect(await withDatabase(`${url}?options=-c%20default_transaction_read_only%3Don`)).toEqual([
      1,
      [expect.stringMatching(/^problem local table here .*read-only/)],
    ]);
  },
);

describe.skipIf(!kafka)('on Kafka', () => {
  test('creates nothing, and passes what Lakeweir creates', async () => {
    const project = new Project({ ...PAIRS, ...KAFKA_JSON.settings });
    const ownTopics = async (): Promise<string[]> =>
      (await new Administrator(kafka![0]!).use((admin) => admin.listTopics()))
        .filter((name) => name.startsWith(project.name))
        .sort();
    expect(await complaints(project)).toEqual([0, []]);
    expect(await ownTopics()).toEqual([]);
    await project.ok(['run', '--drain']);
    expect(await complaints(project)).toEqual([0, []]);
    expect((await project.json('topics')).map(({ topic }) => topic)).toEqual(
      expect.arrayContaining(await ownTopics()),
    );
  });

  test("names an administrator's mistakes", async () => {
    const project = new Project({ ...PAIRS, kafka: { brokers: kafka, replicationFactor: 1 } });
    const mistakes: Record<string, (row: Record<string, unknown>) => object> = {
      'writes.parts': ({ configs }) => ({
        configs: String(configs).replace('LogAppendTime', 'CreateTime'),
      }),
      'tuples.pairs': () => ({ configs: 'cleanup.policy=compact max.message.bytes=9000000' }),
      'expired.pairs': ({ configs }) => ({
        configs: String(configs).replace(/retention.ms=\d+/, 'retention.ms=5'),
      }),
      'state.table.parts': () => ({ partitions: 5 }),
    };
    const topics = await project.json('topics');
    await new Administrator(kafka![0]!).createTopics(
      topics.map((row) => ({
        ...row,
        ...mistakes[String(row.topic).slice(project.name.length + 1)]?.(row),
      })),
    );
    expect(await complaints(project)).toEqual([
      1,
      [
        expect.stringMatching(/^problem topic writes.parts .* Set it to LogAppendTime/),
        expect.stringMatching(/^problem topic tuples.pairs cleanup.policy is compact/),
        expect.stringMatching(/^warning topic expired.pairs retention.ms is 5,/),
        expect.stringMatching(
          /^problem topic state.table.parts It has 5 partitions, and must have 2/,
        ),
      ],
    ]);
  });

  test('names a replication factor that the cluster cannot give', async () => {
    const project = new Project({ ...PAIRS, kafka: { brokers: kafka, replicationFactor: 50 } });
    const message = 'too few brokers for 50 replicas';
    expect((await project.run(['run'])).stderr).toContain(message);
    expect((await project.run(['doctor'])).stdout).toContain(message);
  });
});

test.each<[string, object, object, string]>([
  ['three in sync', {}, {}, 'ok 1 partition, 3 replicas.'],
  ['one replica', { replicas: 1, inSync: 1 }, {}, 'warning It has 1 replica. Reassign it to 3.'],
  ['one out of sync', { inSync: 2 }, {}, 'warning A replica is out of sync'],
  ['two out of sync', { inSync: 1 }, {}, 'problem Too few replicas'],
  ['no leader', { hasLeader: false }, {}, 'problem Too few replicas'],
  [
    'commits on one replica',
    {},
    { 'min.insync.replicas': '1' },
    'warning min.insync.replicas is 1',
  ],
  ['unclean elections', {}, { 'unclean.leader.election.enable': 'true' }, 'problem unclean'],
])('on three brokers, a topic with %s', (_, partition, configs, verdict) => {
  const found = {
    brokers: 3,
    partitions: [{ hasLeader: true, replicas: 3, inSync: 3, ...partition }],
    configs: { 'min.insync.replicas': '2', ...configs },
  };
  const verdicts = topicVerdicts(
    { name: 't', partitions: 1, configs: {}, operations: [] },
    found,
    {},
  );
  expect(verdicts.map((each) => each.join(' '))).toEqual([expect.stringContaining(verdict)]);
});
