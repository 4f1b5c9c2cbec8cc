import { expect } from 'vitest';
import { type Project, toLines } from '../support/project.js';

/** A small topology, whose monitor pairs `a` with `b`. */
export const PAIRS = {
  partitions: 2,
  tables: { parts: { key: ['id'], columns: { id: 'string', a: 'int', b: 'int' }, lifetime: '1h' } },
  monitors: { pairs: { table: 'parts', watch: ['a', 'b'] } },
};

export const PAIR_WRITES = toLines([
  { id: 'x', a: 1 },
  { id: 'y', a: 5 },
  { id: 'x', b: 2 },
]);

export async function expectPairing(project: Project): Promise<void> {
  await project.ok(['write', 'parts'], PAIR_WRITES);
  await project.ok(['run', '--drain']);
  expect(await project.json('read', 'tuples.pairs')).toMatchObject([{ id: 'x', a: 1, b: 2 }]);
}

/** A topology that uses every kind of topic and job. */
export const everyFeature = (sourceTopic: string): object => ({
  ...PAIRS,
  tables: {
    parts: {
      ...PAIRS.tables.parts,
      sources: [
        { topic: sourceTopic, map: { id: 'id', b: 'b' } },
        { entity: 'stock', map: { id: 'sku', a: 'qty' } },
      ],
    },
  },
  entities: {
    stock: { key: ['sku'], columns: { sku: 'string', qty: 'int' }, settle: '0ms' },
    paired: { source: 'tuples.pairs' },
  },
  localTables: { stock_local: { source: 'stock', trigger: 'staged' } },
});
