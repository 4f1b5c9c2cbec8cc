import { connect as dialTcp, type Socket } from 'node:net';
import { describe, expect, test } from 'vitest';
import type { Writer } from '../../src/client/api.js';
import { Outlets } from '../../src/client/outlets.js';
import { createLogger } from '../../src/diagnostics/logger.js';
import { Topics } from '../../src/events/topics.js';
import { BadDataError, BufferFullError } from '../../src/index.js';
import { systemClock } from '../../src/time/clock.js';
import { UTC } from '../../src/time/time-zone.js';
import { type Fate, faultyDial, inTurn, PRODUCE } from '../log/faulty-network.js';
import { kafkaLog, valuesOf } from '../log/records.js';
import { kafka } from '../services/available.js';
import { EMBEDDED, KAFKA_AVRO, uniqueName } from '../support/project.js';
import { LibraryProject, upTo } from './library-project.js';

const written = async (project: LibraryProject): Promise<unknown[]> =>
  (await project.json('read', 'writes.t')).map(({ n }) => n);

for (const log of [EMBEDDED, KAFKA_AVRO]) {
  describe.skipIf(log.missing)(`on ${log.log}`, () => {
    test('a bad write throws at its call and spoils no other', async () => {
      const project = new LibraryProject(log);
      const writer = await (await project.connect()).writer('t');
      const first = writer.write({ id: 'a', n: 1 });
      for (const [write, message] of [
        [{ id: 'a', n: 'x' }, 'Table t, column n: the string "x" is not an int.'],
        [{ id: 'a', m: 2 }, 'there is no column "m". Did you mean n?'],
        [{ n: 2 }, 'column id is missing'],
        [{ id: 'a'.repeat(2 ** 20) }, 'over the limit of 1 MiB'],
      ] as const) {
        expect(() => writer.write(write)).toThrow(message);
      }
      await Promise.all([first, writer.write({ id: 'a', n: 3 })]);
      expect(await written(project)).toEqual([1, 3]);
    });

    test('writeAll keeps order over many batches, and says how far it got', async () => {
      const project = new LibraryProject(log);
      const writer = await (await project.connect()).writer('t');
      const writes = upTo(50_000).map((n) => ({ id: 'a', n }));
      await expect(
        writer.writeAll([...writes, { id: 1 }, { id: 'a', n: -1 }]),
      ).rejects.toMatchObject({
        stored: 50_000,
        outcome: 'not-stored',
        cause: expect.any(BadDataError),
      });
      async function* more(): AsyncGenerator<object> {
        yield { id: 'a', n: 50_000 };
      }
      expect([await writer.writeAll(more()), await writer.writeAll([])]).toEqual([1, 0]);
      expect(await written(project)).toEqual(upTo(50_001));
    });

    test('close flushes, ends streams and runs, and lets the process exit', async () => {
      const project = new LibraryProject(log);
      const { outcome } = project.program(`
        const running = client.run();
        const writer = await client.writer('t');
        writer.write({ id: 'a', n: 0 });
        client.expired('echo', { group: 'g' }).observe().subscribe();
        for await (const tuple of client.tuples('echo', { group: 'g' })) {
          writer.write({ id: 'a', n: 1 });
          await client.close();
        }
        await running;
        try { writer.write({ id: 'a', n: 2 }); } catch (error) { console.log(error.message); }
        setTimeout(() => console.log('kept alive'), 1500).unref();`);
      const stdout = 'The connection was closed. Call connect again.\n';
      expect(await outcome).toEqual({ code: 0, stdout, stderr: '' });
      expect(await written(project)).toEqual([0, 1]);
    });
  });
}

test('a process that exits on unacknowledged writes says so, and fails', async () => {
  const { outcome } = new LibraryProject(EMBEDDED).program(
    `(await client.writer('t')).write({ id: 'a' }); process.exit();`,
  );
  expect(await outcome).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('acknowledged 1 write.'),
  });
});

test('a failed write that nobody awaits ends the process, though its batch was awaited', async () => {
  const { outcome } = new LibraryProject(EMBEDDED).program(`
    const writer = await client.writer('t');
    const { DatabaseSync } = await import('node:sqlite');
    new DatabaseSync('.lakeweir/log/log.db').exec('DROP TABLE segments');
    writer.write({ id: 'a' });
    await writer.write({ id: 'b' }).catch(() => {});`);
  expect(await outcome).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('was not stored'),
  });
});

