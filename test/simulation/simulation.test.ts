import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Producer } from '../../src/log/kafka/producer.js';
import * as recordBatch from '../../src/log/kafka/record-batch.js';
import { Sequencer } from '../../src/log/kafka/sequencer.js';
import * as runJob from '../../src/log/run-job.js';
import type { Network } from './network.js';
import { simulate } from './simulate.js';
import { World } from './world.js';

vi.mock('kafkajs', async (original) => ({
  default: {
    ...(await original<{ default: object }>()).default,
    Kafka: (await import('./simulated-kafkajs.js')).SimulatedKafka,
  },
}));
vi.mock('node:timers/promises', () => ({
  setImmediate: async () => {},
  setTimeout: (delayMs: number) => new Promise<void>((wake) => World.current.after(delayMs, wake)),
}));

/** `17` is one seed, and `1000-9999` a range. */
const [FIRST = 0, LAST = FIRST] = (process.env.LAKEWEIR_SEEDS ?? '0-199').split('-').map(Number);
const PATIENT = { timeout: 600_000 + 1000 * (LAST - FIRST) };
const CRASH_STRIDE = process.env.LAKEWEIR_SEEDS ? 1 : 5;
const SEARCHED_SEEDS = 300;

const lateCommits = (network: Network): void => network.pickOn('endTxn', 'request overtaken');

beforeEach(() => {
  vi.spyOn(Math, 'random').mockImplementation(() => World.current.chance.fraction());
});
afterEach(() => vi.restoreAllMocks());

test('under each seed’s faults, nothing is lost or repeated', PATIENT, async () => {
  const failed: Record<string, readonly string[]> = {};
  const struck = new Set<string>();
  for (let seed = FIRST; seed <= LAST; seed++) {
    const { problems, network } = await simulate(seed);
    if (problems.length > 0) failed[`LAKEWEIR_SEEDS=${seed}`] = problems.slice(0, 3);
    for (const fate of Object.keys(network.struck)) struck.add(fate);
  }
  expect(failed).toEqual({});
  if (LAST - FIRST > 50) expect(struck.size).toBe(10);
});

test('a worker may die at any of its requests', PATIENT, async () => {
  const { requests } = (await simulate(FIRST, () => {})).network;
  expect(requests).toBeGreaterThan(200);
  for (let crashAt = 0; crashAt < requests; crashAt += CRASH_STRIDE) {
    const { problems } = await simulate(FIRST, (network) => Object.assign(network, { crashAt }));
    expect(problems, `request ${crashAt}`).toEqual([]);
  }
});

test('a commit that arrives late ends no later transaction', PATIENT, async () => {
  for (let seed = FIRST; seed < FIRST + 20; seed++)
    expect((await simulate(seed, lateCommits)).problems, `seed ${seed}`).toEqual([]);
});

test('a seed decides every byte that is stored', async () => {
  const digests = [];
  for (const seed of [3, 4, 3]) digests.push((await simulate(seed)).digest);
  expect(digests[2]).toBe(digests[0]);
  expect(digests[1]).not.toBe(digests[0]);
});

describe('some seed fails when', () => {
  const { open } = Producer;
  const { send } = Producer.prototype;
  const { sendRound } = Sequencer.prototype;
  const { readBatches } = recordBatch;
  const removals: Record<string, () => unknown> = {
    'a producer goes on after it has sent a commit twice': () =>
      vi.spyOn(Producer, 'open').mockImplementation(async (...given) =>
        Object.defineProperty(await open(...given), 'isSpent', {
          get: () => false,
          set: () => {},
        }),
      ),
    'outputs commit apart from state': () =>
      vi.spyOn(Producer.prototype, 'send').mockImplementation(async function (this: Producer, all) {
        const state = all.filter(({ topic }) => topic.includes('.state.'));
        await send.call(this, all.slice(0, all.length - state.length));
        if (state.length > 0) await this.end('commit');
        await send.call(this, state);
      }),
    'a batch that is sent again gets new sequence numbers': () =>
      vi.spyOn(Sequencer.prototype, 'sendRound').mockImplementation(async function (
        this: Sequencer,
        link,
        round,
      ) {
        await sendRound.call(this, link, round).catch((error) => {
          for (const [place, parcel] of this.inRounds([...round.values()])[0] ?? [])
            round.set(place, parcel);
          throw error;
        });
      }),
    'aborted transactions are read': () =>
      vi
        .spyOn(recordBatch, 'readBatches')
        .mockImplementation((bytes, at) => readBatches(bytes, at, [])),
    'expiry does not wait for writes that are being forwarded': () =>
      vi.spyOn(runJob, 'awaitProgress').mockResolvedValue(),
  };

  test.each(Object.keys(removals))('%s', PATIENT, async (removal) => {
    removals[removal]!();
    for (let seed = 0; seed < SEARCHED_SEEDS; seed++) {
      const { problems } = await simulate(
        seed,
        removal.includes('twice') ? lateCommits : undefined,
      );
      if (problems.some((each) => /too many|is missing|no tuple|relayed/.test(each))) return;
    }
    expect.fail(`${SEARCHED_SEEDS} seeds passed`);
  });
});
