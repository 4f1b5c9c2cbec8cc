import { describe, expect, test, vi } from 'vitest';
import { type ListedLetter, listDeadLetters } from '../../src/app/dead-letters/list.js';
import { resubmitDeadLetters } from '../../src/app/dead-letters/resubmit.js';
import { readTopic } from '../../src/app/read-topic.js';
import type { Workspace } from '../../src/app/workspace.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { EMBEDDED, KAFKA_AVRO, Project, parseLines } from '../support/project.js';
import { drain, FastClock, PAIRS, pairsWith, produce, rowsOf } from './fast-project.js';

const FIXED = pairsWith({}, { columns: { ...PAIRS.tables.t.columns, c: 'int' } });

async function listed(workspace: Workspace, all = false): Promise<ListedLetter[]> {
  const letters: ListedLetter[] = [];
  for await (const page of listDeadLetters(workspace, { all })) letters.push(...page);
  return letters;
}

/** Writes with a column that the table lacked then, and has now. They fill several pages. */
async function withLetters(settings: object, count: number): Promise<Project> {
  const project = new Project({ ...settings, partitions: 2, ...PAIRS });
  const workspace = project.workspace();
  const note = 'n'.repeat(2000);
  await produce(
    workspace,
    'writes.t',
    Array.from({ length: count }, (_, a) => ({ id: `k${a}`, a, b: 0, note, c: 1 })),
  );
  await drain(workspace);
  project.setTopology({ ...settings, partitions: 2, ...FIXED });
  return project;
}

async function expectEachOnce(workspace: Workspace, count: number): Promise<void> {
  await drain(workspace);
  const tuples = await rowsOf(readTopic(workspace, 'tuples.m'));
  expect(tuples.map(({ a }) => Number(a)).sort((one, other) => one - other)).toEqual([
    ...Array(count).keys(),
  ]);
  expect(await listed(workspace)).toEqual([]);
}

describe.each([EMBEDDED, KAFKA_AVRO])('on $log', ({ settings, missing }) => {
  test.skipIf(missing)(
    'three people who resubmit at once send each letter once',
    async () => {
      const project = await withLetters(settings, 3000);
      const outcomes = await Promise.all(
        [1, 2, 3].map(() => project.json('dead-letters', 'resubmit', '--all')),
      );
      expect(outcomes.flat().reduce((sum, { resubmitted }) => sum + Number(resubmitted), 0)).toBe(
        3000,
      );
      await expectEachOnce(project.workspace(), 3000);
    },
    90_000,
  );
});

test.each(['before', 'after'])(
  'a resubmission that dies %s a commit is finished by the next',
  async (when) => {
    const project = await withLetters({}, 1500);
    const dying = project.workspace();
    const { log } = await dying.topics();
    const claim = log.claim.bind(log);
    let commits = 0;
    vi.spyOn(log, 'claim').mockImplementation(async (job, partition) => {
      const { task, saved } = await claim(job, partition);
      const commit: typeof task.commit = async (step) => {
        if (++commits < 2 || when === 'after') await task.commit(step);
        if (commits === 2) throw new Error('died');
      };
      return { saved, task: { ...task, commit } };
    });
    await expect(resubmitDeadLetters(dying, { ids: 'all' })).rejects.toThrow('died');

    const workspace = project.workspace();
    const { length: waiting } = await listed(workspace);
    expect(waiting).toBeGreaterThan(0);
    expect(waiting).toBeLessThan(1500);
    expect(await resubmitDeadLetters(workspace, { ids: 'all' })).toMatchObject({
      resubmitted: waiting,
    });
    await expectEachOnce(workspace, 1500);
  },
  30_000,
);