test('the root loads no DuckDB, and no database driver for Kafka', async () => {
  const { outcome } = new LibraryProject({
    ...EMBEDDED,
    settings: { kafka: { brokers: '127.0.0.1:1' } },
  }).program(`
    const { createRequire } = await import('node:module');
    const { readFileSync } = await import('node:fs');
    // A chunk of the bundle names the files that went into it.
    const loaded = Object.keys(createRequire(import.meta.url).cache).map((file) => file + readFileSync(file)).join();
    console.log(['kafkajs', '@duckdb', 'pg'].filter((name) => loaded.includes('node_modules/' + name + '/')), loaded.includes('node:sqlite'));`);
  expect((await outcome).stdout).toBe("[ 'kafkajs' ] false\n");
});

describe.skipIf(!kafka)('when the network fails', () => {
  async function writerOn(
    dial: (host: string, port: number) => Socket,
    timeoutMs: number,
  ): Promise<{ writer: Writer<object>; stored: () => Promise<unknown[]> }> {
    const log = kafkaLog({ dial });
    const topics = new Topics({
      prefix: uniqueName(),
      log,
      zone: UTC,
      partitions: 1,
      retentionMs: 3_600_000,
    });
    const outlets = new Outlets(
      { topics, clock: systemClock, logger: createLogger('silent') },
      timeoutMs,
    );
    const columns = [{ name: 'n', type: { kind: 'int' } }] as const;
    const writer = await outlets.writer({ name: 't', key: [], columns });
    const stored = async (): Promise<unknown[]> => {
      await outlets.close();
      const [values] = await valuesOf(kafkaLog(), await topics.ensure('writes.t'));
      return values!.map((value) => JSON.parse(value).n);
    };
    return { writer, stored };
  }

  test.each<Fate>(['lose-reply', 'lose-request'])(
    'a write that meets %s is stored once',
    async (fate) => {
      const fates = [fate, fate, 'pass' as const, fate];
      const { writer, stored } = await writerOn(faultyDial(inTurn(PRODUCE, fates)), 30_000);
      await writer.write({ n: 1 });
      await writer.write({ n: 2 });
      expect([fates, await stored()]).toEqual([[], [1, 2]]);
    },
  );

  test('an unanswered write is in doubt, those behind it are not sent, and the writer goes on', async () => {
    let fate: Fate = 'pass';
    const dial = faultyDial((apiKey) => (apiKey === PRODUCE ? fate : 'pass'));
    const { writer, stored } = await writerOn(dial, 2500);
    await writer.write({ n: 0 });
    fate = 'lose-reply';
    const doubtful = writer.write({ n: 1 }).catch((error) => error);
    await systemClock.sleep(20);
    await expect(writer.write({ n: 2 })).rejects.toMatchObject({ outcome: 'not-stored' });
    expect(await doubtful).toMatchObject({
      outcome: 'unknown',
      message: expect.stringContaining('may make a duplicate'),
    });
    fate = 'pass';
    await writer.write({ n: 3 });
    expect(await stored()).toEqual([0, 1, 3]);
  });

  test('without a broker, memory is bounded and writes fail as not stored', async () => {
    let isAway = false;
    const dial = (host: string, port: number): Socket => {
      const socket = dialTcp(port, host);
      return isAway ? socket.destroy(new Error('cut by the test')) : socket;
    };
    const { writer, stored } = await writerOn(dial, 500);
    isAway = true;
    let pulled = 0;
    function* endless(): Generator<object> {
      for (;;) yield { n: pulled++ };
    }
    await expect(writer.writeAll(endless())).rejects.toMatchObject({
      stored: 0,
      outcome: 'not-stored',
    });
    expect(pulled).toBeLessThan(50_000);

    const ignore = (): void => {};
    expect(() => {
      for (let n = 0; n < 400_000; n++) writer.write({ n }).catch(ignore);
    }).toThrow(BufferFullError);
    await expect(writer.flush()).rejects.toThrow('safe to make again');
    isAway = false;
    expect(await stored()).toEqual([]);
  });
});
