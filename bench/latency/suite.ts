import { compareSides, onServices, type Services } from '../correlate/comparison.js';
import { type Job, type Load, WRITES_PER_KEY } from '../correlate/job.js';
import { lakeweirProgram } from '../correlate/lakeweir-side.js';
import { PEER_NAME, peerProgram } from '../correlate/peer-side.js';
import { HEADLINE } from '../correlate/workload.js';
import { Background } from '../harness/background.js';
import type { CaseResult, Side, Suite, SuiteOptions } from '../harness/suite.js';
import { measureSpan } from '../harness/usage.js';

const CASE = 'write-to-tuple';
const WRITES_PER_SECOND = 20_000;
const WARM_UP_SECONDS = 25;
const TIMED_SECONDS = 20;
const ROUNDS = 3;
const PENDING_KEYS = 10_000;
const DEFAULT_PROGRAMS = {
  lakeweir: (job: Job) => lakeweirProgram(job, '1'),
  peer: (job: Job) => peerProgram(job, { store: 'rocksdb' }),
};

export const suite: Suite = {
  cases: [CASE],
  run: (options) => onServices(options, runCase, CASE),
};

const loadFor = (seconds: number): Load => ({
  keys: Math.ceil((seconds * WRITES_PER_SECOND) / WRITES_PER_KEY),
  pending: PENDING_KEYS,
  rate: WRITES_PER_SECOND,
});

async function runCase(
  name: string,
  services: Services,
  options: SuiteOptions,
): Promise<CaseResult> {
  const timed = loadFor(TIMED_SECONDS * options.scale);
  const warmUp = loadFor(WARM_UP_SECONDS);
  const plan = { ...services, workload: HEADLINE, warmUp, timed, rounds: ROUNDS };
  const latencies: Record<Side, Latencies[]> = { lakeweir: [], peer: [] };
  const title = `latency ${name}`;
  const { usage, details } = await compareSides(
    title,
    plan,
    options,
    async (side, job, driver, running) => {
      await driver.take('create');
      const worker = running.use(new Background(await DEFAULT_PROGRAMS[side](job)));
      await worker.during(driver.take('paceWarmUp'));
      return async () => {
        const answer = worker.during(driver.take('pace'));
        const spent = await measureSpan(worker.child.pid!, () => answer);
        const [median, p99, worst] = JSON.parse(await answer);
        latencies[side].push({ median, p99, worst });
        return { ...spent, seconds: p99 };
      };
    },
  );
  return {
    case: name,
    count: timed.keys,
    unit: 'tuples',
    measure: 'p99',
    target: 2,
    limits: { seconds: 0.1 },
    peerName: PEER_NAME,
    ...usage,
    details: { latencies, ...details },
  };
}

/** In seconds. */
type Latencies = Readonly<Record<'median' | 'p99' | 'worst', number>>;
