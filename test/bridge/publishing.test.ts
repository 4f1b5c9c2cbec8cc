import { readdirSync, renameSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { revert } from '../../src/app/land-operations.js';
import { csv } from '../land/lake-project.js';
import { uniqueName } from '../support/project.js';
import { FlowProject, feeding } from './flow-project.js';

const DAY_MS = 86_400_000;

/** `= A1` overwrites, `+ A1` appends, `undo` reverts the last batch, and `run` drains. */
async function play(project: FlowProject, steps: readonly string[]): Promise<void> {
  for (const step of steps) {
    const batches = await project.batches();
    if (step === 'run') await project.drain();
    else if (step === 'undo') {
      await revert(
        project.opened,
        'stock',
        batches.findLast(({ status }) => status === 'staged')!.batch,
      );
    } else {
      const mode = step.startsWith('=') ? 'end-of-day' : 'intraday';
      const name = `stock-${uniqueName()}.csv`;
      await project.ingest({ [name]: csv(step.slice(2)) }, { mode, force: true });
    }
  }
}

const KEYLESS = { key: [] };
const DELETES = { deleteWhen: 'qty = 0' };

test.each([
  ['every row of a first load, in order', {}, '= B2 A1', 'B2 A1'],
  ['what an overwrite adds or changes', {}, '= A1 B2 C3, run, = A1 B5 D4', 'A1 B2 C3 B5 D4'],
  [
    'each overwrite in turn, though none was read in time',
    {},
    '= A1, = A2 B1, = A1 B1',
    'A1 A2 B1 A1',
  ],
  [
    'a row that comes back after an overwrite left it out',
    {},
    '= A1 B1, = B1, = A1 B1',
    'A1 B1 A1',
  ],
  [
    'appended changes, which the next overwrite is compared with',
    {},
    '= A1, + A2 B1, = A2 B3',
    'A1 A2 B1 B3',
  ],
  ['nothing for a delete', DELETES, '= A1 B1, + A0, + A1', 'A1 B1 A1'],
  ['without a key, the copies that are new', KEYLESS, '= A1 A1 B1, = A1 B1 A1 A1', 'A1 A1 B1 A1'],
  ['nothing for a revert', {}, '= A1, = B1, run, undo', 'A1 B1'],
  ['nothing that was reverted before its turn', {}, '= A1, run, + B1, undo, + C1', 'A1 C1'],
  [
    'only the corrections of a load that was undone',
    {},
    '= A1, = B1 C9, run, undo, run, = B1 C2',
    'A1 B1 C9 C2',
  ],
  [
    'only the corrections of an append that was undone',
    {},
    '= A1, + B1 C9, run, undo, + B1 C2',
    'A1 B1 C9 C2',
  ],
  ['the right value again after a wrong one', {}, '= A1, = A9, run, undo, = A1', 'A1 A9 A1'],
])('publishes %s', async (_, stock, steps, expected) => {
  const project = new FlowProject(feeding(), stock);
  await play(project, [...steps.split(', '), 'run']);
  expect(await project.published()).toBe(expected);
  expect(await project.lags()).toEqual(['entity stock -> writes.levels: 0']);
});

test('the writes are the changes from batch to batch, whenever the worker runs', async () => {
  const rows = fc.dictionary(fc.constantFrom(...'ABCD'), fc.integer({ min: 1, max: 2 }), {
    minKeys: 1,
  });
  const batch = fc.record({ rows, overwrites: fc.boolean(), runs: fc.boolean() });
  await fc.assert(
    fc.property(fc.array(batch, { minLength: 3, maxLength: 6 }), async (batches) => {
      const project = new FlowProject(feeding());
      const expected: string[] = [];
      let current: Record<string, number> = {};
      for (const { rows, overwrites, runs } of batches) {
        const entries = Object.entries(rows);
        expected.push(
          ...entries.filter(([sku, qty]) => current[sku] !== qty).map((row) => row.join('')),
        );
        current = { ...(overwrites ? {} : current), ...rows };
        const step = `${overwrites ? '=' : '+'} ${entries.map((row) => row.join('')).join(' ')}`;
        await play(project, runs ? [step, 'run'] : [step]);
      }
      await project.drain();
      expect(await project.published()).toBe(expected.join(' '));
    }),
    { seed: 4, numRuns: 5 },
  );
});

test('from: end passes over what is staged, and still compares with it', async () => {
  const project = new FlowProject(feeding({ from: 'end' }));
  await play(project, ['= A1 B1', 'run', '= A1 B2', 'run']);
  expect(await project.published()).toBe('B2');
});

test('a row that makes no write is a dead letter, and the rest go on', async () => {
  const project = new FlowProject(feeding(), {
    key: [],
    columns: { sku: 'string', qty: 'decimal(12,1)' },
  });
  await project.ingest({ 'a.csv': 'sku,qty\nA,1\n,2\nC,2.5\nD,9999999999\nE,5\n' });
  await project.drain();
  expect(await project.published()).toBe('A1 E5');
  expect(
    (await project.read('dead-letters')).map(({ entity, reason, value }) => [
      entity,
      reason,
      value,
    ]),
  ).toEqual([
    [
      'stock',
      'The row with _seq 2 makes no write to levels: column item is missing: sku is null',
      '{"item":null,"count":"2.0"}',
    ],
    [
      'stock',
      expect.stringContaining('column count: "2.5" is not an int'),
      '{"item":"C","count":"2.5"}',
    ],
    ['stock', expect.stringContaining('"9999999999.0" is not an int'), expect.any(String)],
  ]);
});

test("an entity may be listed twice, and Stage's own columns may be mapped", async () => {
  const sources = [
    { entity: 'stock', map: { item: 'sku', day: 'as_of_date' } },
    { entity: 'stock', map: { item: 'qty', file: '_file' } },
  ];
  const columns = { item: 'string', day: 'date', file: 'string' };
  const project = new FlowProject({ tables: { levels: { key: ['item'], columns, sources } } });
  await project.ingest({ 'a_2026-03-04.csv': csv('A1') });
  await project.drain();
  expect(await project.read('writes.levels')).toEqual([
    { item: 'A', day: '2026-03-04' },
    { item: '1', file: 'a_2026-03-04.csv' },
  ]);
});

const dataFiles = ({ stage }: FlowProject): number =>
  readdirSync(stage).filter((name) => name.endsWith('.parquet')).length;

async function sweepLater(project: FlowProject): Promise<void> {
  project.skewMs += 8 * DAY_MS;
  await project.ingest();
}

test('replaced files stay until the table has had them', async () => {
  const project = new FlowProject(feeding());
  await play(project, ['= A1', '= A2', '= A3']);
  await sweepLater(project);
  expect([dataFiles(project), await project.lags()]).toEqual([
    3,
    ['entity stock -> writes.levels: 3'],
  ]);
  await project.drain();
  await sweepLater(project);
  expect([dataFiles(project), await project.published()]).toEqual([1, 'A1 A2 A3']);
});

test('a source that is added later starts with the rows that Stage still has', async () => {
  const project = new FlowProject({});
  await play(project, ['= A1', '= A2 B1']);
  await sweepLater(project);
  project.setFlow(feeding());
  await play(project, ['= A2 B2', 'run']);
  expect(await project.published()).toBe('A2 B1 B2');
});

/** Each starts once `A1 B1` has been published, and leaves Stage with `A1 B3`. */
const LOSSES: Record<string, (project: FlowProject) => Promise<void>> = {
  async 'removed after the retention'(project) {
    project.setFlow({});
    await play(project, ['= A1 B2', '= A1 B3']);
    await sweepLater(project);
  },
  async 'was made anew'(project) {
    renameSync(project.stage, `${project.stage}-old`);
    await play(project, ['= A1 B3']);
  },
};

describe.each(Object.entries(LOSSES))('a place in Stage that is lost: %s', (cause, lose) => {
  async function lost(source: object): Promise<FlowProject> {
    const project = new FlowProject(feeding());
    await play(project, ['= A1 B1', 'run']);
    await lose(project);
    project.setFlow(feeding(source));
    return project;
  }

  test.each([{}, { from: 'end' }])('stops the worker, and repeats nothing (%j)', async (source) => {
    const project = await lost(source);
    await expect(project.drain()).rejects.toThrow(new RegExp(`${cause}.*ifLost: end`, 's'));
    expect(await project.published()).toBe('A1 B1');
  });

  test.each([
    ['start', 'A1 B1 A1 B3 B4'],
    ['end', 'A1 B1 B4'],
  ])('goes on with ifLost: %s, and one dead letter says so', async (ifLost, expected) => {
    const project = await lost({ ifLost });
    await project.drain();
    project.setFlow(feeding());
    await play(project, ['= A1 B4', 'run']);
    expect(await project.published()).toBe(expected);
    expect(await project.read('dead-letters')).toMatchObject([
      { reason: expect.stringContaining(cause) },
    ]);
  });
});
