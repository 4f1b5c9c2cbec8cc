import avsc from 'avsc';
import { describe, expect, test } from 'vitest';
import type { Workspace } from '../../src/app/workspace.js';
import { systemClock } from '../../src/time/clock.js';
import { EMBEDDED, KAFKA_AVRO, KAFKA_JSON, Project, uniqueName } from '../support/project.js';
import { drain, pairsWith, plain, produce, type RawRecord, rowsOf } from './scenario.js';

const topicWith = async (
  workspace: Workspace,
  name: string,
  partitions: number,
): Promise<unknown> =>
  (await workspace.topics()).log.ensureTopic({ name, partitions, retentionMs: 1e9, input: false });

describe.each([EMBEDDED, KAFKA_JSON])('on $log', ({ settings, missing }) => {
  const it = test.skipIf(missing);

  it('joins topics of any partition count on a rounded time, and reads each record once', async () => {
    const [heat, force] = [uniqueName(), uniqueName()];
    const workspace = new Project({
      ...settings,
      partitions: 2,
      tables: {
        press: {
          key: ['device', 'at'],
          columns: {
            device: 'string',
            at: { type: 'timestamp', round: '1s' },
            temperature: 'double',
            pressure: 'double',
          },
          sources: [
            { topic: heat, map: { device: '$key', at: 'ts', temperature: 'reading.celsius' } },
            {
              topic: force,
              map: { device: 'tags.0', at: { field: 'epoch', unit: 'ms' }, pressure: 'bar' },
            },
          ],
        },
      },
      monitors: { m: { table: 'press', watch: ['temperature', 'pressure'] } },
    }).workspace();
    await topicWith(workspace, heat, 3);
    await topicWith(workspace, force, 1);
    await produce(workspace, heat, [
      {
        partition: 2,
        key: 'p1',
        value: { ts: '2026-03-04T07:59:59.700Z', reading: { celsius: 71.5, raw: [1] }, other: {} },
      },
      { partition: 1, key: 'p2', value: { ts: 1772611200 } },
    ]);
    await drain(workspace);
    await produce(workspace, force, [
      { value: { tags: ['p1', 'hall 2'], epoch: 1772611200499, bar: '2.4' } },
    ]);
    await drain(workspace);

    expect(plain(await rowsOf(workspace, 'tuples.m'))).toEqual([
      { device: 'p1', at: '2026-03-04T08:00:00.000Z', temperature: 71.5, pressure: 2.4 },
    ]);
    expect((await rowsOf(workspace, 'writes.press')).length).toBe(2);
    expect(await rowsOf(workspace, 'dead-letters')).toMatchObject([
      { topic: heat, partition: 1, offset: 0, reason: expect.stringContaining('give its unit') },
    ]);
  });

  it('catching up expires nothing whose partner is still unread', async () => {
    const [as, bs] = [uniqueName(), uniqueName()];
    const sources = [
      { topic: as, map: { k: '$key', a: '$value' } },
      { topic: bs, map: { k: '$key', b: 'b' } },
    ];
    const workspace = new Project({
      ...settings,
      partitions: 1,
      ...pairsWith({ sources, lifetime: '50ms', maxQueue: 3000 }),
    }).workspace();
    await topicWith(workspace, as, 1);
    await topicWith(workspace, bs, 1);
    // One topic's records are far larger, so reading both at one speed would overflow the queue.
    for (let round = 0; round < 10; round++) {
      const numbers = Array.from({ length: 2000 }, (_, index) => round * 2000 + index);
      await produce(
        workspace,
        as,
        numbers.map((a) => ({ key: 'x', value: `${a}\n` })),
      );
      await produce(
        workspace,
        bs,
        numbers.map((b) => ({ key: 'x', value: { b, padding: 'p'.repeat(500) } })),
      );
      await systemClock.sleep(2);
    }
    await drain(workspace);

    expect(await rowsOf(workspace, 'expired.m')).toEqual([]);
    const tuples = await rowsOf(workspace, 'tuples.m');
    expect([tuples.length, tuples.every(({ a, b }) => a === b)]).toEqual([20_000, true]);
  });
});

test.each<[string, string, object | string, RawRecord, unknown]>([
  ['a bare number', 'double', '$value', { value: '21.5' }, 21.5],
  [
    'a number as a string',
    'string',
    'id',
    { value: '{"id":9007199254740993}' },
    '9007199254740993',
  ],
  ['nested JSON as text', 'string', 'v', { value: '{"v":{"a":[1]}}' }, '{"a":[1]}'],
  ['a field of a JSON key', 'int', '$key.part.n', { key: '{"part":{"n":7}}', value: '{}' }, 7],
  [
    'fractional seconds',
    'timestamp',
    { field: 'v', unit: 's' },
    { value: '{"v":1.000001}' },
    '1970-01-01T00:00:01.000001Z',
  ],
  [
    "Java's DoubleSerializer",
    'double',
    { field: '$value', binary: true },
    { value: Buffer.from('3ff8000000000000', 'hex') },
    1.5,
  ],
  [
    "Java's LongSerializer",
    'long',
    { field: '$key', binary: true },
    { key: Buffer.from('0000000000000102', 'hex'), value: '' },
    258,
  ],
])('a source takes %s', async (_, type, from, record, value) => {
  const tables = { t: { columns: { v: type }, sources: [{ topic: 'in', map: { v: from } }] } };
  const workspace = new Project({
    tables,
    monitors: { m: { table: 't', watch: ['v'] } },
  }).workspace();
  await produce(workspace, 'in', [record]);
  await drain(workspace);
  expect(
    plain([...(await rowsOf(workspace, 'tuples.m')), ...(await rowsOf(workspace, 'dead-letters'))]),
  ).toEqual([{ v: value }]);
});

