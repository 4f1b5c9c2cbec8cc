import * as fc from 'fast-check';
import { bufferCount, firstValueFrom, lastValueFrom, map, retry, tap, toArray } from 'rxjs';
import { describe, expect, test } from 'vitest';
import { AckWindow } from '../../src/client/ack-window.js';
import type { Page } from '../../src/client/pages.js';
import type { AnyTuple, Delivery, Lakeweir } from '../../src/index.js';
import { systemClock } from '../../src/time/clock.js';
import { parcelsOf } from '../log/records.js';
import { EMBEDDED, KAFKA_AVRO, KAFKA_JSON } from '../support/project.js';
import { all, ECHO, LibraryProject, upTo } from './library-project.js';

const waiting = async (client: Lakeweir, group = 'g'): Promise<unknown[]> =>
  (await all(client.tuples('echo', { group, drain: true }))).map(({ n }) => n);

const PATIENT = { timeout: 30_000 };

for (const log of [EMBEDDED, KAFKA_AVRO]) {
  describe.skipIf(log.missing)(`on ${log.log}`, () => {
    test('a group goes on with the first record that it has not handled', async () => {
      const client = await new LibraryProject(log).withTuples(2500);
      for await (const { n } of client.tuples('echo', { group: 'g' })) if (n === 1100) break;

      const stop = new AbortController();
      const seen: unknown[] = [];
      for await (const { n } of client.tuples('echo', { group: 'g', signal: stop.signal })) {
        if (seen.push(n) === 2) stop.abort();
        await systemClock.sleep(5);
      }
      expect(seen).toEqual([1100, 1101]);

      const sizes: number[] = [];
      for await (const batch of client.tuples('echo', { group: 'g' }).batches()) {
        if (sizes.push(batch.length) === 2) break;
      }
      expect(sizes).toEqual([1000, 398]);
      expect(await waiting(client)).toEqual(upTo(2500, 2102));
      expect(await waiting(client)).toEqual([]);
      expect(await waiting(client, 'other')).toEqual(upTo(2500));
    });

    test('a consumer that is killed has saved what it handled, and no more', async () => {
      const project = new LibraryProject(log, ECHO);
      if ('kafka' in log.settings) {
        project.setTopology({
          ...ECHO,
          kafka: { ...(log.settings.kafka as object), sessionTimeout: '2s' },
        });
      }
      const client = await project.withTuples(10);
      await project.program(`
        for await (const { n } of client.tuples('echo', { group: 'g' })) {
          if (n < 4) continue;
          await new Promise((resolve) => setTimeout(resolve, 2000));
          process.kill(process.pid, 'SIGKILL');
        }`).outcome;
      expect(await waiting(client)).toEqual(upTo(10, 4));
    });

    test('a new group can begin at the end, and keeps that place', async () => {
      const client = await new LibraryProject(log).withTuples(3);
      expect(await all(client.tuples('echo', { group: 'g', from: 'end', drain: true }))).toEqual(
        [],
      );
      await (await client.writer('t')).write({ id: 'a', n: 3 });
      await client.run({ drain: true });
      expect(await waiting(client)).toEqual([3]);
    });

    test('an Observable stops at its window, and saves only up to the first missing ack', async () => {
      const client = await new LibraryProject(log).withTuples(50);
      const held: Delivery<AnyTuple>[] = [];
      const stream = client.tuples('echo', { group: 'g' });
      const subscription = stream.observe({ window: 5 }).subscribe((each) => held.push(each));
      await expect.poll(() => held.length, PATIENT).toBe(5);
      for (const index of [4, 3, 1, 0, 0]) held[index]!.ack();
      await systemClock.sleep(300);
      expect(held.length).toBe(7);
      subscription.unsubscribe();
      expect(await waiting(client)).toEqual(upTo(50, 2));
    });

    test('an Observable can be retried, and acknowledged as it completes', async () => {
      const client = await new LibraryProject(log).withTuples(25);
      let failures = 1;
      const groups = client
        .tuples('echo', { group: 'g', drain: true })
        .observe()
        .pipe(
          tap(({ value }) => {
            if (value.n === 15 && failures-- > 0) throw new Error('the handler failed');
          }),
          bufferCount(10),
          tap((group) => group.forEach(({ ack }) => void ack())),
          retry(1),
          map((group) => group.map(({ value }) => value.n)),
          toArray(),
        );
      expect((await lastValueFrom(groups)).flat()).toEqual(upTo(25));
      await systemClock.sleep(0);
      expect(await waiting(client)).toEqual([]);
    });

    test('an unreadable record stops the group before it, unless it is taken', async () => {
      const project = new LibraryProject(log);
      const client = await project.withTuples(0);
      const topics = await project.workspace().topics();
      const values = [
        '{"id":"a","n":1,"_id":"1"}',
        '{"id":"a","n":"x"}',
        '{"id":"a","n":2,"_id":"2"}',
      ];
      await topics.log.publish(parcelsOf(await topics.ensure('tuples.echo'), values));
      const seen: unknown[] = [];
      const read = async (onUnreadable?: (error: { offset: number }) => void): Promise<void> => {
        for await (const { n } of client.tuples('echo', { group: 'g', drain: true, onUnreadable }))
          seen.push(n);
      };
      await expect(read()).rejects.toThrow('tuples.echo partition 0 offset 1: column n');
      await expect(read()).rejects.toThrow('onUnreadable');
      await read(({ offset }) => seen.push(`offset ${offset}`));
      expect(seen).toEqual([1, 'offset 1', 2]);
    });

    test('expired rows and dead letters come as objects', async () => {
      const project = new LibraryProject(log, {
        tables: {
          t: { key: ['id'], columns: { id: 'string', a: 'long', b: 'int' }, lifetime: '50ms' },
        },
        monitors: { both: { table: 't', watch: ['a', 'b'] } },
      });
      const client = await project.connect();
      await (await client.writer('t')).write({ id: 'x', a: 1 });
      const topics = await project.workspace().topics();
      await topics.log.publish(parcelsOf(await topics.ensure('writes.t'), ['junk']));
      void client.run();
      const expired = await firstValueFrom(client.expired('both', { group: 'g' }).observe());
      expect(expired.value).toMatchObject({
        id: 'x',
        a: 1n,
        b: null,
        _missing: ['b'],
        _reason: 'lifetime',
      });
      const letter = await firstValueFrom(client.events('dead-letters', { group: 'g' }).observe());
      expect(letter.value).toMatchObject({
        value: 'junk',
        offset: expect.any(Number),
        entity: null,
      });
    });
  });
}

