import { describe, expect, test } from 'vitest';
import { exportEntity, revert } from '../../src/app/land-operations.js';
import { csv, filesUnder, LakeProject } from '../land/lake-project.js';
import { postgres } from '../services/available.js';
import { freshDatabase } from '../services/postgres.js';
import { KAFKA_JSON, scratchFolder } from '../support/project.js';
import { bucketOf, type Lake, lakes, through } from './test-bucket.js';

const newLake = await lakes();
const LAND = 'SDL/Land/stock';
const INGESTED = 'SDL/Ingested/stock';
const INTRADAY = { mode: 'intraday' };

/** Each has a data folder of its own, so two share only the bucket. */
const machine = (lake: Lake, entity: object = {}): LakeProject => new LakeProject(entity, { lake });

async function drop(lake: Lake, files: Record<string, string>): Promise<void> {
  const { client } = bucketOf(lake);
  for (const [name, text] of Object.entries(files)) {
    await client.send({ method: 'PUT', key: `${LAND}/${name}`, body: Buffer.from(text) });
  }
}

async function objectsUnder(lake: Lake, folder: string): Promise<Record<string, string>> {
  const bucket = bucketOf(lake);
  const { objects, folders } = await bucket.list(folder);
  const found: Record<string, string> = {};
  for (const [name, { key }] of objects) found[name] = String((await bucket.get(key))!.body);
  for (const inner of folders) {
    for (const [name, text] of Object.entries(await objectsUnder(lake, `${folder}/${inner}`)))
      found[`${inner}/${name}`] = text;
  }
  return found;
}

