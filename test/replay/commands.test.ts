import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import {
  EMBEDDED,
  KAFKA_AVRO,
  Project,
  parseLines,
  toLines,
  uniqueName,
} from '../support/project.js';
import { byId, drain, PAIRS, pairsWith, produce } from './fast-project.js';

const COLUMNS = { ...PAIRS.tables.t.columns, price: 'decimal(12,2)', at: 'timestamp' };
const TOPOLOGY = { snapshotInterval: '200ms', ...pairsWith({ maxQueue: 2 }, { columns: COLUMNS }) };
const IDS = ['p', 'q', 'r', 's', 't'];

/** Two runs, with keys pending between them. */
async function incident(
  settings: object,
): Promise<{ project: Project; between: string; live: Record<string, unknown>[] }> {
  const project = new Project({ ...settings, ...TOPOLOGY, partitions: 2 });
  const first = IDS.flatMap((id) => [
    { id, a: 0, b: 0 },
    { id, a: 1, price: '1.50', at: '2026-03-04T08:00:00.000001Z' },
  ]);
  await project.ok(['write', 't'], toLines(first));
  await project.ok(['run', '--drain']);
  await delay(250);
  const between = new Date().toISOString();
  const workspace = project.workspace();
  await produce(workspace, 'writes.t', [
    ...IDS.map((id) => ({ id, b: 2 })),
    ...[1, 2, 3].map((a) => ({ id: 'z', a })),
    { id: 'z', b: 'x' },
  ]);
  await project.ok(['run', '--drain']);
  const live = byId([
    ...(await project.json('read', 'tuples.m')),
    ...(await project.json('read', 'expired.m')),
  ]);
  expect(live).toHaveLength(11);
  return { project, between, live };
}

describe.each([EMBEDDED, KAFKA_AVRO])('on $log', ({ settings, missing }) => {
  test.skipIf(missing)(
    'replay prints, saves, publishes and compares',
    async () => {
      const { project, between, live } = await incident(settings);
      expect(byId(await project.json('replay', 'm'))).toEqual(live);
      await project.ok(['replay', 'm', '--from', between, '--output', 'out.jsonl']);
      const saved = parseLines(readFileSync(join(project.folder, 'out.jsonl'), 'utf8'));
      expect(byId(saved)).toEqual(live.filter(({ b }) => b !== 0));

      const topic = uniqueName();
      expect(await project.json('replay', 'm', '--topic', topic)).toMatchObject([
        { tuples: 10, expired: 1 },
      ]);
      expect(
        byId([
          ...(await project.json('read', topic)),
          ...(await project.json('read', `${topic}.expired`)),
        ]),
      ).toEqual(live);
      const refused = await project.run(['replay', 'm', '--topic', `${project.name}.tuples.m`]);
      expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('live topology') });

      expect(await project.run(['replay', 'm', '--diff', '--from', between])).toEqual({
        code: 0,
        stdout: '',
        stderr: '0 added, 0 dropped, 0 altered, 6 the same.\n',
      });
      project.file(
        'changed.yaml',
        stringify({ name: 'other', ...pairsWith({}, { columns: COLUMNS }) }),
      );
      const diff = await project.run(['replay', 'm', '--diff', '--with', 'changed.yaml', '--json']);
      expect(diff.code).toBe(1);
      expect(parseLines(diff.stdout)).toMatchObject([
        { _change: 'dropped', id: 'z', a: 1, _reason: 'maxQueue' },
      ]);
      expect(await project.json('read', 'tuples.m')).toHaveLength(10);
    },
    90_000,
  );

  test.skipIf(missing)(
    'a recording replays on another embedded log to the same rows',
    async () => {
      const { project, between, live } = await incident(settings);
      const file = join(project.folder, 'incident.rec');
      await project.ok(['record', file]);
      const laptop = new Project(TOPOLOGY);
      await laptop.ok(['load', file]);
      expect(byId(await laptop.json('replay', 'm'))).toEqual(live);
      expect(await laptop.json('read', 'tuples.m')).toEqual(await project.json('read', 'tuples.m'));
      expect(await laptop.json('explain', 'm', 'p')).toEqual(
        JSON.parse(
          JSON.stringify(await project.json('explain', 'm', 'p')).replaceAll(
            project.name,
            laptop.name,
          ),
        ),
      );
      expect(await laptop.run(['load', file])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('already has records'),
      });
      // A worker goes on from the recorded state.
      await laptop.ok(['write', 't'], toLines([{ id: 'z', b: 9 }]));
      await laptop.ok(['run', '--drain']);
      expect((await laptop.json('read', 'tuples.m')).filter(({ id }) => id === 'z')).toMatchObject([
        { a: 2, b: 9 },
      ]);
      expect((await laptop.run(['replay', 'm', '--diff'])).stderr).toContain(
        '0 added, 0 dropped, 0 altered, 12 the same',
      );

      await project.ok(['record', file, '--from', between]);
      const partial = new Project(TOPOLOGY);
      await partial.ok(['load', file]);
      expect(await partial.run(['replay', 'm'])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('earliest exact start'),
      });
      for (const from of [between, 'earliest'])
        expect(byId(await partial.json('replay', 'm', '--from', from))).toEqual(
          live.filter(({ b }) => b !== 0),
        );
      expect((await partial.run(['replay', 'm', '--diff', '--from', 'earliest'])).code).toBe(0);
    },
    90_000,
  );
});

test('explain tells what became of each write', async () => {
  const columns = { id: 'string', line: 'int', a: 'int', b: 'int', note: 'string' };
  const project = new Project(pairsWith({ onRepeat: 'replace' }, { columns, key: ['id', 'line'] }));
  const workspace = project.workspace();
  const writes = [
    { a: 1 },
    { a: 2, note: 'hot' },
    { b: 3 },
    { a: 4 },
    { b: 'five' },
    { line: 8, b: 6 },
  ];
  await produce(
    workspace,
    'writes.t',
    writes.map((write) => ({ id: 'p', line: 7, ...write })),
  );
  await drain(workspace);
  const printed = await project.ok(['explain', 'm', 'p', '7']);
  expect(printed.replace(/ at [\d:.TZ-]+Z/g, '').split('\n')).toEqual([
    'write 0:0: a=1 replaced by a newer value',
    'write 0:1: a=2 in m-0-2; note=hot in m-0-2',
    'write 0:2: b=3 in m-0-2',
    '  tuple m-0-2: a=2 from 0:1; b=3 from 0:2; note=hot from 0:1',
    'write 0:3: a=4 waiting',
    `dead letter ${project.name}.writes.t-0-4, waiting: column b: the string "five" is not an int`,
    'The key gave 1 tuple. It is waiting for b. 1 write went to dead letters.',
    '',
  ]);
  expect(await project.json('explain', 'm', '["p", 7]', '--limit', '2')).toMatchObject([
    { earlierSteps: 3, tuples: 1, waitingFor: ['b'] },
  ]);
  expect(await project.ok(['explain', 'm', 'q', '7'])).toBe(
    'No write for this key has reached the monitor.\n',
  );
  for (const key of [['p'], ['p', 'x'], ['["p",7,1]']])
    expect(await project.run(['explain', 'm', ...key])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('has the key id, line'),
    });
}, 30_000);
