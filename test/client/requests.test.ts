import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { firstValueFrom } from 'rxjs';
import { expect, test } from 'vitest';
import { type Events, RunFailedError } from '../../src/index.js';
import { EMBEDDED, KAFKA_AVRO } from '../support/project.js';
import { all, LibraryProject } from './library-project.js';

const LAND = '.lakeweir/lake/SDL/Land/orders';
const TOPOLOGY = {
  entities: { orders: { key: ['id'], columns: { id: 'int' }, settle: '100ms' } },
  localTables: { local: { source: 'orders' } },
};

for (const log of [EMBEDDED, KAFKA_AVRO]) {
  test.skipIf(log.missing)(`a file is announced, populated and cleared on ${log.log}`, async () => {
    const project = new LibraryProject(log, TOPOLOGY);
    const client = await project.connect();
    mkdirSync(join(project.folder, LAND), { recursive: true });
    project.file(`${LAND}/a.csv`, 'id\n1\n2\n3\n');
    // Only the announcement gives the file this date.
    await client.announce('orders', 'a.csv', { asOf: '2026-03-04' });
    const running = client.run();
    const { value: batch } = await firstValueFrom(
      client.events('audit.dpqm', { group: 'first' }).observe(),
    );
    expect(batch).toMatchObject({ entity: 'orders', asOf: '2026-03-04', staged: 3 });

    const before = new Date();
    const steps: string[] = [];
    const populated = await client.populate('local', {
      requestId: 'r1',
      onProgress: ({ status }) => steps.push(status),
    });
    expect([populated, steps[0]]).toMatchObject([{ status: 'completed', inserted: 3 }, 'started']);
    expect(await client.populate('local', { requestId: 'r1' })).toEqual(populated);
    await expect(client.populate('local', { upTo: 1e12 })).rejects.toThrow(RunFailedError);
    expect(await client.clear('local', { after: before })).toMatchObject({ removed: 3 });

    const read = <Kind extends keyof Events>(kind: Kind): Promise<Events[Kind][]> =>
      all(client.events(kind, { group: 'g', drain: true }));
    expect((await read('land'))[0]).toMatchObject({ file: 'a.csv', mode: null });
    expect(await read('audit.diqm')).toMatchObject([{ file: 'a.csv', status: 'staged', bytes: 9 }]);
    expect(await read('commands')).toMatchObject([
      { _id: 'r1' },
      { upTo: 1e12 },
      { operation: 'clear' },
    ]);
    expect((await read('audit.runs')).map(({ kind, status }) => `${kind} ${status}`)).toEqual([
      'populate completed',
      'populate failed',
      'clear completed',
    ]);
    expect((await read('populate')).at(-1)).toMatchObject({ status: 'failed' });
    expect((await read('clear')).at(-1)).toMatchObject({ status: 'completed' });
    await client.close();
    await running;
  });
}

test('a request outlasts the wait for it', async () => {
  const client = await new LibraryProject(EMBEDDED, TOPOLOGY).connect();
  const signal = AbortSignal.timeout(500);
  await expect(client.populate('local', { requestId: 'r1', signal })).rejects.toThrow(
    'ask again with requestId "r1"',
  );
  await client.run({ drain: true });
  expect(await client.populate('local', { requestId: 'r1' })).toMatchObject({ inserted: 0 });
});

test('a wrong announcement or request is refused, and nothing is sent', async () => {
  const client = await new LibraryProject(EMBEDDED, TOPOLOGY).connect();
  for (const [call, message] of [
    [() => client.announce('order', 'a.csv'), 'Did you mean orders?'],
    [() => client.announce('orders', 'exports/a.csv'), 'without a folder'],
    [() => client.announce('orders', 'a.csv', { asOf: '4/3/26' }), 'not a date like'],
    [
      () => client.announce('orders', 'a.csv', { mode: 'daily' as never }),
      'end-of-day or intraday',
    ],
    [() => client.populate('locl'), 'Did you mean local?'],
    [() => client.populate('local', { requestId: '' }), '1 to 200'],
    [() => client.populate('local', { upTo: 1.5 }), 'not a long'],
    [() => client.clear('local', { after: '2026-03-04T08:00' }), 'has no offset'],
  ] as const) {
    await expect(call()).rejects.toThrow(message);
  }
  for (const kind of ['land', 'commands'] as const) {
    expect(await all(client.events(kind, { group: 'g', drain: true }))).toEqual([]);
  }
});
