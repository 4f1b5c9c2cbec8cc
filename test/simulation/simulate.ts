import { createHash } from 'node:crypto';
import { messageOf } from '../../src/diagnostics/errors.js';
import { problemsOf } from './accounts.js';
import { MemoryCluster } from './broker/cluster.js';
import { Deployment } from './deployment.js';
import { Network } from './network.js';
import { World } from './world.js';

const STEP_MS = 500;
const MAX_FAULTY_MS = 60_000;
/** Longer than a transaction's timeout and a request's together. */
const MAX_RECOVERY_MS = 150_000;

export interface Outcome {
  readonly problems: readonly string[];
  readonly network: Network;
  /** Of every byte that the broker stored. */
  readonly digest: string;
}

/** `arrange` sets the faults in place of the seed's own mix, and there is then one worker. */
export async function simulate(
  seed: number,
  arrange?: (network: Network) => void,
): Promise<Outcome> {
  const world = new World(seed);
  const cluster = new MemoryCluster(world);
  const network = new Network(cluster);
  const deployment = new Deployment(network);
  const isStormy = !arrange;
  if (arrange) arrange(network);
  else network.misbehave();
  const workers = isStormy ? 1 + world.chance.below(3) : 1;
  for (let started = 0; started < workers; started++) deployment.startWorker();
  deployment.startClient().catch((error) => deployment.failures.push(messageOf(error)));

  for (let ms = 0; ms < MAX_FAULTY_MS && deployment.isSending; ms += STEP_MS) {
    await world.run(STEP_MS);
    if (isStormy && world.chance.happens(0.05)) deployment.stopWorker();
  }
  await world.run(STEP_MS);
  network.behave();
  for (let ms = 0; ms < MAX_RECOVERY_MS; ms += STEP_MS) {
    const problems = problemsOf(cluster, deployment);
    if (problems.length === 0 || problems.some((each) => each.includes('too many'))) break;
    await world.run(STEP_MS);
  }
  // A repeat may come late.
  await world.run(4 * STEP_MS);

  const hash = createHash('sha256');
  for (const { batches } of [...cluster.topics.values()].flatMap((topic) => topic.partitions))
    for (const { bytes } of batches) hash.update(bytes);
  return { problems: problemsOf(cluster, deployment), network, digest: hash.digest('hex') };
}
