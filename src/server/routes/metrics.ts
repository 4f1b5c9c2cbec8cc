import type { FlowNode } from '../../app/reports.js';
import type { Metrics, Sample } from '../../diagnostics/metrics.js';
import { jobActivity } from '../../log/job-activity.js';
import { route } from '../route.js';

const SCRAPE_PATIENCE_MS = 2000;

let loading: Promise<Metrics> | undefined;

async function loadMetrics(): Promise<Metrics> {
  const metrics = new (await import('../../diagnostics/metrics.js')).Metrics();
  jobActivity.commitListeners.add((job, durationMs) => metrics.committed(job, durationMs));
  return metrics;
}

function samplesOf({ id, kind, name, figures }: FlowNode): Sample[] {
  const { lag, files, held, staged, behind } = figures;
  const byKind: Record<FlowNode['kind'], Sample[]> = {
    topic: [['source_lag', lag, id.slice('topic:'.length)]],
    table: [['writes_lag', lag, name]],
    monitor: [],
    land: [
      ['land_files', files, name],
      ['held_files', held, name],
    ],
    stage: [
      ['staged_rows_total', staged, name],
      ['staging_lag', lag, name],
    ],
    localTable: [['local_table_lag', behind, name]],
  };
  return byKind[kind];
}

export const metricsRoute = route({
  method: 'GET',
  path: '/metrics',
  summary: 'Metrics for Prometheus.',
  answers: 'text/plain',
  async handle({ host, workspace, reply }) {
    loading ??= loadMetrics();
    const [metrics, overview] = await Promise.all([loading, host.overview()]);
    const { nodes, monitors, deadLetters } = await overview.flow(SCRAPE_PATIENCE_MS);
    const meters = overview.pulse.meters.last.value;
    reply.type(metrics.contentType);
    return metrics.print([
      ['ready', Number(host.whyNotReady.length === 0)],
      ['dead_letters', deadLetters],
      ...nodes.flatMap(samplesOf),
      ...[...workspace.topology.tables.keys()].map(
        (table): Sample => ['writes_total', meters?.get(`table:${table}`)?.total, table],
      ),
      ...monitors
        .filter(({ unreadPartitions }) => unreadPartitions === 0)
        .flatMap(({ monitor, tuples, expired, pending, oldestAgeMs }): Sample[] => [
          ['tuples_total', tuples, monitor],
          ['expired_total', expired, monitor],
          ['pending_keys', pending, monitor],
          ['oldest_pending_seconds', oldestAgeMs / 1000, monitor],
        ]),
    ]);
  },
});
