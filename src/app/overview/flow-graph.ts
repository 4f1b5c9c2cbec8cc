import { streamOf } from '../../topology/entity-schema.js';
import type { Topology } from '../../topology/topology-schema.js';
import type { FlowNode, FlowReport } from '../reports.js';

export interface FlowGraph {
  readonly nodes: Map<string, FlowNode>;
  readonly edges: FlowReport['edges'];
}

/** The topology's parts and how data passes between them, with no figures yet. */
export function flowGraph({ tables, monitors, entities, localTables }: Topology): FlowGraph {
  const nodes = new Map<string, FlowNode>();
  const edges = new Map<string, { from: string; to: string }>();
  const node = (kind: FlowNode['kind'], name: string, id = `${kind}:${name}`): string => {
    nodes.set(id, { id, kind, name, figures: {}, trouble: null });
    return id;
  };
  const join = (from: string, to: string): unknown => edges.set(`${from} ${to}`, { from, to });

  for (const { name, sources } of tables.values()) {
    const table = node('table', name);
    // Each table has its own lag on a topic, and so its own node for it.
    for (const { topic, entity } of sources)
      join(topic ? node('topic', topic, `topic:${topic}:${name}`) : `stage:${entity}`, table);
  }
  for (const { name, table } of monitors.values()) join(`table:${table}`, node('monitor', name));
  for (const entity of entities.values()) {
    const stream = streamOf(entity);
    join(
      stream ? `monitor:${stream.monitor}` : node('land', entity.name),
      node('stage', entity.name),
    );
  }
  for (const { name, source } of localTables.values())
    join(`stage:${source}`, node('localTable', name));
  return { nodes, edges: [...edges.values()] };
}
