import { runTool } from '../../test/services/tool.js';
import { Background } from '../harness/background.js';
import type { CaseResult, Side, Suite, SuiteOptions } from '../harness/suite.js';
import { measureSpan, type Usage } from '../harness/usage.js';
import { compareSides, onServices, type Services } from './comparison.js';
import { Driver } from './driver.js';
import { COLUMNS, type Job, type Load } from './job.js';
import { lakeweirProgram } from './lakeweir-side.js';
import { PEER_NAME, peerProgram } from './peer-side.js';

const WRITES = 10_000_000;
const WARM_UP_WRITES = 4_000_000;
const PENDING_KEYS: Record<string, number> = { 'pending-10k': 10_000, 'pending-1m': 1_000_000 };
const PROGRAMS = { lakeweir: lakeweirProgram, peer: peerProgram };

export const suite: Suite = {
  cases: Object.keys(PENDING_KEYS),
  run: (options) => onServices(options, runCase),
};

function loadOf(writes: number, pending: number): Load {
  const keys = Math.ceil(writes / COLUMNS.length);
  // A smaller input keeps the shape of the full one, where two keys in five wait at most.
  return { keys, pending: Math.min(pending, Math.ceil((keys * 2) / 5)) };
}

async function runCase(
  caseName: string,
  services: Services,
  options: SuiteOptions,
): Promise<CaseResult> {
  const { scale } = options;
  const timed = loadOf(WRITES * scale, PENDING_KEYS[caseName]!);
  const warmUp = loadOf(Math.min(WARM_UP_WRITES, 2 * WRITES * scale), timed.pending);
  const plan = { ...services, warmUp, timed };
  const { usage, outputs } = await compareSides(`correlate ${caseName}`, plan, options, runSide);
  return {
    case: caseName,
    count: timed.keys * COLUMNS.length,
    unit: 'writes',
    target: 2,
    memoryShare: 1,
    peerName: PEER_NAME,
    ...usage,
    details: { pendingKeys: timed.pending, outputs },
  };
}

/**
 * Both sides start, join their group and work through the warm-up off the clock. The timed input
 * already lies behind it in an open transaction, and the clock runs from that one's commit.
 */
async function runSide(side: Side, job: Job): Promise<[usage: Usage, output: string]> {
  const program = await PROGRAMS[side](job);
  const driver = await Driver.start(job);
  try {
    await driver.take('load');
    const worker = new Background(program);
    let usage: Usage;
    try {
      await worker.during(driver.take('warm'));
      // Otherwise the kernel would be writing the input to disk on the clock.
      await runTool('sync', []);
      usage = await measureSpan(worker.child.pid!, () => worker.during(driver.take('release')));
    } finally {
      await worker.end();
    }
    return [usage, await driver.take('check')];
  } finally {
    await driver.close();
  }
}
