import { describe, expect, test } from 'vitest';
import { type Command, commandEvent } from '../../src/events/populate-events.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { parseTopology } from '../../src/topology/load-topology.js';
import { EMBEDDED, KAFKA_AVRO, KAFKA_JSON, Project } from '../support/project.js';
import { Shop, SQLITE, STOCK } from './shop.js';

const LOGS = [EMBEDDED, KAFKA_JSON, KAFKA_AVRO].filter(({ missing }) => !missing);

describe('the command line', () => {
  test('takes files to a table and back, with an audit trail', async () => {
    const project = new Project({
      entities: { stock: STOCK },
      localTables: { shelf: { source: 'stock' } },
    });
    await project.ok(['ingest', 'stock', project.file('s_2026-03-04.csv', 'sku,qty\na,1\nb,2\n')]);
    const [counted] = await project.json('status', 'shelf');
    expect(counted).toMatchObject({ localTable: 'shelf', newRecords: 2, running: null });
    await project.ok(['ingest', 'stock', project.file('s_2026-03-05.csv', 'sku,qty\nb,3\n')]);

    const [first] = await project.json('populate', 'shelf', '--up-to', `${counted!.upTo}`);
    expect(await project.ok(['populate', 'shelf'])).toMatch(
      /^Populated shelf: 1 row inserted at .*Z, 2 removed\.\n$/,
    );
    expect(await project.json('view', 'shelf')).toMatchObject([{ sku: 'b', qty: 3 }]);
    await project.ok(['clear', 'shelf', '--after', `${first!.lastInsertedAt}`, '--yes']);
    expect(await project.json('view', 'shelf')).toMatchObject([{ qty: 1 }, { qty: 2 }]);

    const audit = (await project.json('read', 'audit')).filter(({ localTable }) => localTable);
    expect(
      audit.map(({ kind, status, inserted, removed }) => [kind, status, inserted, removed]),
    ).toEqual([
      ['populate', 'completed', 2, 0],
      ['populate', 'completed', 1, 2],
      ['clear', 'completed', 2, 1],
    ]);
  });

  test('a clear with a bad time, or without --yes and a terminal, changes nothing', async () => {
    const shop = await Shop.open(SQLITE);
    await shop.stageRows('append', [['a', 1]]);
    await shop.populate();
    for (const time of ['2020-01-01T00:00:00', '2020-01-01', '2020-02-30T00:00Z', 'yesterday']) {
      const outcome = await shop.project.run(['clear', 'shelf', '--after', time, '--yes']);
      expect(outcome).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('YYYY-MM-DDThh:mm:00.000Z'),
      });
    }
    const { code, stderr } = await shop.project.run(
      ['clear', 'shelf', '--after', '2020-01-01T00:00Z'],
      'y\n',
    );
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/undoes 1 run: 1 row would go.*\n.*--yes/),
    ]);
    expect(await shop.count()).toBe(1);
  });

  test.each([
    ['qtty > 1', 'qtty'],
    ['qty + 1', 'not true or false'],
    ['qty > avg(qty) OVER ()', 'window'],
  ])('validate refuses where: %s', async (where, fault) => {
    const project = new Project({
      entities: { stock: STOCK },
      localTables: { shelf: { source: 'stock', where } },
    });
    const { code, stderr } = await project.run(['validate']);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(`Local table shelf, where: .*${fault}`),
    ]);
  });
});

test.each([
  ['{source: stok}', 'source: There is no entity "stok". Did you mean stock?'],
  ['{source: stock, columns: [qty]}', 'it needs sku'],
  ['{source: stock, columns: [sku, {n: qtty}]}', 'Did you mean qty?'],
  ['{source: stock, columns: [sku, {SKU: qty}]}', 'Two columns are named sku'],
  ['{source: stock, trigger: always}', 'It must be manual, staged'],
  ['{source: stock, trigger: {cron: daily}}', 'five cron fields'],
  ['{source: stock, trigger: {allStaged: [stock, sales]}}', 'There is no entity "sales"'],
  ['{source: stock, database: "sqlite::memory:"}', 'sqlite:PATH'],
])('the topology refuses %s', (table, message) => {
  const text = `name: a\nentities: {stock: ${JSON.stringify(STOCK)}}\nlocalTables:\n  shelf: ${table}`;
  expect(() => parseTopology(text, 'a.yaml')).toThrow(message);
});

test.each(LOGS)('each request on $log is answered, and applied once', async ({ settings }) => {
  const shop = await Shop.open(SQLITE, { topology: { ...settings, partitions: 1 } });
  const topics = await shop.workspace.topics();
  const writer = await topics.eventWriter(commandEvent);
  const deliver = async (...requests: (Partial<Command> | string)[]): Promise<void> => {
    const outbox = new Outbox();
    const usual = { operation: 'populate', localTable: 'shelf', upTo: null, after: null };
    for (const each of requests) {
      if (typeof each === 'string')
        outbox.lane(writer.topic, 0).add(null, spanOf(Buffer.from(each)));
      else writer.add(outbox, { ...usual, ...each } as Command);
    }
    await topics.log.publish(outbox.take());
    await shop.project.ok(['run', '--drain']);
  };
  const answers = async (topic: string): Promise<unknown[]> =>
    (await shop.project.json('read', topic))
      .filter(({ status }) => status === 'completed' || status === 'failed')
      .map(({ requestId, inserted, reason }) => [requestId, reason ?? inserted]);

  await shop.stageRows('append', [
    ['a', 1],
    ['b', 2],
  ]);
  const undo = { _id: 'undo', operation: 'clear', after: '2020-01-01T00:00Z' };
  await deliver(
    { _id: 'one', upTo: 1 },
    undo,
    { _id: 'one', upTo: 1 },
    '{"operation":"populate","localTable":"shelf"}',
  );
  await deliver(
    undo,
    'not JSON',
    { _id: 'odd', operation: 'drop' },
    { _id: 'lost', localTable: 'shelv' },
    { ...undo, _id: 'vague', after: '2020-01-01T00:00' },
  );

  expect(await shop.count()).toBe(2);
  expect(await answers('populate')).toEqual([
    ['one', 1],
    [expect.stringContaining('.commands-0-3-'), 2],
    ['lost', expect.stringContaining('Did you mean shelf?')],
  ]);
  expect(await answers('clear')).toEqual([
    ['undo', 0],
    ['vague', expect.stringContaining('has no offset')],
  ]);
  expect(await shop.project.json('read', 'dead-letters')).toHaveLength(2);
});
