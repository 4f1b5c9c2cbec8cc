import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { freePort } from '../services/ports.js';
import { runTool } from '../services/tool.js';
import { EMBEDDED, KAFKA_AVRO, type Project, type Started } from '../support/project.js';
import { POSTGRES, Shop, SQLITE, TARGETS, type TargetUnderTest } from './shop.js';

const ROWS = 30_000;
const WAITING = { timeout: 30_000, interval: 50 };
/** The rows are written by then, and nothing is committed. */
const MID_RUN = 'INSERT INTO _lakeweir_runs';

const startUntil = (
  project: Project,
  env: object,
  args = ['populate', 'shelf', '--json'],
): Started =>
  project.start(args, {
    env: { NODE_OPTIONS: `--import ${new URL('stop-at.js', import.meta.url)}`, ...env },
  });

async function endings(project: Project, topic = 'populate'): Promise<unknown[]> {
  const events = await project.json('read', topic);
  return events
    .map(({ status }) => status)
    .filter((status) => /completed|failed/.test(`${status}`));
}

/** The table has one row, and an overwrite with many is waiting. */
async function shopWithBacklog(target: TargetUnderTest, topology = {}): Promise<Shop> {
  const shop = await Shop.open(target, { topology });
  await shop.stageRows('append', [['old', 1]]);
  await shop.populate();
  await shop.stageMany('overwrite', ROWS);
  return shop;
}

/** Starts a populate, and resolves once it stands still in mid-run. */
async function frozenPopulate(shop: Shop): Promise<Started> {
  const started = startUntil(shop.project, { AT: MID_RUN, SIGNAL: 'SIGSTOP' });
  const state = (): Promise<string> =>
    runTool('ps', ['-o', 'stat=', '-p', `${started.process.pid}`]);
  await vi.waitFor(async () => expect(await state()).toContain('T'), WAITING);
  return started;
}

describe.each(TARGETS)('on $target', (target) => {
  test('SIGKILL in mid-run changes nothing, and the next run says so and loads it all', async () => {
    const shop = await shopWithBacklog(target);
    const { code } = await startUntil(shop.project, { AT: MID_RUN, SIGNAL: 'SIGKILL' }).outcome;
    expect(code).toBeNull();
    expect(await shop.stock()).toEqual([['old', 1]]);
    expect(await shop.status()).toMatchObject({ newRecords: ROWS, running: null });

    expect(await shop.populate()).toMatchObject({ inserted: ROWS, removed: 1 });
    expect(await shop.count()).toBe(ROWS);
    expect(await endings(shop.project)).toEqual(['completed', 'failed', 'completed']);
    expect(readdirSync(join(shop.workspace.dataFolder, 'populate', 'shelf'))).toEqual([]);
  });

  test.each([EMBEDDED, KAFKA_AVRO].filter(({ missing }) => !missing))(
    'a crash between the commit and its event publishes the event once, on $log',
    async ({ settings }) => {
      const shop = await shopWithBacklog(target, settings);
      await startUntil(shop.project, { AT: 'COMMIT', AFTER: '1', SIGNAL: 'SIGKILL' }).outcome;
      expect(await shop.count()).toBe(ROWS);
      expect(await endings(shop.project)).toEqual(['completed']);

      await shop.project.ok(['run', '--drain']);
      expect(await endings(shop.project)).toEqual(['completed', 'completed']);
      await shop.populate();
      const audit = await shop.project.json('read', 'audit');
      expect(audit.map(({ inserted }) => inserted)).toEqual([1, ROWS, 0]);
    },
  );

  test('during a run, readers see the old table, a batch commits, and a second run waits', async () => {
    const shop = await shopWithBacklog(target);
    const first = await frozenPopulate(shop);
    expect(await shop.stock()).toEqual([['old', 1]]);
    expect((await shop.status()).running).toMatchObject({
      operation: 'populate',
      requestedBy: 'user',
    });
    await shop.stageRows('append', [['late', 2]]);
    const second = shop.populate();

    first.process.kill('SIGCONT');
    expect(JSON.parse((await first.outcome).stdout)).toMatchObject({ inserted: ROWS });
    expect(await second).toMatchObject({ inserted: 1 });
    expect(await shop.count()).toBe(ROWS + 1);
  });

  test('several first populates at once copy each row once', async () => {
    const shop = await Shop.open(target, { table: { keep: 'history' } });
    await shop.stageMany('append', ROWS);
    const results = await Promise.all([shop.populate(), shop.populate(), shop.populate()]);
    expect(results.map(({ inserted }) => inserted).sort()).toEqual([0, 0, ROWS]);
    expect(await shop.count()).toBe(ROWS);
  });

  test('a long run reports progress, and rolls back when it is stopped', async () => {
    const shop = await Shop.open(target);
    await shop.stageMany('append', 1_500_000);
    const stop = new AbortController();
    const onProgress = ({ inserted }: { inserted: number }): void => {
      if (inserted > 0) stop.abort();
    };
    await expect(shop.populate({ signal: stop.signal, onProgress })).rejects.toThrow('was stopped');
    expect(await shop.view()).toEqual([]);
    const events = await shop.project.json('read', 'populate');
    expect(events.map(({ status }) => status)).toEqual(['started', 'progress', 'failed']);
    expect(events[1]).toMatchObject({ total: 1_500_000, requestId: events[0]!.requestId });
  });

  test("the machine's time zone changes nothing", async () => {
    const entity = { columns: { at: 'timestamp', day: 'date' } };
    const shop = await Shop.open(target, {
      entity,
      table: { trigger: 'staged', where: 'hour("at") = 23' },
    });
    const row = `SELECT TIMESTAMPTZ '2026-03-04 23:59:59.999999Z' AS "at", DATE '2026-03-04' AS "day"`;
    const inZone = async (TZ: string, ...args: string[]): Promise<string> =>
      (await shop.project.start(args, { env: { TZ } }).outcome).stdout;
    await shop.stageSelect('append', row);
    await inZone('Pacific/Kiritimati', 'run', '--drain');
    const between = new Date().toISOString();
    await shop.stageSelect('append', row);
    await inZone('America/Adak', 'run', '--drain');
    expect(await shop.count()).toBe(2);
    await inZone('Asia/Kolkata', 'clear', 'shelf', '--after', between, '--yes');
    expect((await shop.view()).map((each) => each.slice(0, 2))).toEqual([
      ['2026-03-04T23:59:59.999999Z', '2026-03-04'],
    ]);
  });
});

