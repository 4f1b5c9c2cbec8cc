import { setTimeout as sleep } from 'node:timers/promises';
import type { KafkaCluster } from '../services/kafka.js';
import type { Chance } from '../support/chance.js';
import type { Leaders } from './leaders.js';
import type { Passage } from './passage.js';
import type { Worker } from './worker.js';

export const SESSION_MS = 3000;
const GAP_MS = 1500;
const POLL_MS = 250;

export interface Victims {
  readonly cluster: KafkaCluster;
  readonly leaders: Leaders;
  readonly workers: readonly Worker[];
  readonly registry: Passage;
  readonly database: Passage;
  abortTransaction(): Promise<void>;
}

interface Fault {
  readonly name: string;
  readonly weight: number;
  /** What it may hit now. One thing has one fault at a time. */
  targets(): readonly object[];
  /** Resolves once it is over, with false if it did not take place. */
  strike(target: never): Promise<unknown>;
}

export async function until(isDone: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await isDone())) await sleep(POLL_MS);
}

function faultsOn(victims: Victims, chance: Chance): Fault[] {
  const { cluster, leaders, workers, registry, database, abortTransaction } = victims;
  const serving = (): Worker[] => workers.filter((worker) => worker.isServing);
  const cut = async (passage: Passage): Promise<void> => {
    passage.cut();
    await sleep(1000 + chance.below(3000));
    passage.mend();
    // Its users back off, and would otherwise seldom find it there.
    await sleep(5000);
  };
  const freeze = async (worker: Worker): Promise<void> => {
    worker.signal('SIGSTOP');
    await sleep(2 * SESSION_MS + chance.below(SESSION_MS));
    worker.signal('SIGCONT');
    await sleep(SESSION_MS);
  };
  const killBroker = async (): Promise<void> => {
    const id = chance.below(cluster.brokers.length);
    await cluster.kill(id);
    await sleep(chance.below(5000));
    await cluster.restart(id);
    await until(() => leaders.areInSync());
  };
  // One worker is left alone, so that faults meet work under way.
  const spare = (): Worker[] => (serving().length > 1 ? serving() : []);
  return [
    {
      name: 'worker killed',
      weight: 4,
      targets: spare,
      strike: async (worker: Worker) => worker.signal('SIGKILL'),
    },
    { name: 'worker frozen', weight: 2, targets: spare, strike: freeze },
    { name: 'broker killed', weight: 2, targets: () => [cluster], strike: killBroker },
    {
      name: 'leader moved',
      weight: 6,
      targets: () => [leaders],
      strike: () => leaders.move(chance),
    },
    { name: 'input aborted', weight: 3, targets: () => [victims], strike: abortTransaction },
    { name: 'registry away', weight: 2, targets: () => [registry], strike: cut },
    { name: 'database away', weight: 2, targets: () => [database], strike: cut },
  ];
}

/** Strikes faults, which overlap, and resolves how many of each once all are over. */
export async function strikeFaults(
  victims: Victims,
  chance: Chance,
  wanted: number,
  report: (text: string) => void,
): Promise<Record<string, number>> {
  const faults = faultsOn(victims, chance);
  const counts = Object.fromEntries(faults.map(({ name }) => [name, 0]));
  const underWay = new Map<object, Promise<void>>();
  const freeTargetsOf = (fault: Fault): object[] =>
    fault.targets().filter((target) => !underWay.has(target));
  for (let struck = 0; struck < wanted;) {
    while (struck + underWay.size < wanted) {
      await sleep(GAP_MS / 2 + chance.below(GAP_MS));
      const possible = faults.filter((fault) => freeTargetsOf(fault).length > 0);
      // Even a short round has each kind.
      const untried = possible.filter(({ name }) => counts[name] === 0);
      const among = untried.length > 0 ? untried : possible;
      if (among.length === 0) continue;
      const fault = chance.pick(among.flatMap((each) => Array<Fault>(each.weight).fill(each)));
      const target = chance.pick(freeTargetsOf(fault));
      counts[fault.name]!++;
      report(fault.name);
      const over = fault.strike(target as never).then((outcome) => {
        if (outcome === false) counts[fault.name]!--;
        else struck++;
        underWay.delete(target);
      });
      underWay.set(target, over);
    }
    await Promise.all(underWay.values());
  }
  return counts;
}
