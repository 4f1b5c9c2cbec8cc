import type { Verdict } from '../../diagnostics/finding.js';
import { counted } from '../../diagnostics/wording.js';
import type { TopicNeed } from './cluster-needs.js';
import type { PartitionState } from './metadata-request.js';
import { DEFAULT_REPLICAS, type Replication, withStandardConfigs } from './topic-configs.js';

export interface FoundTopic {
  readonly partitions: readonly PartitionState[];
  readonly configs: Readonly<Record<string, string>>;
  /** How many partitions a state topic's input has. */
  readonly inputPartitions?: number | undefined;
  /** How many brokers the cluster has. */
  readonly brokers: number;
}

/** Kafka writes "no limit" as -1. */
const amount = (value: string | number | undefined): number =>
  Number(value) < 0 ? Number.POSITIVE_INFINITY : Number(value);

/** Compares a topic that exists with what Lakeweir needs of it. */
export function topicVerdicts(
  need: TopicNeed,
  found: FoundTopic,
  replication: Replication,
): Verdict[] {
  const { partitions, configs, inputPartitions = partitions.length } = found;
  const replicas = Math.min(...partitions.map((partition) => partition.replicas));
  const wanted = withStandardConfigs(need.configs, { ...replication, replicationFactor: replicas });
  const verdicts: Verdict[] = [];
  const differs = (name: string): boolean =>
    name in wanted && configs[name] !== String(wanted[name]);
  const isLow = (name: string): boolean => amount(configs[name]) < amount(wanted[name]);
  const advise = (status: Verdict[0], name: string, harm: string, value = wanted[name]): void => {
    verdicts.push([status, `${name} is ${configs[name]}, so ${harm}. Set it to ${value}.`]);
  };

  if (differs('cleanup.policy'))
    advise('problem', 'cleanup.policy', 'Kafka removes records that are needed');
  if (differs('message.timestamp.type')) {
    advise(
      need.expires ? 'problem' : 'warning',
      'message.timestamp.type',
      "records carry their producers' times",
    );
  }
  for (const name of ['retention.ms', 'retention.bytes'].filter(isLow)) {
    advise('warning', name, 'records go sooner than the topology says');
  }
  if (isLow('max.message.bytes'))
    advise('warning', 'max.message.bytes', 'larger records become dead letters');
  const lossOfCommits = 'losing a broker can lose commits';
  if (isLow('min.insync.replicas')) advise('warning', 'min.insync.replicas', lossOfCommits);
  if (configs['unclean.leader.election.enable'] === 'true' && replicas > 1) {
    advise('problem', 'unclean.leader.election.enable', lossOfCommits, 'false');
  }

  const size = counted(partitions.length, 'partition');
  if (inputPartitions !== partitions.length) {
    verdicts.push([
      'problem',
      `It has ${size}, and must have ${inputPartitions}, as ${need.stateOf} has.`,
    ]);
  }
  if (need.partitions === 1 && partitions.length > 1 && !need.stateOf) {
    verdicts.push(['warning', `It has ${size} instead of 1, so its events keep no common order.`]);
  }
  const wantedReplicas = replication.replicationFactor ?? Math.min(found.brokers, DEFAULT_REPLICAS);
  if (replicas < wantedReplicas) {
    verdicts.push([
      'warning',
      `It has ${counted(replicas, 'replica')}. Reassign it to ${wantedReplicas}.`,
    ]);
  }
  const minInSync = Math.min(Number(configs['min.insync.replicas']), replicas);
  const down = partitions.filter(
    ({ hasLeader, inSync }) => !hasLeader || inSync < minInSync,
  ).length;
  const lagging = partitions.filter((partition) => partition.inSync < partition.replicas).length;
  if (down > 0) {
    verdicts.push([
      'problem',
      `Too few replicas are in sync to write to ${down} of its ${size}. Check the brokers.`,
    ]);
  } else if (lagging > 0) {
    verdicts.push([
      'warning',
      `A replica is out of sync in ${lagging} of its ${size}. Check the brokers.`,
    ]);
  }
  return verdicts.length > 0 ? verdicts : [['ok', `${size}, ${counted(replicas, 'replica')}.`]];
}
