/** Every feature's topics and jobs, known without a broker. A test runs them all where nothing else is allowed. */

import { publishingJobOf, stagingJobOf } from '../bridge/job-names.js';
import { jobNameOf, monitorsOn } from '../monitor/monitor-rules.js';
import { snapshotTopicOf } from '../monitor/replay/snapshots.js';
import { sourceJobNameOf } from '../monitor/sources/source-pipeline.js';
import { relayJobOf } from '../relay/relay.js';
import { entityFeeds } from '../topology/flows.js';
import { topicSourcesOf } from '../topology/source-schema.js';
import type { Topology } from '../topology/topology-schema.js';
import { RESUBMISSIONS } from './dead-letters/resubmitted.js';

/** A job, with the topics that it reads and writes. Names lack the topology's prefix. */
export interface Use {
  readonly job?: string;
  /** The job has a task for each of its partitions. */
  readonly input?: string;
  /** Values expire by the input's times. */
  readonly expires?: boolean;
  /** Topics that one task reads whole, by their full names. */
  readonly sources?: readonly string[];
  readonly outputs: readonly string[];
  /** The outputs that it reads too. */
  readonly readsBack?: readonly string[];
  /** It also publishes outside its job's transactions. */
  readonly publishes?: boolean;
  /** Only a command runs the job, so a worker needs no ACL for it. */
  readonly isCommand?: boolean;
}

function* tableUses(topology: Topology): Generator<Use> {
  for (const table of topology.tables.values()) {
    const input = `writes.${table.name}`;
    const monitors = monitorsOn(topology, table);
    if (monitors.length === 0) {
      yield { outputs: [input] };
      continue;
    }
    const results = monitors.flatMap(({ name }) => [`tuples.${name}`, `expired.${name}`]);
    const expires = monitors.some(({ lifetimeMs }) => Number.isFinite(lifetimeMs));
    const readsBack = [snapshotTopicOf(table)];
    const outputs = [...results, ...readsBack, 'dead-letters'];
    yield { job: jobNameOf(table), input, expires, outputs, readsBack };
    const sources = topicSourcesOf(table).map(({ topic }) => topic);
    if (sources.length > 0) yield { job: sourceJobNameOf(table), sources, outputs: [input] };
  }
}

function* landUses({ entities }: Topology): Generator<Use> {
  const fedByFiles = [...entities.values()].filter(({ source }) => source === undefined);
  if (fedByFiles.length > 0)
    yield { job: 'land', input: 'land', outputs: ['dead-letters'], publishes: true };
  for (const { name } of fedByFiles) yield { job: relayJobOf(`stage.${name}`), outputs: ['audit'] };
}

function* populateUses({ localTables }: Topology): Generator<Use> {
  if (localTables.size > 0) yield { job: 'commands', input: 'commands', outputs: ['dead-letters'] };
  for (const name of localTables.keys()) {
    yield {
      job: relayJobOf(`local.${name}`),
      outputs: ['populate', 'clear', 'audit'],
      publishes: true,
    };
  }
}

function* bridgeUses(topology: Topology): Generator<Use> {
  for (const entity of topology.entities.values()) {
    if (entity.source === undefined) continue;
    const sources = [`${topology.name}.${entity.source}`];
    yield { job: stagingJobOf(entity), sources, outputs: ['dead-letters'] };
  }
  for (const feed of entityFeeds(topology)) {
    const outputs = [`writes.${feed.table.name}`, 'dead-letters'];
    yield { job: publishingJobOf(feed), sources: [], outputs };
  }
}

export const usesOf = (topology: Topology): Use[] => [
  ...tableUses(topology),
  ...landUses(topology),
  ...populateUses(topology),
  ...bridgeUses(topology),
  { job: relayJobOf(RESUBMISSIONS), outputs: [], isCommand: true },
];
