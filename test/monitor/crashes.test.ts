import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/time/clock.js';
import { kafka, kcat } from '../services/available.js';
import { readCommittedWithKcat } from '../support/kcat.js';
import { Project, parseLines, type Started } from '../support/project.js';
import { PAIRS, produce, rowsOf } from './scenario.js';

const PARTITIONS = 3;
const KEYS_A_ROUND = 100;
const ROUNDS_APART = 5;
const onKafka = { kafka: { brokers: kafka, sessionTimeout: '1s' } };

/** Writes without a pause, on arbitrary partitions, so that a kill finds state, forwards and tuples under way. */
class Load {
  readonly #sending: Promise<number>;
  #isStopping = false;

  constructor(project: Project) {
    this.#sending = this.#send(project);
  }

  /** Completes every key, and resolves how many there are. */
  finish(): Promise<number> {
    this.#isStopping = true;
    return this.#sending;
  }

  async #send(project: Project): Promise<number> {
    const workspace = project.workspace();
    const column = (name: string, round: number) =>
      Array.from({ length: round < 0 ? 0 : KEYS_A_ROUND }, (_, index) => {
        const n = round * KEYS_A_ROUND + index;
        return {
          partition: (n * name.charCodeAt(0)) % PARTITIONS,
          value: { k: `k${n}`, [name]: n },
        };
      });
    let round = 0;
    for (; !this.#isStopping; round++) {
      await produce(workspace, 'writes.t', [
        ...column('a', round),
        ...column('b', round - ROUNDS_APART),
      ]);
      await systemClock.sleep(40);
    }
    for (let left = round - ROUNDS_APART; left < round; left++)
      await produce(workspace, 'writes.t', column('b', left));
    return round * KEYS_A_ROUND;
  }
}

/** Resolves once the worker has restored a partition. */
function startWorker(project: Project): Promise<Started> {
  const worker = project.start(['run', '--log-level', 'debug']);
  return new Promise((resolve, reject) => {
    worker.process.stderr!.on(
      'data',
      (text) => text.includes('Serving a partition') && resolve(worker),
    );
    void worker.outcome.then(({ stderr }) => reject(new Error(`The worker ended: ${stderr}`)));
  });
}

async function stop({ process, outcome }: Started, signal: NodeJS.Signals): Promise<number | null> {
  process.kill(signal);
  return (await outcome).code;
}

const withKcat = async ({ name }: Project) =>
  parseLines(await readCommittedWithKcat(`${name}.tuples.m`));

function expectEachOnce(tuples: readonly Record<string, unknown>[], keys: number): void {
  const whole = tuples.filter(({ k, a, b }) => a === b && k === `k${a}`);
  const distinct = (field: string): number => new Set(whole.map((tuple) => tuple[field])).size;
  expect([tuples.length, distinct('k'), distinct('_id')]).toEqual([keys, keys, keys]);
}

describe.each([
  {
    log: 'the embedded log',
    settings: {},
    missing: false,
    read: (project: Project) => rowsOf(project.workspace(), 'tuples.m'),
  },
  { log: 'Kafka', settings: onKafka, missing: !kafka || !kcat, read: withKcat },
])('on $log', ({ settings, missing, read }) => {
  test.skipIf(missing)(
    'each tuple comes once after 20 SIGKILLs at random moments',
    { timeout: 300_000 },
    async () => {
      const project = new Project({
        ...settings,
        partitions: PARTITIONS,
        commitInterval: '10ms',
        ...PAIRS,
      });
      const load = new Load(project);
      const { log } = await project.workspace().topics();
      const job = {
        name: `${project.name}.table.t`,
        partitions: PARTITIONS,
        input: `${project.name}.writes.t`,
      };
      const delaysMs = await fc.sample(fc.noBias(fc.nat(250)), { seed: 20, numRuns: 20 });
      for (const [kill, afterMs] of delaysMs.entries()) {
        const worker = await startWorker(project);
        // Most kills wait until commits are flowing, however slow the machine; the others hit the start.
        const before = await log.progress(job);
        if (kill % 4 > 0)
          await expect.poll(() => log.progress(job), { timeout: 60_000 }).not.toEqual(before);
        await systemClock.sleep(afterMs);
        await stop(worker, 'SIGKILL');
      }
      const keys = await load.finish();
      const [status] = await project.json('status');
      expect(status!.tuples).toBeGreaterThan(0);
      await project.ok(['run', '--drain']);
      expectEachOnce(await read(project), keys);
      expect(await project.json('status')).toMatchObject([{ tuples: keys, pending: 0 }]);
    },
  );
});

test.skipIf(!kafka || !kcat)(
  'each tuple comes once while other workers join, leave, die and freeze',
  { timeout: 300_000 },
  async () => {
    const project = new Project({ ...onKafka, partitions: PARTITIONS, ...PAIRS });
    const load = new Load(project);
    const first = await startWorker(project);
    for (const signal of ['SIGTERM', 'SIGKILL', 'SIGSTOP'] as const) {
      const second = await startWorker(project);
      await systemClock.sleep(500);
      if (signal === 'SIGSTOP') {
        second.process.kill(signal);
        await systemClock.sleep(3000);
        second.process.kill('SIGCONT');
        await systemClock.sleep(1500);
      }
      expect(await stop(second, signal === 'SIGKILL' ? signal : 'SIGTERM')).toBe(
        signal === 'SIGKILL' ? null : 0,
      );
    }
    const keys = await load.finish();
    await expect
      .poll(() => project.json('status'), { timeout: 60_000 })
      .toMatchObject([{ tuples: keys }]);
    expect(await stop(first, 'SIGTERM')).toBe(0);
    expectEachOnce(await withKcat(project), keys);
  },
);

test('a second worker on one data folder is refused, and the first runs on until SIGTERM', async () => {
  const project = new Project(PAIRS);
  const first = await startWorker(project);
  expect(await project.run(['run'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Another worker is already running'),
  });
  await project.ok(['write', 't'], '{"k":"x","a":1,"b":2}');
  await expect
    .poll(() => project.json('read', 'tuples.m'), { timeout: 20_000 })
    .toMatchObject([{ k: 'x' }]);
  expect(await stop(first, 'SIGTERM')).toBe(0);
});
