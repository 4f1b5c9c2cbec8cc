import { runTool } from '../../test/services/tool.js';
import { Background } from '../harness/background.js';
import type { CaseResult, Suite, SuiteOptions } from '../harness/suite.js';
import { measureCommand, measureSpan, type Usage } from '../harness/usage.js';
import { CASES } from './cases.js';
import { compareSides, onServices, type Services } from './comparison.js';
import type { Driver } from './driver.js';
import { type Job, type Load, WRITES_PER_KEY } from './job.js';
import { lakeweirProgram } from './lakeweir-side.js';
import { PEER_NAME, peerProgram, TUNED } from './peer-side.js';
import { HEADLINE } from './workload.js';

const MAX_WARM_UP_WRITES = 4_000_000;
const ROUNDS = 3;
const WARM_UP_CASE = 'lifetime';
const CEILING_CASE = 'pending-10k';

export const suite: Suite = {
  cases: Object.keys(CASES),
  run: (options) => onServices(options, runCase, WARM_UP_CASE),
};

function loadOf(writes: number, pending: number): Load {
  const keys = Math.ceil(writes / WRITES_PER_KEY);
  // A smaller input keeps the shape of the full one, where two keys in five wait at most.
  return { keys, pending: Math.min(pending, Math.ceil((keys * 2) / 5)) };
}

async function runCase(
  name: string,
  services: Services,
  options: SuiteOptions,
): Promise<CaseResult> {
  const { writes, pending, target, memoryShare, workload, peerTuning } = CASES[name]!;
  const timed = loadOf(writes * options.scale, pending);
  const warmUp = loadOf(Math.min(MAX_WARM_UP_WRITES, writes * options.scale), timed.pending);
  const plan = {
    ...services,
    warmUp,
    timed,
    workload: { ...HEADLINE, ...workload },
    rounds: ROUNDS,
  };
  let kcatPerSecond: number | undefined;
  const title = `correlate ${name}`;
  const { usage, details } = await compareSides(
    title,
    plan,
    options,
    async (side, job, driver, running) => {
      const program = await (side === 'peer'
        ? peerProgram(job, { ...TUNED, ...peerTuning })
        : lakeweirProgram(job));
      await driver.take('load');
      const worker = running.use(new Background(program));
      await worker.during(driver.take('await'));
      return async () => {
        const usage = await timeBacklog(worker, driver);
        if (name === CEILING_CASE && side === 'lakeweir') kcatPerSecond ??= await timeKcat(job);
        return usage;
      };
    },
  );
  return {
    case: name,
    count: timed.keys * WRITES_PER_KEY,
    unit: 'writes',
    target,
    memoryShare,
    peerName: PEER_NAME,
    ...usage,
    details: { pendingKeys: timed.pending, kcatPerSecond, ...details },
  };
}

/** The timed input goes into an open transaction, and the clock runs from that one's commit. */
async function timeBacklog(worker: Background, driver: Driver): Promise<Usage> {
  await worker.during(driver.take('hold'));
  // Otherwise the kernel would be writing the input to disk on the clock.
  await runTool('sync', []);
  return measureSpan(worker.child.pid!, () => worker.during(driver.take('release')));
}

/** Records a second when kcat only reads the input, and prints nothing. */
async function timeKcat({ brokers, input, warmUp, timed }: Job): Promise<number> {
  const count = (warmUp.keys + timed.keys) * WRITES_PER_KEY;
  // It would pause for a second each time that its queue filled.
  const settings = ['queued.min.messages=10000000', 'queued.max.messages.kbytes=2097151'];
  const { seconds } = await measureCommand('kcat', [
    ...['-C', '-q', '-b', brokers.join(','), '-t', input, '-c', String(count), '-f', ''],
    ...settings.flatMap((setting) => ['-X', setting]),
  ]);
  return Math.round(count / seconds);
}