test('a letter that is still bad waits, until it is given a corrected value', async () => {
  const project = new Project(PAIRS);
  const workspace = project.workspace();
  await produce(workspace, 'writes.t', [{ id: 'p', a: 'one', b: 2 }]);
  await drain(workspace);
  const _id = `${project.name}.writes.t-0-0`;
  const reason = 'column a: the string "one" is not an int';
  const unfixed = await project.run(['dead-letters', 'resubmit', '--all', '--json']);
  expect([unfixed.code, ...parseLines(unfixed.stdout)]).toMatchObject([
    1,
    { resubmitted: 0, reasons: [{ _id, reason }] },
  ]);
  expect(await project.json('dead-letters')).toMatchObject([{ _id, reason, status: 'waiting' }]);
  for (const args of [[], ['nope'], ['--all', '--value', '{}']])
    expect((await project.run(['dead-letters', 'resubmit', ...args])).code).toBe(2);

  const correct = ['dead-letters', 'resubmit', _id, '--value', '{"id":"p","a":1,"b":2}'];
  expect(await project.json(...correct)).toMatchObject([{ resubmitted: 1 }]);
  expect(await project.json(...correct)).toMatchObject([{ resubmitted: 0, alreadyDone: 1 }]);
  expect(await project.json('dead-letters', '--all')).toMatchObject([
    { _id, status: 'resubmitted' },
  ]);
  await drain(workspace);
  expect(await rowsOf(readTopic(workspace, 'tuples.m'))).toMatchObject([{ a: 1, b: 2 }]);
}, 30_000);

test("a source's record goes only to the table that could not use it", async () => {
  const topology = (field: string): object => {
    const table = (id: string): object => ({
      key: ['id'],
      columns: { id: 'string', at: 'timestamp' },
      sources: [{ topic: 'sensors', map: { id, at: '$time' } }],
    });
    return {
      tables: { t: table(field), u: table('device') },
      monitors: { m: { table: 't', watch: [] }, n: { table: 'u', watch: [] } },
    };
  };
  const clock = new FastClock();
  const project = new Project(topology('devise'));
  const topics = await project.workspace(clock).topics();
  const outbox = new Outbox();
  outbox
    .lane(await topics.ensureForeign('sensors'), 0)
    .add(null, spanOf(Buffer.from('{"device":"p"}')));
  await topics.log.publish(outbox.take());
  await drain(project.workspace(clock));

  project.setTopology(topology('device'));
  const workspace = project.workspace(clock);
  expect(await resubmitDeadLetters(workspace, { ids: 'all' })).toMatchObject({ resubmitted: 1 });
  await drain(workspace);
  const others = await rowsOf(readTopic(workspace, 'tuples.n'));
  expect(others).toHaveLength(1);
  expect(await rowsOf(readTopic(workspace, 'tuples.m'))).toEqual([{ ...others[0], _id: 'm-0-0' }]);
});

test('a record that two sources map is resubmitted for both or for neither', async () => {
  const topology = (field: string): object => ({
    tables: {
      t: {
        key: ['id'],
        columns: { id: 'string', note: 'string', copy: 'string' },
        sources: [
          { topic: 'sensors', map: { id: field } },
          { topic: 'sensors', map: { id: field, note: 'note', copy: 'note' } },
        ],
      },
    },
    monitors: { m: { table: 't', watch: [] } },
  });
  const clock = new FastClock();
  const project = new Project(topology('devise'));
  const topics = await project.workspace(clock).topics();
  const outbox = new Outbox();
  const lane = outbox.lane(await topics.ensureForeign('sensors'), 0);
  // The first one's note, taken twice, is more than a write holds.
  for (const record of [{ device: 'large', note: 'x'.repeat(600_000) }, { device: 'small' }])
    lane.add(null, spanOf(Buffer.from(JSON.stringify(record))));
  await topics.log.publish(outbox.take());
  await drain(project.workspace(clock));

  project.setTopology(topology('device'));
  const workspace = project.workspace(clock);
  const result = await resubmitDeadLetters(workspace, { ids: 'all' });
  expect(result).toMatchObject({ resubmitted: 1, stillBad: 1 });
  await drain(workspace);
  const tuples = await rowsOf(readTopic(workspace, 'tuples.m'));
  expect(tuples.map(({ id }) => id)).toEqual(['small', 'small']);
});
