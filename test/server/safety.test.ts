import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Access } from '../../src/server/access.js';
import { ORDERS, PLANT, projectOf, Served } from './served.js';

const TOKENS = {
  LAKEWEIR_TOKEN: 'change-0123456789abcdef',
  LAKEWEIR_READ_TOKEN: 'read-0123456789abcdef',
};
const WRITES = '/api/tables/press/writes';
const bearer = (token: string): Record<string, string> => ({ authorization: `Bearer ${token}` });

test.each([
  ['0.0.0.0', {}, /needs a token/],
  ['::', {}, /needs a token/],
  ['localhost.example', {}, /needs a token/],
  ['127.0.0.1.example', {}, /needs a token/],
  ['0.0.0.0', { LAKEWEIR_TOKEN: '' }, /needs a token/],
  ['0.0.0.0', { LAKEWEIR_TOKEN: 'short' }, /at least 16 characters/],
  ['0.0.0.0', { ...TOKENS, LAKEWEIR_READ_TOKEN: TOKENS.LAKEWEIR_TOKEN }, /must differ/],
])('refuses the address %s with %j', (host, environment, message) => {
  expect(() => new Access(host, environment)).toThrow(message);
});

test('run refuses an open address without a token, before it starts a pipeline', async () => {
  const { code, stderr } = await projectOf(PLANT).run(['run', '--host', '0.0.0.0', '--port', '0']);
  expect(code).toBe(1);
  expect(stderr).toContain('Set LAKEWEIR_TOKEN');
  expect(stderr).not.toContain('Running');
});

test("listens on loopback, and another site's page can't drive it", async () => {
  const served = await Served.start(projectOf(PLANT));
  expect(served.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const foreign: Record<string, string>[] = [
    { host: 'other.example' },
    { host: 'localhost.other.example:7420' },
    { host: 'other.example', origin: 'http://other.example' },
    { origin: 'http://other.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
  ];
  for (const headers of foreign) {
    expect(
      (await served.post(WRITES, { device: 'a' }, headers)).status,
      JSON.stringify(headers),
    ).toBe(403);
    expect((await served.send('/api/flow', { headers })).status).toBe(403);
  }
  for (const path of [WRITES, '/api/dead-letters/resubmit'])
    expect((await served.post(path, { ids: 'all' }, { 'content-type': 'text/plain' })).status).toBe(
      415,
    );
  expect(await served.project.json('read', 'writes.press')).toEqual([]);

  expect((await served.post(WRITES, { device: 'a' }, { origin: served.url })).status).toBe(200);
  // A tunnel has a port of its own.
  const { status, headers } = await served.send('/', { headers: { host: 'localhost:9000' } });
  expect(status).toBe(200);
  expect(headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
});

test('every route needs a token, and a read-only one changes nothing', async () => {
  const served = await Served.start(projectOf(PLANT + ORDERS), TOKENS);
  const reader = bearer(TOKENS.LAKEWEIR_READ_TOKEN);
  const { paths } = JSON.parse((await served.send('/api/openapi.json', { headers: reader })).text);
  const routes = Object.entries<object>(paths)
    .filter(([path]) => path !== '/api/session')
    .flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [method, path.replace('{name}', 'x')] as const),
    );
  expect(routes.length).toBeGreaterThan(25);
  for (const [method, path] of routes) {
    expect((await served.send(path, { method })).status, path).toBe(401);
    expect(
      (await served.send(path, { method, headers: bearer('wrong-0123456789abcdef') })).status,
    ).toBe(401);
    if (method === 'post') expect((await served.post(path, {}, reader)).status, path).toBe(403);
  }
  expect((await served.send('/healthz')).status).toBe(200);
  expect((await served.post(WRITES, { device: 'a' }, bearer(TOKENS.LAKEWEIR_TOKEN))).status).toBe(
    200,
  );

  expect((await served.post('/api/session', { token: 'wrong' })).status).toBe(401);
  const [cookie = ''] = (await served.post('/api/session', { token: TOKENS.LAKEWEIR_READ_TOKEN }))
    .headers['set-cookie']!;
  expect(cookie).toContain('HttpOnly; SameSite=Strict');
  expect(cookie).not.toContain(TOKENS.LAKEWEIR_READ_TOKEN);
  const session = { cookie: cookie.split(';')[0]! };
  expect((await served.send('/api/flow', { headers: session })).status).toBe(200);
  expect((await served.post(WRITES, { device: 'a' }, session)).status).toBe(403);

  served.worker.process.kill('SIGTERM');
  const { code, stderr } = await served.worker.outcome;
  expect(code).toBe(0);
  expect(stderr).not.toContain('0123456789abcdef');
});

test('file names stay in their folder, cells stay text, and bodies have limits', async () => {
  const served = await Served.start(projectOf(PLANT + ORDERS));
  const data = join(served.project.folder, '.lakeweir');
  const outside = served.project.file('outside.csv', 'id\n1\n');
  for (const file of [
    '../../../../../outside.csv',
    outside,
    '..',
    '',
    'a\\b.csv',
    'a\0.csv',
    'x'.repeat(256),
  ]) {
    expect((await served.upload(file, 'changed')).status, file).toBe(400);
    expect(
      (await served.send(`/api/entities/orders/original?file=${encodeURIComponent(file)}`)).status,
    ).toBe(400);
    for (const route of ['settle', 'withdraw']) {
      const { error } = await served.operate(`/api/entities/orders/${route}`, { files: [file] });
      expect(error).toContain('is no name for a file');
    }
  }
  expect((await served.post('/api/entities/orders/ingest', { uploads: ['../..'] })).status).toBe(
    400,
  );
  expect((await served.send('/../package.json')).status).toBe(404);
  expect(readFileSync(outside, 'utf8')).toBe('id\n1\n');
  expect(existsSync(join(data, 'tmp/uploads'))).toBe(false);

  await served.ingest('orders.csv', "id,customer,amount\n1,=1+1,-5\n2,@SUM(A1),1\n3,O'Hara $1,2\n");
  await served.operate('/api/local-tables/orders_local/populate');
  for (const table of ['entities/orders', 'local-tables/orders_local']) {
    const lines = (await served.send(`/api/${table}/csv`)).text.split('\n');
    expect(lines[1]).toMatch(/^1,'=1\+1,-5\.00,/);
    expect(lines[2]).toMatch(/^2,'@SUM\(A1\),1\.00,/);
    const count = (filter: string) =>
      served.get(`/api/${table}/count?filter=${encodeURIComponent(filter)}`);
    expect(await count("customer = O'Hara $1")).toEqual({ count: 1 });
    expect(await count("customer = ' OR '1'='1")).toEqual({ count: 0 });
    expect((await served.send(`/api/${table}/rows?sort=id;x`)).status).toBe(400);
  }

  const declared = (bytes: number): Record<string, string> => ({ 'content-length': String(bytes) });
  const refusals = [
    [await served.post('/api/topology/preview', '{', declared(2 ** 20 + 1)), '1 MiB'],
    [await served.post(WRITES, '{', declared(2 ** 24 + 1)), '16 MiB'],
    [
      await served.post(WRITES, ' '.repeat(2 ** 24 + 1), { 'transfer-encoding': 'chunked' }),
      '16 MiB',
    ],
    [await served.upload('large.csv', 'id', declared(2 ** 31 + 1)), '2048 MiB'],
  ] as const;
  for (const [{ status, text }, limit] of refusals)
    expect([status, text]).toEqual([413, expect.stringContaining(limit)]);
  expect(readdirSync(join(data, 'tmp/uploads'))).toEqual([]);
});
