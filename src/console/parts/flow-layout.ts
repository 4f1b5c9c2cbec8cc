import type { FlowReport } from '../../app/reports.js';

export interface Place {
  readonly column: number;
  readonly row: number;
}

/** Columns follow the data, which never loops. A chain stays on one row, and branches open new ones. */
export function layOut({ nodes, edges }: Pick<FlowReport, 'nodes' | 'edges'>): Map<string, Place> {
  const before = (id: string): string[] =>
    edges.filter(({ to }) => to === id).map(({ from }) => from);
  const after = (id: string): string[] =>
    edges.filter(({ from }) => from === id).map(({ to }) => to);
  const depths = new Map<string, number>();
  const depthOf = (id: string): number => {
    if (!depths.has(id)) depths.set(id, Math.max(-1, ...before(id).map(depthOf)) + 1);
    return depths.get(id)!;
  };
  const places = new Map<string, Place>();
  let rows = 0;
  const place = (id: string, row: number): void => {
    // A source stands next to what it feeds.
    const isSource = depthOf(id) === 0 && after(id).length > 0;
    places.set(id, {
      column: isSource ? Math.min(...after(id).map(depthOf)) - 1 : depthOf(id),
      row,
    });
    let continues = true;
    for (const next of after(id)) {
      if (places.has(next)) continue;
      place(next, continues ? row : rows++);
      continues = false;
    }
    for (const feed of before(id))
      if (!places.has(feed) && depthOf(feed) === 0) place(feed, rows++);
  };
  for (const { id } of nodes) if (!places.has(id) && depthOf(id) === 0) place(id, rows++);
  return places;
}
