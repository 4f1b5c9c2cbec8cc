import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { z } from 'zod';
import { jsonToLines } from '../../src/app/json-to-lines.js';
import * as reports from '../../src/app/reports.js';
import { serveWorker } from '../../src/server/serve-worker.js';
import { kafka } from '../services/available.js';
import { ORDERS, PLANT, projectOf, Served, SOON } from './served.js';

const WRITES = '/api/tables/press/writes';
const APPLY = '/api/topology/apply';
const MONITOR = { name: 'press_ready', table: 'press', watch: ['temperature', 'pressure'] };

const pendingOf = (served: Served, monitor = 'press_ready') =>
  expect.poll(() => served.get<reports.MonitorReport>(`/api/monitors/${monitor}`), SOON);

test('a JSON array becomes one line for each of its values', async () => {
  const write = fc.dictionary(
    fc.string(),
    fc.oneof(fc.string({ unit: fc.constantFrom(...'"\\,[]{}\né') }), fc.jsonValue()),
  );
  const property = fc.property(fc.array(write, { minLength: 1 }), fc.nat(2), (writes, indent) => {
    const bytes = Buffer.from(JSON.stringify(writes, null, indent));
    jsonToLines(bytes);
    expect(
      String(bytes)
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual(JSON.parse(JSON.stringify(writes)));
  });
  await fc.assert(property, { seed: 7 });
});

test('takes batches of writes whole or not at all, and reports on them', async () => {
  const served = await Served.start(
    projectOf(
      `${PLANT}  latest: {table: press, watch: [pressure, temperature], deleteOnGet: false}\n`,
    ),
  );
  await served.send('/metrics');
  const bad = await served.post(WRITES, [
    { device: 'z', pressure: 1 },
    { device: 'z', temperature: 'hot' },
  ]);
  expect([bad.status, JSON.parse(bad.text).error]).toEqual([
    400,
    expect.stringMatching(/^Write 2: .*hot.*Nothing was written/),
  ]);
  expect((await served.post('/api/tables/pres/writes', {})).text).toContain('Did you mean press?');
  const array =
    '[{"device": "a",\n "temperature": 1, "cycles": 9007199254740993},\n {"device": "b", "temperature": 2}]';
  expect((await served.post(WRITES, array)).text).toBe('{"written":2}');
  const lines = '{"device":"a","pressure":3}\n{"device":"c","temperature":4}';
  expect((await served.post(WRITES, lines, { 'content-type': 'application/x-ndjson' })).text).toBe(
    '{"written":2}',
  );

  const missing = [
    { column: 'pressure', keys: 2 },
    { column: 'temperature', keys: 0 },
  ];
  const oldest = ['b', 'c'].map((device) => ({ row: { device }, missing: ['pressure'] }));
  for (const monitor of ['press_ready', 'latest'])
    await pendingOf(served, monitor).toMatchObject({ pending: 2, tuples: 1, missing, oldest });
  await expect
    .poll(() => served.get('/api/monitors/press_ready/tail'), SOON)
    .toMatchObject([{ fields: { device: 'a', cycles: '9007199254740993' } }]);
  await expect
    .poll(async () => (await served.send('/metrics')).text.split('\n'), SOON)
    .toEqual(
      expect.arrayContaining([
        'lakeweir_ready 1',
        'lakeweir_writes_total{table="press"} 4',
        'lakeweir_writes_lag{table="press"} 0',
        'lakeweir_pending_keys{monitor="press_ready"} 2',
        'lakeweir_tuples_total{monitor="press_ready"} 1',
        'lakeweir_dead_letters 0',
        expect.stringMatching(/^lakeweir_oldest_pending_seconds\{monitor="press_ready"\} \d/),
        expect.stringMatching(/^lakeweir_commit_seconds_count\{pipeline=".*table.press"\} [1-9]/),
      ]),
    );
});

test('batches that come at once are each written whole, once and in order, or refused alone', async () => {
  const served = await Served.start(projectOf(PLANT));
  const batches = Array.from({ length: 40 }, (_, batch) =>
    [1, 2, batch % 4 === 0 ? 'bad' : 3].map((cycles) => ({ device: `d${batch}`, cycles })),
  );
  const replies = await Promise.all(
    batches.map((batch) => served.post('/api/tables/press/writes', batch)),
  );
  const stored = await served.project.json('read', 'writes.press');
  for (const [at, batch] of batches.entries()) {
    const own = stored.filter(({ device }) => device === `d${at}`);
    expect([replies[at]!.status, own]).toEqual(at % 4 === 0 ? [400, []] : [200, batch]);
  }
});

test('pages of all that Stage holds join up, after an overwrite and with gaps', async () => {
  const served = await Served.start(projectOf(ORDERS));
  const csv = (...ids: number[]): string => `id\n${ids.join('\n')}\n`;
  const pages = async (): Promise<unknown[]> => {
    const ids: unknown[] = [];
    for (const offset of [0, 2, 4]) {
      const path = `/api/entities/orders/rows?rows=all&limit=2&offset=${offset}`;
      const { rows, hasMore } = await served.get<reports.RowsReport>(path);
      ids.push(...rows.map(([id]) => Number(id)), hasMore);
    }
    return [...ids, await served.get('/api/entities/orders/count?rows=all')];
  };
  expect(await pages()).toEqual([false, false, false, { count: 0 }]);
  await served.ingest('a_2026-03-04.csv', csv(8, 9));
  await served.ingest('a_2026-03-05.csv', csv(5, 4, 3, 2, 1));
  expect(await pages()).toEqual([5, 4, true, 3, 2, true, 1, false, { count: 5 }]);

  await served.project.ok(['revert', 'orders', '--batch', '2']);
  const late = served.project.file('b_2026-03-06.csv', csv(7, 6, 5));
  await served.project.ok(['ingest', 'orders', late, '--mode', 'intraday']);
  expect(await pages()).toEqual([8, 9, true, 7, 6, true, 5, false, { count: 5 }]);
});

test('answers have the shapes that the OpenAPI document gives', async () => {
  const served = await Served.start(projectOf(PLANT + ORDERS));
  await served.post(WRITES, { device: 'a', pressure: 1 });
  reports.ingestResult.parse(
    (await served.ingest('a_2026-03-04.csv', 'id,customer,amount\n1,Ann,5\n')).result,
  );
  reports.runResult.parse((await served.operate('/api/local-tables/orders_local/populate')).result);
  // An upload is no answer to whether a second overwrite is meant, and neither is a run.
  await served.ingest('b_2026-03-04.csv', 'id,customer,amount\n2,Bo,6\n');
  expect((await served.operate('/api/entities/orders/ingest')).result).toMatchObject({
    batches: [],
    kept: [{ status: 'held' }],
  });
  await expect
    .poll(async () => (await served.send('/metrics')).text, SOON)
    .toContain('lakeweir_held_files{entity="orders"} 1');
  const shapes: Record<string, z.ZodType> = {
    topology: reports.topologyReport,
    flow: reports.flowReport,
    'monitors/press_ready': reports.monitorReport,
    'entities/orders/land': reports.landReport,
    'entities/orders/rows': reports.rowsReport,
    'local-tables/orders_local/runs': reports.runsReport,
    'local-tables/orders_local/status': reports.localTableStatus,
    'local-tables/orders_local/clear?after=2020-01-01T00:00:00.000Z': reports.clearPreview,
    audit: reports.searchReport,
    operations: reports.operationReport.array(),
  };
  for (const [path, shape] of Object.entries(shapes))
    expect(shape.safeParse(await served.get(`/api/${path}`)).error, path).toBeUndefined();

  const { records } = await served.get<reports.SearchReport>('/api/audit');
  const first = await served.get<reports.SearchReport>('/api/audit?limit=2');
  const rest = await served.get<reports.SearchReport>(`/api/audit?before=${first.before}`);
  expect([...first.records, ...rest.records]).toEqual(records);
  await served.operate('/api/entities/orders/withdraw', { files: ['b_2026-03-04.csv'] });
  expect(await served.get('/api/entities/orders/land')).toMatchObject({
    inLand: [],
    files: [{ status: 'withdrawn' }, { status: 'staged' }],
  });
});

test('an edit restarts the pipelines with their state, and one that they refuse is undone', async () => {
  const served = await Served.start(projectOf(PLANT + ORDERS));
  const file = join(served.project.folder, 'lakeweir.yaml');
  const before = readFileSync(file, 'utf8');
  await served.post(WRITES, { device: 'a', temperature: 1 });
  await pendingOf(served).toMatchObject({ pending: 1 });

  const columns = ['device', 'temperature', 'pressure'].map((name) => ({
    name,
    type: name === 'device' ? 'string' : 'double',
  }));
  const refused = await served.operate(APPLY, { ...MONITOR, tableEdit: { key: [], columns } });
  expect(refused).toMatchObject({
    status: 'failed',
    error: expect.stringContaining("can't carry over"),
  });
  expect(readFileSync(file, 'utf8')).toBe(before);
  await pendingOf(served).toMatchObject({ pending: 1 });

  const applying = served.operate(APPLY, { ...MONITOR, watch: ['temperature'] });
  for (let sent = 0; sent < 20; sent++)
    expect((await served.post(WRITES, { device: `d${sent}`, temperature: sent })).status).toBe(200);
  expect(await applying).toMatchObject({ result: { applied: true } });
  expect(readFileSync(file, 'utf8')).toBe(
    before.replace('[temperature, pressure]', '[temperature]'),
  );
  await pendingOf(served).toMatchObject({ pending: 0, tuples: 21 });

  appendFileSync(file, '# Edited elsewhere.\n');
  expect((await served.operate(APPLY, MONITOR)).error).toContain('has changed since');
  served.worker.process.kill('SIGTERM');
  expect((await served.worker.outcome).code).toBe(0);
  expect(await served.project.json('read', 'tuples.press_ready')).toHaveLength(21);
});

test('a port that is taken is an error only when it was asked for', async () => {
  const taker = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void taker.close());
  await once(taker, 'listening');
  const { port } = taker.address() as AddressInfo;
  const project = projectOf(PLANT);
  const asked = await project.run(['run', '--drain', '--port', String(port)]);
  expect([asked.code, asked.stderr]).toEqual([1, expect.stringContaining('it is taken')]);
  expect((await project.run(['run', '--drain'])).stderr).not.toContain('console');

  await project.ok(['write', 'press'], '{"device":"a","temperature":1,"pressure":2}');
  const topologyFile = join(project.folder, 'lakeweir.yaml');
  const options = {
    topologyFile,
    workers: 1,
    drain: true,
    host: '127.0.0.1',
    port,
    isOptional: true,
  };
  await (await serveWorker(project.workspace(), options))(new AbortController().signal);
  expect(await project.json('read', 'tuples.press_ready')).toHaveLength(1);
});