describe.skipIf(POSTGRES.missing)('PostgreSQL', () => {
  const dropConnections = (shop: Shop, state: string): Promise<unknown[][]> =>
    shop.database.sql(
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
       WHERE datname = current_database() AND application_name = 'lakeweir' AND ${state}`,
    );

  test('a dropped connection fails a command, and changes nothing', async () => {
    const shop = await shopWithBacklog(POSTGRES);
    const { process, outcome } = await frozenPopulate(shop);
    expect(await dropConnections(shop, 'true')).toHaveLength(1);
    process.kill('SIGCONT');
    expect(await outcome).toMatchObject({ code: 1, stderr: expect.stringContaining('is away') });
    expect(await shop.stock()).toEqual([['old', 1]]);
    expect(await endings(shop.project)).toEqual(['completed', 'failed']);
  });

  test('a worker that loses its connection inside COPY tries again', async () => {
    const shop = await Shop.open(POSTGRES, { table: { keep: 'history', trigger: 'staged' } });
    await shop.stageMany('append', 500_000);
    const { outcome } = shop.project.start(['run', '--drain']);
    const copying = `state = 'active' AND query LIKE 'COPY%'`;
    await vi.waitFor(async () => expect(await dropConnections(shop, copying)).toHaveLength(1), {
      ...WAITING,
      interval: 5,
    });
    expect(await outcome).toMatchObject({ code: 0, stderr: expect.stringContaining('Retrying') });
    expect(await shop.count()).toBe(500_000);
    expect(await endings(shop.project)).toEqual(['completed']);
  });
});

test('a password reaches no message and no event', async () => {
  const shop = await Shop.open(SQLITE);
  const closed = `127.0.0.1:${await freePort()}`;
  const urls = [
    [`postgres://me:hunter2@${closed}/shop`, 'is away'],
    [`postgres://${closed}/shop?password=hunter2`, 'is away'],
    [`postgres://me:1/hunter2@${closed}/shop`, '%2F'],
    [`mysql://me:hunter2@${closed}/shop`, 'sqlite:PATH'],
  ];
  for (const [database, advice] of urls) {
    shop.project.setTopology({
      entities: { stock: { columns: { a: 'int' } } },
      localTables: { shelf: { source: 'stock', database } },
    });
    const { code, stderr } = await shop.project.run(['populate', 'shelf', '--log-level', 'debug']);
    expect([code, stderr]).toEqual([1, expect.stringContaining(advice!)]);
    expect(stderr).not.toContain('hunter2');
  }
  await shop.configure({});
  const events = await shop.project.ok(['read', 'populate', '--json']);
  expect(events).toContain(closed);
  expect(events).not.toContain('hunter2');
});
