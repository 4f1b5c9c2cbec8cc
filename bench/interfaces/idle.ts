import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Project, withServer } from '../harness/project.js';
import type { Side } from '../harness/suite.js';
import { measureSpan, type Usage } from '../harness/usage.js';
import type { Case } from './case.js';
import { plantOf, wholeLine } from './plants.js';

const SETTLE_SECONDS = 15;
/** Long enough that V8's collections after start-up, about 0.1 s in all, don't decide the result. */
const IDLE_SECONDS = 60;
const MAX_SHARE_OF_A_CORE = 0.01;
const PEER = fileURLToPath(new URL('idle-peer.js', import.meta.url));

/** With nothing to do, the time that counts is the CPU's. */
async function watchIdle(_url: string, pid: number): Promise<Usage> {
  await setTimeout(SETTLE_SECONDS * 1000);
  const usage = await measureSpan(pid, () => setTimeout(IDLE_SECONDS * 1000));
  // Linux counts in hundredths of a second.
  return { ...usage, seconds: Math.max(usage.cpuSeconds, 0.01) };
}

/** The sides idle at the same time. The scale multiplies the topology. */
const idle =
  (isOnKafka: boolean): Case =>
  async ({ scale, sides, scratch, servers }) => {
    const kafka = isOnKafka ? await servers() : undefined;
    const project = await Project.create(scratch, { ...plantOf(wholeLine, scale), kafka });
    await project.command('run', '--drain');
    const log = kafka
      ? [`${project.name}.writes.press0`, ...kafka.brokers]
      : [`${project.folder}/.lakeweir/log/log.db`];
    const watch = (side: Side): Promise<Usage> =>
      side === 'lakeweir'
        ? project.serve(watchIdle)
        : withServer('The peer', (port) => [PEER, port, ...log], watchIdle);
    const usage: Partial<Record<Side, Usage>> = Object.fromEntries(
      await Promise.all(sides.map(async (side) => [side, await watch(side)])),
    );
    const share = usage.lakeweir && usage.lakeweir.cpuSeconds / IDLE_SECONDS;
    return {
      ...{ count: IDLE_SECONDS, unit: 'idle seconds', measure: 'CPU time', target: 0, ...usage },
      limits: { seconds: IDLE_SECONDS * MAX_SHARE_OF_A_CORE },
      peerName: kafka ? 'one kafkajs consumer' : 'a bare SQLite poll',
      details: { percentOfACore: share && Number((share * 100).toFixed(2)) },
    };
  };

export const idleCases: Record<string, Case> = {
  'idle-embedded': idle(false),
  'idle-kafka': idle(true),
};
