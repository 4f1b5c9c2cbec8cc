import type { Correlator } from '../../correlator/correlator.js';
import { jobActivity } from '../../log/job-activity.js';
import { LivePartition } from '../../monitor/live-partition.js';
import { jobNameOf } from '../../monitor/monitor-rules.js';
import type { Table } from '../../topology/monitor-schema.js';
import type { Topology } from '../../topology/topology-schema.js';

/** The monitors of each of a table's partitions that this process serves. Use them at once. */
export function liveCorrelators(
  { name }: Topology,
  table: Table,
): Map<number, readonly Correlator[]> {
  const live = new Map<number, readonly Correlator[]>();
  for (const { job, partition, processor } of jobActivity.tasks) {
    if (job === `${name}.${jobNameOf(table)}` && processor instanceof LivePartition)
      live.set(partition, processor.correlators);
  }
  return live;
}