for (const log of [KAFKA_JSON, KAFKA_AVRO]) {
  test.skipIf(log.missing)(`consumers outlive added columns on ${log.log}`, async () => {
    const project = new LibraryProject(log);
    const older = await project.withTuples(1);
    const columns = {
      price: 'decimal(8,2)',
      id: 'string',
      at: 'timestamp',
      n: 'int',
      note: 'string',
    };
    project.setTopology({ ...log.settings, ...ECHO, tables: { t: { key: ['id'], columns } } });
    const newer = await project.connect();
    const write = { price: '1.50', id: 'k0', at: '2026-03-04T08:00:00.000Z', n: 1, note: 'é' };
    await (await newer.writer('t')).write(write);
    await newer.run({ drain: true });
    const _id = expect.any(String);
    expect(await all(older.tuples('echo', { group: 'old', drain: true }))).toEqual([
      { id: 'k0', n: 0, _id },
      { id: 'k0', n: 1, _id },
    ]);
    expect(await all(newer.tuples('echo', { group: 'new', drain: true }))).toEqual([
      { price: null, id: 'k0', at: null, n: 0, note: null, _id },
      { ...write, _id },
    ]);
  });
}

describe.skipIf(KAFKA_JSON.missing)('in a group on Kafka', () => {
  test('members that come and go share the records and miss none', async () => {
    const client = await new LibraryProject(KAFKA_JSON).withTuples(4000, 16);
    const seen = [new Set<unknown>(), new Set<unknown>()] as const;
    const consume = async (own: Set<unknown>, until: () => boolean): Promise<void> => {
      for await (const { n } of client.tuples('echo', { group: 'g' })) {
        own.add(n);
        if (until()) return;
        // The first is slow until the second has had its turn.
        if (seen[1].size < 100) await systemClock.sleep(10);
      }
    };
    const first = consume(seen[0], () => new Set([...seen[0], ...seen[1]]).size === 4000);
    await expect.poll(() => seen[0].size, PATIENT).toBeGreaterThan(0);
    await consume(seen[1], () => seen[1].size === 100);
    await first;
    expect([...seen[1]].filter((n) => seen[0].has(n)).length).toBeLessThan(80);
  });

  test('a handler that never waits still lets offsets be saved', async () => {
    const project = new LibraryProject(KAFKA_JSON);
    const client = await project.withTuples(900);
    await project.program(`
      for await (const { n } of client.tuples('echo', { group: 'g' })) {
        for (const until = Date.now() + 3; Date.now() < until; );
        if (n === 899) process.exit();
      }`).outcome;
    const topics = await project.workspace().topics();
    const job = {
      name: topics.qualified('consumer.g.tuples.echo'),
      input: topics.qualified('tuples.echo'),
      partitions: 2,
    };
    await client.close();
    expect(
      Math.max(...(await topics.log.progress(job)).map((offset) => offset ?? 0)),
    ).toBeGreaterThan(100);
  });
});

test('wrong names and options are refused at the call', async () => {
  const client = await new LibraryProject(EMBEDDED).connect();
  await expect(client.writer('tt')).rejects.toThrow('no table "tt". Did you mean t?');
  expect(() => client.tuples('eco', { group: 'g' })).toThrow('Did you mean echo?');
  expect(() => client.events('audit' as never, { group: 'g' })).toThrow('or audit.diqm or');
  expect(() => client.tuples('echo', undefined as never)).toThrow('name a group');
  expect(() => client.tuples('echo', { group: 'g', from: 'latest' as never })).toThrow(
    'start or end',
  );
  expect(() => client.tuples('echo', { group: 'g' }).observe({ window: 0 })).toThrow('1 or more');
});

test('progress is the longest acknowledged prefix, in whatever order acks come', async () => {
  const follows = fc.property(fc.array(fc.nat(19), { maxLength: 80, size: 'max' }), (order) => {
    let progress = 0;
    const page = { handled: (count: number) => (progress = count) } as unknown as Page<unknown>;
    const window = new AckWindow();
    const acks = upTo(20).map((index) => window.add(page, index + 1));
    for (const [step, index] of order.entries()) {
      acks[index]!();
      const prefix = upTo(21).find((each) => !order.slice(0, step + 1).includes(each))!;
      expect([progress, window.size]).toEqual([prefix, 20 - prefix]);
    }
  });
  await fc.assert(follows, { seed: 1 });
});
