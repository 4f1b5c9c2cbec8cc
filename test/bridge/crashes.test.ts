import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { systemClock } from '../../src/time/clock.js';
import { csv } from '../land/lake-project.js';
import { drain } from '../monitor/scenario.js';
import { kafka } from '../services/available.js';
import type { Started } from '../support/project.js';
import { CHAIN, FlowProject } from './flow-project.js';

const ROWS_A_ROUND = 2500;
const KILLS = 8;
const onKafka = { kafka: { brokers: kafka, sessionTimeout: '1s' } };

/** Letters only, as `csv` wants. */
const skuOf = (n: number): string =>
  String(n).replace(/\d/g, (digit) => 'ABCDEFGHIJ'[Number(digit)]!);
const numbersOf = (round: number): number[] =>
  Array.from({ length: round < 0 ? 0 : ROWS_A_ROUND }, (_, at) => round * ROWS_A_ROUND + at);

/** An overwrite that repeats the round before, its prices, and something for each join to refuse. */
async function addRound(project: FlowProject, round: number): Promise<void> {
  const rows = [...numbersOf(round - 1), ...numbersOf(round)].map((n) => `${skuOf(n)}${n}`);
  const tooLarge = `Z${2 ** 40 + round}`;
  await project.write(
    'first',
    numbersOf(round).map((n) => ({ sku: skuOf(n), price: -n })),
  );
  await project.ingest(
    { [`stock-${round}.csv`]: csv([...rows, tooLarge].join(' ')) },
    { force: true },
  );
  const topics = await project.opened.topics();
  const outbox = new Outbox();
  outbox
    .lane(await topics.ensure('tuples.passed'), round % 2)
    .add(null, spanOf(Buffer.from('junk')));
  await topics.log.publish(outbox.take());
}

const newProject = (settings: object): FlowProject =>
  new FlowProject(
    { ...settings, partitions: 2, commitInterval: '5ms', ...CHAIN },
    { columns: { sku: 'string', qty: 'long' } },
  );

async function expectEachOnce(project: FlowProject, rounds: number): Promise<void> {
  const rows = rounds * ROWS_A_ROUND;
  for (const entity of ['priced', 'final']) {
    const sql = `SELECT count(*) AS rows, count(DISTINCT qty) FILTER (price = -qty) AS whole FROM ${entity}`;
    expect(await project.query(sql), entity).toEqual([{ rows, whole: rows }]);
  }
  const fromFiles = (await project.read('writes.first')).filter(
    ({ qty }) => typeof qty === 'number',
  );
  expect(fromFiles.length).toBe(rows);
  const letters = (await project.read('dead-letters')).map(({ _id }) => _id);
  expect([letters.length, new Set(letters).size]).toEqual([2 * rounds, 2 * rounds]);
}

/** Resolves once `holds` does, or the worker has ended. */
async function until({ process }: Started, holds: () => Promise<boolean>): Promise<void> {
  while (process.exitCode === null && !(await holds())) await systemClock.sleep(5);
}

describe.each([
  { log: 'the embedded log', settings: {}, missing: false },
  { log: 'Kafka', settings: onKafka, missing: !kafka },
])('on $log', ({ settings, missing }) => {
  test.skipIf(missing)(
    'each row passes each join once, through SIGKILLs at random moments',
    { timeout: 400_000 },
    async () => {
      const project = newProject(settings);
      const topics = await project.opened.topics();
      const sizeOf = async (topic: string): Promise<number> =>
        (await topics.log.bounds(await topics.ensure(topic))).reduce(
          (sum, { end }) => sum + end,
          0,
        );
      const delaysMs = await fc.sample(fc.noBias(fc.nat(150)), { seed: 4, numRuns: KILLS });
      for (const [round, afterMs] of delaysMs.entries()) {
        await addRound(project, round);
        // However slow the machine, a kill comes soon after the rows have reached one of the steps.
        const topic = ['writes.first', 'tuples.has_price', 'writes.second', 'tuples.passed'][
          round % 4
        ]!;
        const before = await sizeOf(topic);
        const worker = project.start(['run', '--drain']);
        await until(worker, async () => (await sizeOf(topic)) > before + 10);
        await systemClock.sleep(afterMs);
        worker.process.kill('SIGKILL');
        const { code, stderr } = await worker.outcome;
        expect(code ?? 0, stderr).toBe(0);
      }
      await project.drain();
      await expectEachOnce(project, KILLS);
    },
  );
});

test.skipIf(!kafka)(
  'several workers share the joins, and each drain waits for the others',
  { timeout: 240_000 },
  async () => {
    const project = newProject({ kafka: { brokers: kafka } });
    for (const round of [0, 1]) {
      await addRound(project, round);
      const drains = [1, 2, 3].map(() => drain(project.workspace()));
      await Promise.race(drains);
      await expectEachOnce(project, round + 1);
      await Promise.all(drains);
    }
  },
);
