import { mkdir, rm } from 'node:fs/promises';
import { runTool } from '../../test/services/tool.js';
import { compareSides, onServices, type Services } from '../correlate/comparison.js';
import type { Driver } from '../correlate/driver.js';
import type { Job } from '../correlate/job.js';
import { lakeweirProgram } from '../correlate/lakeweir-side.js';
import { PEER_NAME, peerProgram } from '../correlate/peer-side.js';
import { HEADLINE } from '../correlate/workload.js';
import { Background } from '../harness/background.js';
import type { CaseResult, Side, Suite, SuiteOptions } from '../harness/suite.js';
import { measureSpan, type Usage } from '../harness/usage.js';

const PENDING_KEYS = 1_000_000;
const PROGRAMS = {
  lakeweir: (job: Job) => lakeweirProgram(job, '1'),
  peer: (job: Job) => peerProgram(job),
};

export const suite: Suite = {
  cases: ['pending-1m'],
  run: (options) => onServices(options, runCase),
};

async function runCase(
  name: string,
  services: Services,
  options: SuiteOptions,
): Promise<CaseResult> {
  const pending = Math.ceil(PENDING_KEYS * options.scale);
  const loads = { warmUp: { keys: 0, pending: 0 }, timed: { keys: pending, pending } };
  const plan = { ...services, ...loads, workload: HEADLINE, rounds: 1 };
  const title = `restore ${name}`;
  const { usage, details } = await compareSides(
    title,
    plan,
    options,
    async (side, job, driver) => () => timeRestore(side, job, driver),
  );
  return {
    case: name,
    count: pending,
    unit: 'keys',
    target: 1,
    limits: { seconds: 5 },
    peerName: PEER_NAME,
    ...usage,
    details,
  };
}

/**
 * One process takes in the keys and stops. The clock runs from the start of another, with an empty
 * folder, until every partition has given a tuple for a restored key. All keys are then completed.
 */
async function timeRestore(side: Side, job: Job, driver: Driver): Promise<Usage> {
  const withWorker = async <Result>(
    work: (pid: number, caughtUp: () => Promise<unknown>) => Promise<Result>,
  ): Promise<Result> => {
    await rm(job.folder, { recursive: true });
    await mkdir(job.folder);
    const program = await PROGRAMS[side](job);
    // Otherwise the kernel would be writing the topics to disk on the clock.
    await runTool('sync', []);
    const worker = new Background(program);
    const caughtUp = (): Promise<unknown> => worker.during(driver.take('await'));
    return work(worker.child.pid!, caughtUp).finally(() => worker.end());
  };
  await driver.take('begin');
  await withWorker((_, caughtUp) => caughtUp());
  await driver.take('probe');
  return withWorker(async (pid, caughtUp) => {
    const measured = await measureSpan(pid, caughtUp);
    await driver.take('complete');
    await caughtUp();
    return measured;
  });
}
