import { compareSides, onServices, type Services } from '../correlate/comparison.js';
import { Driver } from '../correlate/driver.js';
import { type Job, type Load, WRITES_PER_KEY } from '../correlate/job.js';
import { lakeweirProgram } from '../correlate/lakeweir-side.js';
import { PEER_NAME, peerProgram } from '../correlate/peer-side.js';
import { HEADLINE } from '../correlate/workload.js';
import { Background } from '../harness/background.js';
import type { CaseResult, Side, Suite, SuiteOptions } from '../harness/suite.js';
import { measureSpan, type Usage } from '../harness/usage.js';

const CASE = 'write-to-tuple';
const WRITES_PER_SECOND = 20_000;
const WARM_UP_SECONDS = 25;
const TIMED_SECONDS = 30;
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
  const plan = { ...services, workload: HEADLINE, warmUp: loadFor(WARM_UP_SECONDS), timed };
  const latencies: Partial<Record<Side, Latencies>> = {};
  const { usage, outputs } = await compareSides(`latency ${name}`, plan, options, (side, job) =>
    Driver.with(job, async (driver) => {
      const [spent, measured] = await timeTuples(side, job, driver);
      latencies[side] = measured;
      return { ...spent, seconds: measured.p99 };
    }),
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
    details: { latencies, outputs },
  };
}

/** In seconds. */
type Latencies = Readonly<Record<'median' | 'p99' | 'worst', number>>;

async function timeTuples(side: Side, job: Job, driver: Driver): Promise<[Usage, Latencies]> {
  await driver.take('create');
  const worker = new Background(await DEFAULT_PROGRAMS[side](job));
  try {
    await worker.during(driver.take('paceWarmUp'));
    const answer = worker.during(driver.take('pace'));
    const usage = await measureSpan(worker.child.pid!, () => answer);
    const [median, p99, worst] = JSON.parse(await answer);
    return [usage, { median, p99, worst }];
  } finally {
    await worker.end();
  }
}