test('a record that gives two writes gives neither when one is too large', async () => {
  const topic = uniqueName();
  const sources = [
    { topic, map: { k: '$key', a: 'a' } },
    { topic, map: { k: '$key', b: 'text', c: 'text' } },
  ];
  const columns = { k: 'string', a: 'int', b: 'string', c: 'string' };
  const workspace = new Project({
    tables: { t: { key: ['k'], columns, sources } },
    monitors: { m: { table: 't', watch: ['a', 'b'] } },
  }).workspace();
  await topicWith(workspace, topic, 1);
  await produce(workspace, topic, [
    { key: 'large', value: { a: 1, text: 'x'.repeat(600_000) } },
    { key: 'small', value: { a: 2, text: 'y' } },
  ]);
  await drain(workspace);
  expect(await rowsOf(workspace, 'writes.t')).toMatchObject([{ k: 'small' }, { k: 'small' }]);
  expect(await rowsOf(workspace, 'dead-letters')).toMatchObject([
    { offset: 0, reason: expect.stringContaining('1 MiB') },
  ]);
});

test("`from: end` passes over a topic's history", async () => {
  const workspace = new Project(
    pairsWith({
      sources: [{ topic: 'in', from: 'end', map: { k: '$key', a: '$value', b: '$value' } }],
    }),
  ).workspace();
  for (const value of ['1', '2']) {
    await produce(workspace, 'in', [{ key: 'x', value }]);
    await drain(workspace);
  }
  expect(plain(await rowsOf(workspace, 'tuples.m'))).toEqual([{ k: 'x', a: 2, b: 2 }]);
});

test.skipIf(KAFKA_JSON.missing)(
  'a source topic that does not exist is named at the start',
  async () => {
    const topic = uniqueName();
    const workspace = new Project({
      ...KAFKA_JSON.settings,
      ...pairsWith({ sources: [{ topic, map: { k: '$key' } }] }),
    }).workspace();
    await expect(drain(workspace)).rejects.toThrow(
      `The topic ${topic}, a source of table t, does not exist.`,
    );
  },
);

test.skipIf(KAFKA_AVRO.missing)(
  'a source picks from nested Avro, and from an Avro key',
  async () => {
    const topic = uniqueName();
    const sources = [
      { topic, map: { k: '$key', a: 'reading.next.value', b: 'totals.day', note: 'tags.1' } },
    ];
    const workspace = new Project({
      ...KAFKA_AVRO.settings,
      partitions: 1,
      ...pairsWith({ sources }),
    }).workspace();
    const { registry } = await workspace.topics();
    const framed = async (subject: string, schema: unknown, value: unknown): Promise<Buffer> => {
      const frame = Buffer.alloc(5);
      frame.writeInt32BE(await registry!.register!(`${topic}-${subject}`, schema as never), 1);
      return Buffer.concat([frame, avsc.Type.forSchema(schema as avsc.Schema).toBuffer(value)]);
    };
    const reading = {
      type: 'record',
      name: 'Reading',
      fields: [
        { name: 'value', type: 'long' },
        { name: 'next', type: ['null', 'Reading'] },
      ],
    };
    const types = {
      raw: 'bytes',
      gain: 'float',
      reading,
      totals: { type: 'map', values: 'int' },
      tags: { type: 'array', items: 'string' },
    };
    const schema = {
      type: 'record',
      name: 'Event',
      fields: Object.entries(types).map(([name, type]) => ({ name, type })),
    };
    const event = {
      raw: Buffer.from([0xff]),
      gain: 1,
      reading: { value: 1, next: { value: 2, next: null } },
      totals: { hour: 3, day: 4 },
      tags: ['p', 'q'],
    };
    const [key, value] = [
      await framed('key', { type: 'string' }, 'x'),
      await framed('value', schema, event),
    ];
    await produce(workspace, topic, [
      { key, value: value.subarray(0, -3) },
      { key, value },
    ]);
    await drain(workspace);
    expect(plain(await rowsOf(workspace, 'tuples.m'))).toEqual([{ k: 'x', a: 2, b: 4, note: 'q' }]);
    expect(await rowsOf(workspace, 'dead-letters')).toMatchObject([
      { offset: 0, reason: 'the data ends early' },
    ]);
  },
);