describe.skipIf(!newLake)('a lake in a bucket', () => {
  test('is ingested, queried, reverted and exported from any machine', async () => {
    const lake = newLake!();
    const [one, other] = [machine(lake), machine(lake)];
    const files = { 'a+b 2026-03-01.csv': csv('A1 B2'), 'ä_2026-03-02.csv': csv('A3') };
    await one.ingest({ 'a+b 2026-03-01.csv': csv('A1 B2') });
    await drop(lake, { 'ä_2026-03-02.csv': csv('A3') });
    await other.ingest({}, { dryRun: true });
    expect(await other.rows()).toBe('A1 B2');
    await other.ingest();
    expect(await one.rows()).toBe('A3');
    expect([await objectsUnder(lake, LAND), await objectsUnder(lake, INGESTED)]).toEqual([
      {},
      files,
    ]);

    const target = scratchFolder();
    for await (const { reason } of exportEntity(one.opened, 'stock', target))
      expect(reason).toBeNull();
    expect(filesUnder(target)).toEqual(files);
    await revert(one.opened, 'stock', 2);
    expect(await other.rows()).toBe('A1 B2');
    await other.ingest({ 'ä_2026-03-02.csv': csv('A4') });
    expect(await objectsUnder(lake, INGESTED)).toEqual({
      ...files,
      'batch-3/ä_2026-03-02.csv': csv('A4'),
    });
    expect([filesUnder(one.lake), filesUnder(other.lake)]).toEqual([{}, {}]);
  });

  test('holds a bad file, a repeated name and a folder, and takes a correction', async () => {
    const lake = newLake!();
    const project = machine(lake, INTRADAY);
    await project.ingest({ 'a.csv': csv('A1') });
    await drop(lake, { 'a.csv': csv('A2'), 'b.csv': csv('Bx'), 'sub/c.csv': csv('C3') });
    await project.ingest();
    expect(await project.statuses()).toEqual([
      'a.csv held',
      'a.csv staged',
      'b.csv held',
      'sub held',
    ]);
    expect((await project.run(['doctor'])).stdout).toContain('Land holds 3 files back');
    await project.ingest({ 'b.csv': csv('B2') });
    expect(await project.rows()).toBe('A1 B2');
    expect(Object.values(await objectsUnder(lake, LAND)).sort()).toEqual([
      csv('A2'),
      csv('Bx'),
      csv('C3'),
    ]);
  });

  test.each([
    ['before it is claimed', '/claimed/', '', {}],
    ['while its batch commits', '/_delta_log/', 'A1', { 'a.csv': csv('A1') }],
  ])('keeps a file that takes the name %s', async (_, moment, rows, archived) => {
    const lake = newLake!();
    await drop(lake, { 'a.csv': csv('A1') });
    const racing = await through(lake, async ({ method, url }, pass) => {
      if (method === 'PUT' && url!.includes(moment)) await drop(lake, { 'a.csv': csv('B2') });
      return pass();
    });
    await machine(racing).ingest();
    expect(await machine(lake).rows()).toBe(rows);
    expect([await objectsUnder(lake, LAND), await objectsUnder(lake, INGESTED)]).toEqual([
      { 'a.csv': csv('B2') },
      archived,
    ]);
  });

  test('has all of a delivery or none, wherever its machine is cut off', async () => {
    const files = { 'a.csv': csv('A1'), 'b.csv': csv('B2') };
    const outcomes = new Set<string>();
    for (let allowed = 0, wasCut = true; wasCut; allowed++) {
      const lake = newLake!();
      let changes = 0;
      const failing = await through(lake, async ({ method, url }, pass) => {
        if (method !== 'GET' && method !== 'HEAD' && !url!.includes('/trial-')) changes++;
        return changes > allowed ? 403 : pass();
      });
      await machine(failing)
        .ingest(files, { asOf: '2026-03-01' })
        .catch(() => {});
      wasCut = changes > allowed;

      // Instead of waiting for it to run out.
      await bucketOf(lake).remove('_lakeweir/stock/lease');
      const next = machine(lake);
      await next.ingest();
      const rows = await next.rows('stage.stock');
      outcomes.add(rows);
      expect((await next.batches()).map(({ asOf }) => asOf)).toEqual(rows ? ['2026-03-01'] : []);
      expect([await objectsUnder(lake, LAND), await objectsUnder(lake, INGESTED)]).toEqual([
        {},
        rows ? files : {},
      ]);
    }
    expect([...outcomes]).toEqual(['', 'A1 B2']);
  }, 120_000);

  test('a worker and the doctor refuse a store that ignores conditions, or a wrong key', async () => {
    const lake = newLake!();
    const careless = await through(lake, async (_, pass) => {
      const reply = await pass();
      return reply.statusCode === 412 ? 200 : reply;
    });
    const faults: [Lake, string][] = [
      [careless, 'ignores If-None-Match'],
      [{ ...lake, secretAccessKey: 'wr0ng-key' }, 'SignatureDoesNotMatch'],
    ];
    for (const [faulty, message] of faults) {
      for (const command of ['run', 'doctor']) {
        const { code, stdout, stderr } = await machine(faulty).run([command]);
        expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(message)]);
        expect(stdout + stderr).not.toContain(faulty.secretAccessKey);
      }
    }
  });

  test.skipIf(KAFKA_JSON.missing || !postgres)('serves workers that share no disk', async () => {
    const lake = newLake!();
    const { url: database, drop: dropDatabase } = await freshDatabase(postgres!);
    const localTables = {
      stock_local: { source: 'stock', database, keep: 'history', trigger: 'staged' },
    };
    const project = new LakeProject(INTRADAY, {
      ...KAFKA_JSON.settings,
      lake: { url: lake.url, endpoint: lake.endpoint },
      localTables,
    });
    const env = {
      AWS_ACCESS_KEY_ID: lake.accessKeyId,
      AWS_SECRET_ACCESS_KEY: lake.secretAccessKey,
      AWS_SESSION_TOKEN: '',
    };
    const names = Array.from({ length: 12 }, (_, at) => `${at}.csv`);
    const workers = ['one', 'other'].map((data) => project.start(['run', '--data', data], { env }));
    const archived = async (): Promise<string[]> => Object.keys(await objectsUnder(lake, INGESTED));
    for (const [at, name] of names.entries()) {
      await drop(lake, { [name]: csv(`${'K'.repeat(at + 1)}${at}`) });
      if (at === 5) await expect.poll(archived, { timeout: 30_000 }).toHaveLength(6);
    }
    await expect.poll(archived, { timeout: 30_000 }).toHaveLength(names.length);
    for (const worker of workers) worker.process.kill('SIGTERM');
    for (const worker of workers)
      expect(await worker.outcome).toMatchObject({
        code: 0,
        stderr: expect.not.stringContaining('"error"'),
      });

    expect((await project.start(['run', '--drain', '--data', 'third'], { env }).outcome).code).toBe(
      0,
    );
    const { stdout } = await project.start(['view', 'stock_local', '--json'], { env }).outcome;
    expect(stdout.trim().split('\n')).toHaveLength(names.length);
    const audited = (await project.json('read', 'audit')).filter(({ kind }) => kind === 'DIQM');
    expect(audited.map(({ file }) => file).sort()).toEqual(names.sort());
    await dropDatabase();
  });
});
