import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { previewLocalTableClear } from '../../src/app/local-tables.js';
import type { Cursor } from '../../src/lake/stage-view.js';
import { Shop, STOCK, type StockRow, TARGETS, type TargetUnderTest } from './shop.js';

const RUNS = Number(process.env.LAKEWEIR_PROPERTY_RUNS ?? 2);
const SEED = Number(process.env.LAKEWEIR_PROPERTY_SEED ?? 4);

interface Kind {
  readonly keep: 'current' | 'history';
  readonly keyed: boolean;
  readonly filtered: boolean;
}

interface Batch {
  readonly kind: 'append' | 'overwrite';
  readonly rows: readonly StockRow[];
  readonly before: Cursor;
}

const stepsOf = ({ keyed }: Kind) => {
  const sku = fc.constantFrom('a', 'b', 'c', 'd', 'e');
  const rows = fc.array(fc.tuple(sku, fc.integer({ min: keyed ? -2 : 0, max: 9 })), {
    maxLength: 4,
  });
  const step = <Name extends string>(name: Name, weight: number) => ({
    weight,
    arbitrary: fc.record({ name: fc.constant(name), rows, pick: fc.nat(1000) }),
  });
  return fc.array(
    fc.oneof(
      step('append', 8),
      step('overwrite', 2),
      step('revert', 2),
      step('compact', 2),
      step('sweep', 1),
      step('populate', 7),
      step('populateCounted', 1),
      step('clear', 4),
    ),
    { minLength: 20, maxLength: 26 },
  );
};

/** What the table should hold, worked out from the batches that stand. */
function sourceOf(batches: readonly Batch[], { keep, keyed, filtered }: Kind): string[] {
  const first = keep === 'history' ? 0 : batches.findLastIndex(({ kind }) => kind === 'overwrite');
  let rows = batches.slice(Math.max(first, 0)).flatMap((batch) => batch.rows);
  if (keep === 'current' && keyed) rows = [...new Map(rows)].filter(([, qty]) => qty >= 0);
  return rows
    .filter(([, qty]) => !filtered || qty % 3 !== 0)
    .map(String)
    .sort();
}

async function play(
  target: TargetUnderTest,
  kind: Kind,
  steps: ReturnType<typeof stepsOf> extends fc.Arbitrary<infer Steps> ? Steps : never,
  seen: Set<string>,
): Promise<void> {
  const shop = await Shop.open(target, {
    entity: { ...STOCK, key: kind.keyed ? ['sku'] : [] },
    table: { keep: kind.keep, where: kind.filtered ? 'qty % 3 <> 0' : undefined },
  });
  const batches: Batch[] = [];
  const table = async (): Promise<string[]> => (await shop.view()).map(String).sort();
  /** The whole table, `_inserted_at` included, at each time since a run. */
  const moments = [{ time: shop.tick(), rows: [] as string[] }];
  const ingest = async (kind: Batch['kind'], rows: readonly StockRow[]): Promise<void> => {
    batches.push({ kind, rows, before: await shop.stageRows(kind, rows) });
  };
  let hasSwept = false;

  for (const { name, rows, pick } of steps) {
    if (name === 'append' || name === 'overwrite') await ingest(name, rows);
    if (name === 'compact') {
      // Stage merges only when it has this many small files.
      for (let each = 0; each < 16; each++) await ingest('append', [['e', each]]);
      if ((await shop.stage.compact()) > 0) seen.add('compaction');
    }
    if (name === 'sweep') {
      await shop.sweep();
      hasSwept = true;
    }
    if (name === 'revert' && batches.length > 0) {
      const index = Math.max(batches.length - 1 - (pick % 3), 0);
      const { before } = batches[index]!;
      if (!(await (await shop.stage.view()).at(before).isRestorable())) continue;
      await shop.revert(before);
      batches.length = index;
    }
    if (name === 'populate' || name === 'populateCounted') {
      const expected = sourceOf(batches, kind);
      const status = name === 'populateCounted' ? await shop.status() : undefined;
      if (status) await ingest('append', rows);
      const { inserted } = await shop.populate({ upTo: status?.upTo });
      if (status) expect(inserted).toBe(status.newRecords);
      const held = await table();
      expect(held.map((row) => row.split(',', 2).join()).sort()).toEqual(expected);
      moments.push({ time: shop.tick(), rows: held });
    }
    if (name === 'clear') {
      let moment = moments.at(-1 - (pick % Math.min(moments.length, 5)))!;
      const preview = await previewLocalTableClear(shop.workspace, 'shelf', moment.time).catch(
        (error: Error) => {
          if (!hasSwept) throw error;
          const earliest = /earliest time that works is (\S+)\.$/.exec(error.message)![1]!;
          moment = { ...moments.find(({ time }) => time > earliest)!, time: earliest };
          return previewLocalTableClear(shop.workspace, 'shelf', earliest);
        },
      );
      const { removed, inserted } = await shop.clear(moment.time);
      expect([removed, inserted]).toEqual([preview.removed, preview.restored]);
      expect(await table()).toEqual(moment.rows);
      if (removed > 0) seen.add('removal');
      moments.push({ time: shop.tick(), rows: moment.rows });
    }
  }
  await shop.close();
}

describe.each(TARGETS)('on $target', (target) => {
  test.each<Kind>([
    { keep: 'current', keyed: true, filtered: false },
    { keep: 'current', keyed: true, filtered: true },
    { keep: 'current', keyed: false, filtered: false },
    { keep: 'history', keyed: true, filtered: true },
  ])(
    'a populate gives the source, and a clear the table as it was: %o',
    { timeout: RUNS * 30_000 },
    async (kind) => {
      const seen = new Set<string>();
      await fc.assert(
        fc.property(stepsOf(kind), (steps) => play(target, kind, steps, seen)),
        { seed: SEED, numRuns: RUNS, endOnFailure: true },
      );
      expect([...seen].sort()).toEqual(['compaction', 'removal']);
    },
  );
});
