import type { MonitorRules } from '../correlator/rules.js';
import { LakeweirError } from '../diagnostics/errors.js';
import type { Pipeline } from '../log/run-job.js';
import { monitorStatuses, pendingLines } from '../monitor/committed-state.js';
import { monitorsOn, rulesOf } from '../monitor/monitor-rules.js';
import { SourcePipeline } from '../monitor/sources/source-pipeline.js';
import { TablePipeline } from '../monitor/table-pipeline.js';
import { lookUp } from '../topology/look-up.js';
import type { Table } from '../topology/monitor-schema.js';
import type { Topology } from '../topology/topology-schema.js';
import type { Feature } from './feature.js';
import type { Workspace } from './workspace.js';

/** A table without a monitor is not consumed, so its writes wait for one. */
const watchedTables = (topology: Topology): (readonly [Table, MonitorRules[]])[] =>
  [...topology.tables.values()]
    .map((table) => [table, monitorsOn(topology, table)] as const)
    .filter(([, monitors]) => monitors.length > 0);

export function findMonitor(topology: Topology, name: string): [Table, MonitorRules] {
  const monitor = lookUp(topology.monitors, 'monitor', name);
  const table = topology.tables.get(monitor.table)!;
  return [table, rulesOf(monitor, table)];
}

async function checkPartitions(workspace: Workspace, { name }: Table): Promise<void> {
  const { givenPartitions } = workspace.topology;
  const writes = await (await workspace.topics()).ensure(`writes.${name}`);
  if (givenPartitions === undefined || givenPartitions === writes.partitions) return;
  throw new LakeweirError(
    `The topology sets partitions: ${givenPartitions}, but ${writes.name} has ${writes.partitions}, and its waiting keys can't move. ` +
      'Leave partitions out to keep the topic as it is. To change it, run a copy of the topology under a new name, ' +
      'move producers and consumers over, and stop the old one once "lakeweir pending" shows nothing.',
  );
}

export const monitorFeature: Feature = {
  async pipelines(workspace) {
    const topics = await workspace.topics();
    const snapshotIntervalMs = workspace.topology.snapshotInterval;
    const settings = { ...(await workspace.jobSettings()), snapshotIntervalMs };
    const pipelinesOf = async ([table, monitors]: readonly [Table, MonitorRules[]]): Promise<
      Pipeline[]
    > => {
      await checkPartitions(workspace, table);
      const sources = await SourcePipeline.create(topics, table, settings, {
        createsTopics: !workspace.topology.kafka,
      });
      const fromTopics = sources ? [sources] : [];
      const fromEntities = table.sources.some(({ entity }) => entity)
        ? await (await import('./bridge-feature.js')).feedProgresses(workspace, table)
        : [];
      const feeds = [...fromTopics, ...fromEntities];
      return [...fromTopics, await TablePipeline.create(topics, table, monitors, settings, feeds)];
    };
    return (await Promise.all(watchedTables(workspace.topology).map(pipelinesOf))).flat();
  },

  async status(workspace) {
    const topics = await workspace.topics();
    const rows: object[] = [];
    for (const [table, monitors] of watchedTables(workspace.topology)) {
      const statuses = await monitorStatuses(topics, table, monitors, workspace.clock.now());
      rows.push(...statuses.map((status) => ({ kind: 'monitor', ...status })));
    }
    return rows;
  },
};

export async function* listPending(workspace: Workspace, monitor: string): AsyncGenerator<Buffer> {
  const [table, rules] = findMonitor(workspace.topology, monitor);
  yield* pendingLines(await workspace.topics(), table, rules, workspace.clock.now());
}
