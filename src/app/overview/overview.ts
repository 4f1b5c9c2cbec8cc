import { counted } from '../../diagnostics/wording.js';
import { CommitLog } from '../../lake/commit-log.js';
import { within } from '../../time/waiting.js';
import type { Table } from '../../topology/monitor-schema.js';
import { findMonitor } from '../monitor-feature.js';
import type { FlowNode, FlowReport, MonitorReport, PulsePoint } from '../reports.js';
import type { Workspace } from '../workspace.js';
import { flowGraph } from './flow-graph.js';
import { Gauge } from './gauge.js';
import { mergeSummaries } from './pending-summary.js';
import type { Pulse } from './pulse.js';
import { countWaitingLetters } from './waiting-letters.js';

type Findings = Partial<Pick<FlowNode, 'figures' | 'trouble'>>;

/** Looking at the lake or at a database is mostly waiting. */
const LAKE_REST_MS = 10_000;

async function lakeFindings(workspace: Workspace, { kind, name }: FlowNode): Promise<Findings> {
  if (kind === 'localTable') {
    const { localTableRuns } = await import('../local-table-runs.js');
    const { behind, paused } = await localTableRuns(workspace, name, 0);
    const isStopped = paused && workspace.topology.localTables.get(name)!.trigger !== 'manual';
    const trouble = isStopped ? 'A clear has paused its trigger until the next populate.' : null;
    return { figures: { behind }, trouble };
  }
  if (kind === 'land') {
    const { countLand } = await import('../land-desk.js');
    const figures = await countLand(workspace, name);
    const trouble =
      figures.held > 0 ? `${counted(figures.held, 'file is', 'files are')} held.` : null;
    return { figures, trouble };
  }
  const { storageOf } = await import('../lake.js');
  const staged = (await new CommitLog(storageOf(workspace, name)).newest())?.seq ?? 0;
  const entity = workspace.topology.entities.get(name)!;
  if (entity.source === undefined) return { figures: { staged } };
  const { stagingStatus } = await import('../../bridge/staging/staging-pipeline.js');
  const { lag } = await stagingStatus(await workspace.topics(), entity);
  return { figures: { staged, lag } };
}

/** The whole topology's state, at a bounded cost. What isn't known within the patience is left out. */
export class Overview {
  readonly pulse: Pulse;
  readonly #workspace: Workspace;
  readonly #history: readonly PulsePoint[];
  /** By node. */
  readonly #lake = new Map<string, Gauge<Findings>>();
  readonly #deadLetters: Gauge<number>;

  constructor(workspace: Workspace, pulse: Pulse, history: readonly PulsePoint[]) {
    const { clock, topology } = workspace;
    this.pulse = pulse;
    this.#workspace = workspace;
    this.#history = history;
    this.#deadLetters = new Gauge(() => countWaitingLetters(workspace), clock, LAKE_REST_MS);
    for (const node of flowGraph(topology).nodes.values()) {
      if (node.kind === 'land' || node.kind === 'stage' || node.kind === 'localTable')
        this.#lake.set(
          node.id,
          new Gauge(() => lakeFindings(workspace, node), clock, LAKE_REST_MS),
        );
    }
  }

  /** After an operation, so that its effect shows at once. */
  expire(): void {
    for (const gauge of [...this.#lake.values(), this.#deadLetters]) gauge.expire();
  }

  async monitor(name: string, patienceMs: number): Promise<MonitorReport> {
    const [table] = findMonitor(this.#workspace.topology, name);
    const reports = await (await this.pulse.watchOf(table))?.reports(patienceMs);
    return (
      reports?.find(({ monitor }) => monitor === name) ?? mergeSummaries(name, [], [undefined], 0)
    );
  }

  async flow(patienceMs: number): Promise<FlowReport & { monitors: MonitorReport[] }> {
    const { topology, clock } = this.#workspace;
    const { nodes, edges } = flowGraph(topology);
    const problems: string[] = [];
    const monitors: MonitorReport[] = [];
    const note = (id: string, { figures, trouble }: Findings): void => {
      const node = nodes.get(id)!;
      Object.assign(node.figures, figures);
      node.trouble ??= trouble ?? null;
    };
    const noteMonitors = async (table: Table): Promise<void> => {
      // The meters report a log that is away.
      const watch = await within(
        this.pulse.watchOf(table).catch(() => undefined),
        patienceMs,
        clock,
      );
      for (const report of (await watch?.reports(patienceMs)) ?? []) {
        const { monitor, pending, oldestAgeMs, warning, unreadPartitions } = report;
        const figures = unreadPartitions === 0 ? { pending, oldestAgeMs } : {};
        note(`monitor:${monitor}`, { figures, trouble: watch!.problem ?? warning });
        monitors.push(report);
      }
    };
    const [meters, deadLetters] = await Promise.all([
      this.pulse.meters.read(patienceMs),
      this.#deadLetters.read(patienceMs),
      ...[...topology.tables.values()].map(noteMonitors),
      ...[...this.#lake].map(async ([id, gauge]) => {
        const { value, problem } = await gauge.read(patienceMs);
        note(id, { ...value, trouble: problem ?? value?.trouble });
      }),
    ]);
    for (const [id, { perSecond, lag }] of meters.value ?? [])
      note(id, { figures: id.startsWith('monitor:') ? { perSecond } : { perSecond, lag } });
    for (const { problem } of [meters, deadLetters])
      if (problem && !problems.includes(problem)) problems.push(problem);
    return {
      nodes: [...nodes.values()],
      edges,
      history: this.#history,
      deadLetters: deadLetters.value ?? null,
      problems,
      monitors,
    };
  }
}