describe.skipIf(!kafka)('on Kafka', () => {
  test('each of two workers shows all keys, and gives an edit as YAML to deploy', {
    timeout: 120_000,
  }, async () => {
    const project = projectOf(
      `kafka: {brokers: ${JSON.stringify(kafka)}}\npartitions: 2\n${PLANT}`,
    );
    const first = await Served.start(project);
    expect(await first.operate(APPLY, { ...MONITOR, comment: 'Alone.' })).toMatchObject({
      result: { applied: true },
    });
    const second = await Served.start(project);
    await expect
      .poll(async () => JSON.parse((await first.post('/api/topology/preview', MONITOR)).text), SOON)
      .toMatchObject({ isShared: true });
    await first.post(
      WRITES,
      Array.from({ length: 40 }, (_, at) => ({ device: `d${at}`, pressure: at })),
    );
    for (const served of [first, second])
      await pendingOf(served).toMatchObject({ pending: 40, unreadPartitions: 0 });
    expect(await second.operate(APPLY, { ...MONITOR, watch: ['pressure'] })).toMatchObject({
      result: { applied: false, yaml: expect.stringContaining('watch: [pressure]') },
    });
    expect(readFileSync(join(project.folder, 'lakeweir.yaml'), 'utf8')).toContain(
      '[temperature, pressure]',
    );
  });
});
