import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { OutageError } from '../../src/diagnostics/errors.js';
import { newDataPath } from '../../src/lake/data-file.js';
import { tryLease } from '../../src/lake/s3/bucket-lease.js';
import { BucketStorage } from '../../src/lake/s3/bucket-storage.js';
import { copy, download, upload } from '../../src/lake/s3/transfers.js';
import { mapFew } from '../../src/time/map-few.js';
import { scratchFolder } from '../support/project.js';
import { bucketOf, type Lake, lakes, through } from './test-bucket.js';

const newLake = await lakes();
const storageOf = (lake: Lake, cache = scratchFolder()): BucketStorage =>
  new BucketStorage(bucketOf(lake), 'stage', cache);

describe.skipIf(!newLake)('a bucket', () => {
  test('gives each commit to exactly one of the writers that race for it', async () => {
    const lake = newLake!();
    const writers = Array.from({ length: 8 }, () => storageOf(lake));
    for (let version = 0; version < 20; version++) {
      const wins = await Promise.all(
        writers.map((each, at) => each.create(`${version}.json`, Buffer.from(`${at}`))),
      );
      expect(wins.filter(Boolean)).toHaveLength(1);
      expect(String(await writers[0]!.read(`${version}.json`))).toBe(`${wins.indexOf(true)}`);
    }
  });

  test('knows its own commit when the reply is lost', async () => {
    const lake = newLake!();
    let puts = 0;
    const lossy = await through(lake, async ({ method, url }, pass) => {
      const reply = await pass();
      return method === 'PUT' && url!.endsWith('.json') && puts++ % 2 === 0 ? 'hang up' : reply;
    });
    expect(await storageOf(lossy).create('0.json', Buffer.from('mine'))).toBe(true);
    expect(await storageOf(lossy).create('0.json', Buffer.from('late'))).toBe(false);
    expect(puts).toBe(4);
  });

  test.each(['if-none-match', 'if-match'])(
    'is refused if it ignores %s, before any commit',
    async (header) => {
      const lake = newLake!();
      const careless = await through(lake, async ({ headers }, pass) => {
        const reply = await pass();
        return reply.statusCode === 412 && header in headers ? 200 : reply;
      });
      await expect(storageOf(careless).create('0.json', Buffer.from('x'))).rejects.toThrow(
        'ignores If-None-Match',
      );
      expect(await storageOf(lake).list()).toEqual([]);
    },
  );

  test('tells an outage from a refusal, and never takes either for a missing file', async () => {
    const lake = newLake!();
    await expect(storageOf(await through(lake, async () => 503)).read('a')).rejects.toThrow(
      OutageError,
    );
    await expect(storageOf({ ...lake, secretAccessKey: 'wrong' }).read('a')).rejects.toThrow(
      /SignatureDoesNotMatch\. Check/,
    );
    await expect(storageOf({ ...lake, url: 's3://absent' }).read('a')).rejects.toThrow(
      'NoSuchBucket. Create the bucket',
    );
    expect(await storageOf(lake).read('a')).toBeUndefined();
  });

  test('keeps any name as it is', async () => {
    const bucket = bucketOf(newLake!());
    const name = fc.string({
      unit: fc.constantFrom(...'a +%2F&<>?#=\'"*()!~é日\u{1F600};:@,$[]'),
      minLength: 1,
      maxLength: 10,
    });
    await fc.assert(
      fc.property(name, fc.uuid(), async (middle, folder) => {
        const given = `a${middle}z`;
        await bucket.swap(`${folder}/${given}`, undefined, Buffer.from(given));
        const { objects } = await bucket.list(folder);
        expect([...objects.keys()]).toEqual([given]);
        await copy(bucket, objects.get(given)!, `copies/${given}`, 'label');
        expect(String((await bucket.get(`copies/${given}`))?.body)).toBe(given);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test('lists more than a page', async () => {
    const bucket = bucketOf(newLake!());
    const names = Array.from({ length: 1005 }, (_, at) => `n ${at}`);
    await mapFew(names, (name) => bucket.client.send({ method: 'PUT', key: `many/${name}` }));
    expect([...(await bucket.list('many')).objects.keys()].sort()).toEqual(names.sort());
  });

  test.each([0, 1000, 70 * 2 ** 20])(
    'moves %i bytes unchanged, and only the version that was meant',
    async (size) => {
      const bucket = bucketOf(newLake!());
      const [sent, received] = [join(scratchFolder(), 'sent'), join(scratchFolder(), 'received')];
      writeFileSync(sent, randomBytes(size));
      await upload(bucket, sent, 'first');
      const first = (await bucket.head('first'))!;
      expect(await copy(bucket, first, 'second', 'a label')).toBe(true);
      const second = (await bucket.head('second'))!;
      expect(second.label).toBe('a label');
      expect(await download(bucket, second, received)).toBe(true);
      expect(readFileSync(received).equals(readFileSync(sent))).toBe(true);

      await bucket.swap('first', first.etag, Buffer.from('newer'));
      expect(await copy(bucket, first, 'third', 'a label')).toBe(false);
      expect(await bucket.head('third')).toBeUndefined();
      if (size > 0) expect(await download(bucket, first, received)).toBe(false);
    },
  );

  test('caches data files until they are no longer used', async () => {
    const [lake, cache] = [newLake!(), scratchFolder()];
    const [used, unused] = [newDataPath(0), newDataPath(1)];
    for (const path of [used, unused])
      await storageOf(lake).put(path, (local) => writeFile(local, path));
    const localPaths = await storageOf(lake, cache).localPaths([used, unused]);
    for (const path of localPaths) utimesSync(path, 0, 0);
    await bucketOf(lake).remove(`stage/${used}`);
    expect(readFileSync((await storageOf(lake, cache).localPaths([used]))[0]!, 'utf8')).toBe(used);
    expect(localPaths.map(existsSync)).toEqual([true, false]);
  });

  test('a lease has one holder, lasts while it is renewed, and runs out when it is not', async () => {
    const lake = newLake!();
    let isCutOff = false;
    const holder = bucketOf(await through(lake, async (_, pass) => (isCutOff ? 403 : pass())));
    const take = (bucket = bucketOf(lake)): Promise<(() => Promise<void>) | undefined> =>
      tryLease(bucket, 'lock', 1500);
    const releases = (await Promise.all([take(), take(), take()])).filter(
      (release) => release !== undefined,
    );
    expect(releases).toHaveLength(1);
    await releases[0]!();

    const releaseLost = (await take(holder))!;
    await new Promise((resolve) => setTimeout(resolve, 3000));
    expect(await take()).toBeUndefined();
    isCutOff = true;
    let release: (() => Promise<void>) | undefined;
    await expect.poll(async () => (release = await take()), { timeout: 10_000 }).toBeDefined();
    isCutOff = false;
    await releaseLost();
    expect(await take()).toBeUndefined();
    await release!();
  });
});
