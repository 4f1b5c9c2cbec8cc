import { describe, expect, test } from 'vitest';
import { RecordCursor } from '../../src/log/record-cursor.js';
import { kafka, kafkaJars, kcat, python, registry } from '../services/available.js';
import { runKafkaJava } from '../services/kafka.js';
import { runTool } from '../services/tool.js';
import { readCommittedWithKcat, runKcat } from '../support/kcat.js';
import { KAFKA_AVRO, KAFKA_JSON, Project, parseLines, toLines } from '../support/project.js';
import { drain, PAIRS, pairsWith, plain, produce, rowsOf } from './scenario.js';

const withFastavro = await python('confluent-kafka', 'fastavro');

describe.skipIf(!kafka || !kcat)("with librdkafka's producer", () => {
  const keys = Array.from({ length: 3000 }, (_, n) => n);
  const keyed = ['-K', '\t'];

  test.each<[string, string[]]>([
    ['its default partitioner', keyed],
    ['no key at all', ['-X', 'sticky.partitioning.linger.ms=0']],
    ['a header without a value', [...keyed, '-H', 'empty', '-H', 'trace=1']],
    ...['gzip', 'snappy', 'lz4', 'zstd'].map((codec): [string, string[]] => [
      codec,
      [...keyed, '-z', codec],
    ]),
  ])('%s gives the same tuples', async (_, options) => {
    const project = new Project({ ...KAFKA_JSON.settings, ...PAIRS });
    const workspace = project.workspace();
    const { name } = await (await workspace.topics()).ensure('writes.t');
    for (const column of ['a', 'b']) {
      const lines = keys.map(
        (n) => `${options.includes('-K') ? `k${n}\t` : ''}{"k":"k${n}","${column}":${n}}\n`,
      );
      await runKcat(['-P', '-t', name, ...options], lines.join(''));
    }
    await drain(workspace);
    const tuples = parseLines(await readCommittedWithKcat(`${project.name}.tuples.m`));
    expect(plain(tuples)).toEqual(plain(keys.map((n) => ({ k: `k${n}`, a: n, b: n }))));
  });
});

test.skipIf(!kafka || !kafkaJars)(
  "Java's producer is read in every compression, and nothing of it needs forwarding",
  async () => {
    const workspace = new Project({ ...KAFKA_JSON.settings, ...PAIRS }).workspace();
    const topics = await workspace.topics();
    const writes = await topics.ensure('writes.t');
    await runKafkaJava('test/monitor/SendWrites.java', [kafka!.join(), writes.name, '5000']);
    await drain(workspace);
    const tuples = await rowsOf(workspace, 'tuples.m');
    expect([
      tuples.length,
      tuples.every(({ k, a, b }) => a === b && String(k).endsWith(`é${a}`)),
    ]).toEqual([20_000, true]);
    expect((await topics.log.bounds(writes)).reduce((sum, { end }) => sum + end, 0)).toBe(40_000);
  },
);

test.skipIf(KAFKA_AVRO.missing || !withFastavro)(
  'Python reads every type from a tuple',
  async () => {
    const columns = {
      k: 'long',
      d: 'decimal(20,2)',
      day: 'date',
      at: 'timestamp',
      ok: 'boolean',
      x: 'double',
      none: 'string',
    };
    const project = new Project({
      ...KAFKA_AVRO.settings,
      partitions: 1,
      tables: { t: { key: ['k'], columns } },
      monitors: { m: { table: 't', watch: ['d'] } },
    });
    const write = {
      k: '-9007199254740993',
      d: '-123456789012345678.90',
      day: '1969-12-31',
      at: '2026-03-04T10:00:00.000001+02:00',
      ok: true,
      x: 0.1,
    };
    await project.ok(['write', 't'], toLines([write]));
    await drain(project.workspace());
    const script = `
import io, json, sys, urllib.request, confluent_kafka, fastavro
consumer = confluent_kafka.Consumer({"bootstrap.servers": sys.argv[1], "group.id": sys.argv[3]})
consumer.assign([confluent_kafka.TopicPartition(sys.argv[3], 0, 0)])
message = consumer.poll(30)
schema_id = int.from_bytes(message.value()[1:5], "big")
schema = json.loads(json.load(urllib.request.urlopen(f"{sys.argv[2]}/schemas/ids/{schema_id}"))["schema"])
print(message.key().decode(), *fastavro.schemaless_reader(io.BytesIO(message.value()[5:]), schema).values(), sep="|")`;
    expect(
      (
        await runTool(withFastavro!, [
          '-c',
          script,
          kafka!.join(),
          registry!,
          `${project.name}.tuples.m`,
        ])
      ).trim(),
    ).toBe(
      '-9007199254740993|-9007199254740993|-123456789012345678.90|1969-12-31|2026-03-04 08:00:00.000001+00:00|True|0.1|None|m-0-0',
    );
  },
);

test.skipIf(KAFKA_AVRO.missing)(
  "producers' old and new schemas mix, and Avro that is cut short is a dead letter",
  async () => {
    const project = new Project({ ...KAFKA_AVRO.settings, partitions: 1, ...PAIRS });
    await project.ok(['write', 't'], toLines([{ k: 'x', a: 1 }]));
    const wider = pairsWith({ columns: { extra: 'date', ...PAIRS.tables.t.columns } });
    project.setTopology({ ...KAFKA_AVRO.settings, partitions: 1, ...wider });
    await project.ok(['write', 't'], toLines([{ k: 'x', b: 2, extra: '2026-03-04' }]));
    const workspace = project.workspace();
    const topics = await workspace.topics();
    const reader = topics.log.openReader(topics.qualified('writes.t'), 0, 0);
    const first = new RecordCursor(await reader.poll(10_000).finally(() => reader.close()));
    first.next();
    await produce(workspace, 'writes.t', [{ value: first.value()!.subarray(0, -2) }]);
    await drain(workspace);
    expect(plain(await rowsOf(workspace, 'tuples.m'))).toEqual([
      { extra: '2026-03-04', k: 'x', a: 1, b: 2 },
    ]);
    expect(await rowsOf(workspace, 'dead-letters')).toMatchObject([
      { reason: 'column b: the data ends early' },
    ]);
  },
);
