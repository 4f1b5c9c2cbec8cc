import { kafkaOptions } from '../client/open-topics.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { ClusterChecks } from '../log/kafka/cluster-checks.js';
import { type ClusterNeeds, clusterNeeds } from '../log/kafka/cluster-needs.js';
import { DEFAULT_REPLICAS, withStandardConfigs } from '../log/kafka/topic-configs.js';
import { jobNameOf, monitorsOn } from '../monitor/monitor-rules.js';
import type { KafkaSettings } from '../topology/kafka-schema.js';
import type { Topology } from '../topology/topology-schema.js';
import type { Workspace } from './workspace.js';

/** A job, with the topics that it reads and writes. Names lack the topology's prefix. */
interface Use {
  readonly job?: string;
  readonly input?: string;
  readonly expires?: boolean;
  readonly outputs: readonly string[];
}

/** Every feature's topics and jobs. A test runs them all where nothing else is allowed. */
function* usesOf(topology: Topology): Generator<Use> {
  for (const table of topology.tables.values()) {
    const monitors = monitorsOn(topology, table);
    const input = `writes.${table.name}`;
    const results = monitors.flatMap(({ name }) => [`tuples.${name}`, `expired.${name}`]);
    const expires = monitors.some(({ lifetimeMs }) => Number.isFinite(lifetimeMs));
    yield monitors.length === 0
      ? { outputs: [input] }
      : { job: jobNameOf(table), input, expires, outputs: [...results, 'dead-letters'] };
  }
}

async function needsOf(workspace: Workspace): Promise<ClusterNeeds> {
  const topics = await workspace.topics();
  const uses = [...usesOf(workspace.topology)];
  const names = new Set(
    uses.flatMap(({ input, outputs }) => (input ? [input, ...outputs] : outputs)),
  );
  return clusterNeeds(
    workspace.topology.name,
    [...names].map((name) => ({
      ...topics.specOf(name),
      isRead: uses.some(({ input }) => input === name),
      expires: uses.some(({ input, expires }) => input === name && expires),
    })),
    uses.flatMap(({ job, input }) => {
      if (!job) return [];
      const spec = input ? topics.specOf(input) : undefined;
      return { name: topics.qualified(job), partitions: spec?.partitions ?? 1, input: spec?.name };
    }),
  );
}

export async function withClusterChecks<T>(
  workspace: Workspace,
  kafka: KafkaSettings,
  work: (checks: ClusterChecks) => Promise<T>,
): Promise<T> {
  const checks = new ClusterChecks(await kafkaOptions(workspace, kafka), await needsOf(workspace));
  return work(checks).finally(() => checks.close());
}

async function offlineNeeds(workspace: Workspace): Promise<[ClusterNeeds, KafkaSettings]> {
  const { kafka } = workspace.topology;
  if (kafka) return [await needsOf(workspace), kafka];
  throw new LakeweirError(
    'This topology uses the embedded log, which makes its own topics and has no ACLs.',
  );
}

/** The topics for an administrator to make. It asks no broker. */
export async function listTopics(workspace: Workspace): Promise<object[]> {
  const [{ topics }, kafka] = await offlineNeeds(workspace);
  return topics.map(({ name, partitions, configs }) => ({
    topic: name,
    partitions,
    replicationFactor: kafka.replicationFactor ?? DEFAULT_REPLICAS,
    configs: Object.entries(withStandardConfigs(configs, kafka))
      .map((entry) => entry.join('='))
      .join(' '),
  }));
}

/** The least ACLs that a worker needs. It asks no broker. */
export async function listAcls(workspace: Workspace): Promise<object[]> {
  const [{ topics, groups, transactionalIds }] = await offlineNeeds(workspace);
  const acl = (
    resource: string,
    name: string,
    pattern: string,
    operations: readonly string[],
  ): object => ({
    resource,
    name,
    pattern,
    operations: operations.join(' '),
  });
  return [
    ...topics.map(({ name, operations }) => acl('topic', name, 'literal', operations)),
    ...groups.map((name) => acl('group', name, 'literal', ['Read'])),
    ...transactionalIds.map((name) => acl('transactional-id', name, 'prefixed', ['Write'])),
  ];
}
