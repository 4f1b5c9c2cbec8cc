import { kafkaOptions } from '../client/open-topics.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { ClusterChecks } from '../log/kafka/cluster-checks.js';
import { type ClusterNeeds, clusterNeeds } from '../log/kafka/cluster-needs.js';
import { DEFAULT_REPLICAS, withStandardConfigs } from '../log/kafka/topic-configs.js';
import type { KafkaSettings } from '../topology/kafka-schema.js';
import { type Use, usesOf } from './topic-uses.js';
import type { Workspace } from './workspace.js';

async function needsOf(workspace: Workspace): Promise<ClusterNeeds> {
  const topics = await workspace.topics();
  const uses = [...usesOf(workspace.topology)];
  const specs = [
    ...new Set(uses.flatMap(({ input, outputs }) => (input ? [input, ...outputs] : outputs))),
  ].map((name) => topics.specOf(name));
  const inputsOf = (some: readonly Use[]): string[] =>
    some.flatMap(({ input, sources = [] }) =>
      input ? [topics.qualified(input), ...sources] : sources,
    );
  const readBack = uses.flatMap(({ readsBack = [] }) =>
    readsBack.map((name) => topics.qualified(name)),
  );
  const read = new Set([...inputsOf(uses), ...readBack]);
  const expiring = new Set(inputsOf(uses.filter(({ expires }) => expires)));
  return clusterNeeds(
    uses.some(({ publishes }) => publishes) ? workspace.topology.name : undefined,
    specs.map((spec) => ({
      ...spec,
      isRead: read.has(spec.name),
      expires: expiring.has(spec.name),
    })),
    uses.flatMap(({ job, input, sources, isCommand = false }) => {
      if (!job) return [];
      const spec = input ? topics.specOf(input) : undefined;
      const isShared = input !== undefined || sources !== undefined;
      return {
        name: topics.qualified(job),
        partitions: spec?.partitions ?? 1,
        input: spec?.name,
        isShared,
        isCommand,
      };
    }),
    [...read].filter((name) => !specs.some((spec) => spec.name === name)),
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
  return topics
    .filter(({ isForeign }) => !isForeign)
    .map(({ name, partitions, configs }) => ({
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
    ...topics
      .filter(({ operations }) => operations.length > 0)
      .map(({ name, operations }) => acl('topic', name, 'literal', operations)),
    ...groups.map((name) => acl('group', name, 'literal', ['Read'])),
    ...transactionalIds.map((name) => acl('transactional-id', name, 'prefixed', ['Write'])),
  ];
}
