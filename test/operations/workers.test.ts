import { describe, expect, test } from 'vitest';
import { KAFKA_JSON, Project, parseLines, type Started, toLines } from '../support/project.js';
import { PAIRS } from './pairs.js';

const KEYS = 300;
const WRITES = toLines(
  ['a', 'b'].flatMap((column) =>
    Array.from({ length: KEYS }, (_, id) => ({ id: `k${id}`, [column]: id })),
  ),
);

/** The process ids by worker, once each of three serves one partition. */
async function awaitSharing({ process: parent }: Started): Promise<number[]> {
  let log = '';
  parent.stderr!.on('data', (text) => {
    log += text;
  });
  const shares = (): (Record<string, unknown> | undefined)[] => {
    const lines = parseLines(log.slice(0, log.lastIndexOf('\n') + 1));
    return [0, 1, 2].map((index) =>
      lines.findLast(({ worker, partitions }) => worker === index && partitions),
    );
  };
  await expect
    .poll(
      () =>
        shares()
          .map((line) => String(line?.partitions))
          .sort(),
      { timeout: 40_000 },
    )
    .toEqual(['0', '1', '2']);
  return shares().map((line) => Number(line!.pid));
}

const stoppedWorkers = (stderr: string): unknown[] =>
  parseLines(stderr.replace(/^[^{].*$/gm, ''))
    .filter(({ msg }) => msg === 'Stopped')
    .map(({ worker }) => worker)
    .sort();

// An outcome comes only when no process holds the command's pipes any more, so it shows that all have ended.
describe.skipIf(KAFKA_JSON.missing)('run --workers on Kafka', () => {
  const project = (): Project => new Project({ ...PAIRS, ...KAFKA_JSON.settings, partitions: 3 });

  async function expectEachTupleOnce(done: Project): Promise<void> {
    const ids = (await done.json('read', 'tuples.pairs')).map(({ a }) => Number(a));
    expect(ids.sort((one, other) => one - other)).toEqual(
      Array.from({ length: KEYS }, (_, id) => id),
    );
  }

  test('drains with every worker', async () => {
    const drained = project();
    await drained.ok(['write', 'parts'], WRITES);
    const { code, stderr } = await drained.run(['run', '--drain', '--workers', '3']);
    expect([code, stoppedWorkers(stderr)]).toEqual([0, [0, 1, 2]]);
    await expectEachTupleOnce(drained);
  });

  test('shares the partitions, and SIGTERM stops all cleanly', async () => {
    const shared = project();
    const run = shared.start(['run', '--workers', '3']);
    await awaitSharing(run);
    await shared.ok(['doctor']);
    await shared.ok(['write', 'parts'], WRITES);
    await expect
      .poll(() => shared.json('read', 'tuples.pairs'), { timeout: 30_000 })
      .toHaveLength(KEYS);
    run.process.kill('SIGTERM');
    const { code, stderr } = await run.outcome;
    expect([code, stoppedWorkers(stderr)]).toEqual([0, [0, 1, 2]]);
    // The doctor fenced nobody.
    expect(stderr).not.toContain('Retrying');
    await expectEachTupleOnce(shared);
  });

  test.each<[string, number[], NodeJS.Signals, number | null, number[]]>([
    ['Ctrl-C reaches every worker', [2, 1, 0], 'SIGINT', 0, [0, 1, 2]],
    ['the first worker is killed', [0], 'SIGKILL', null, [1, 2]],
    ['another worker is killed', [2], 'SIGKILL', 1, [0, 1]],
  ])('none is left when %s', async (_, targets, signal, expectedCode, clean) => {
    const run = project().start(['run', '--workers', '3']);
    const pids = await awaitSharing(run);
    for (const target of targets) process.kill(pids[target]!, signal);
    const { code, stderr } = await run.outcome;
    expect([code, stoppedWorkers(stderr)]).toEqual([expectedCode, clean]);
    if (code === 1) expect(stderr).toContain('Worker 2 was ended by SIGKILL');
  });
});

test.each([
  ['2', 1, 'The embedded log has one worker'],
  ['0', 2, 'a whole number from 1'],
  ['many', 2, 'a whole number from 1'],
])('--workers %s is refused on the embedded log', async (count, code, message) => {
  expect(await new Project(PAIRS).run(['run', '--workers', count])).toMatchObject({
    code,
    stderr: expect.stringContaining(message),
  });
});
