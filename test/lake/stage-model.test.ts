import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { StageGapError } from '../../src/lake/stage-errors.js';
import type { Cursor } from '../../src/lake/stage-view.js';
import { read, type StockRow, TestStage } from './test-stage.js';

/** Stage at one moment, kept the naive way. Rows are compared by identity. */
interface Moment {
  readonly cursor: Cursor;
  readonly held: readonly StockRow[];
  /** Every row staged so far and not reverted. */
  readonly history: readonly StockRow[];
  /** The moments that a revert may go back to. */
  readonly lineage: readonly number[];
}

const rows = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.integer({ min: -1, max: 3 })), {
  maxLength: 3,
});
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ do: fc.constant('append' as const), rows }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('overwrite' as const), rows }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('revert' as const), pick: fc.nat() }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant('sweep' as const), pick: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ do: fc.constant('fill and compact' as const) }) },
);

const latest = (all: readonly StockRow[]): StockRow[] =>
  all.filter((row) => all.findLast(([sku]) => sku === row[0]) === row);
const current = (all: readonly StockRow[]): StockRow[] => latest(all).filter(([, qty]) => qty >= 0);

test('a reader at any cursor gets what a naive model gives, or a gap error', async () => {
  const property = fc.property(fc.array(step, { minLength: 4, maxLength: 12 }), async (steps) => {
    const lake = new TestStage();
    const { stage } = lake;
    const moments: Moment[] = [
      { cursor: { stageId: '', seq: 0 }, held: [], history: [], lineage: [] },
    ];
    let protectedFrom = 0;
    const record = async (state: Omit<Moment, 'cursor'>): Promise<void> => {
      moments.push({ ...state, cursor: (await stage.view()).cursor });
    };
    const write = async (kind: 'append' | 'overwrite', given: StockRow[]): Promise<void> => {
      const { held, history, lineage } = moments.at(-1)!;
      const fresh = given.map(([sku, qty]): StockRow => [sku, qty]);
      await lake.commit(kind, fresh);
      await record({
        held: kind === 'append' ? [...held, ...fresh] : fresh,
        history: [...history, ...fresh],
        lineage: [...lineage, moments.length - 1],
      });
    };

    for (const each of steps) {
      if (each.do === 'fill and compact') {
        for (let qty = 0; qty < 17; qty++) await write('append', [['d', qty]]);
        await stage.compact();
      } else if (each.do === 'sweep') {
        protectedFrom = Math.max(protectedFrom, each.pick % moments.length);
        await stage.sweep({ retentionMs: 0, readers: [moments[protectedFrom]!.cursor] });
      } else if (each.do === 'revert') {
        const { lineage } = moments.at(-1)!;
        const target = moments[lineage[each.pick % lineage.length] ?? 0]!;
        const earlier = (await stage.view()).at(target.cursor);
        if (!(await earlier.isRestorable())) continue;
        await stage.revert(earlier, []);
        await record(target);
      } else {
        await write(each.do, each.rows);
      }
    }

    const head = await new TestStage(undefined, lake.folder).stage.view();
    const stride = Math.ceil(moments.length / 10);
    for (let at = 0; at < moments.length; at += stride) {
      const then = moments[at]!;
      const earlier = head.at(then.cursor);
      if (at >= protectedFrom || (await earlier.isRestorable())) {
        expect(await read(earlier.heldRows())).toEqual(then.held);
      } else {
        await expect(earlier.heldRows()).rejects.toThrow(StageGapError);
      }

      for (const upTo of new Set([Math.max(at + 2, protectedFrom), moments.length - 1])) {
        const now = moments[upTo];
        if (!now) continue;
        const changes = await head.at(now.cursor).changesSince(then.cursor);
        const kept = changes.replaced ? [] : current(then.held);
        const changed = (await read(changes.current())) as unknown as StockRow[];
        expect(current([...kept, ...changed])).toEqual(current(now.held));

        const staged = await changes.staged().catch((error) => {
          if (at >= protectedFrom || !(error instanceof StageGapError)) throw error;
        });
        if (!staged) continue;
        const fresh = now.history.filter((row) => !then.history.includes(row));
        expect(await read(staged)).toEqual(fresh);
        expect(await staged.count()).toBe(fresh.length);
        if (then.history.some((row) => !now.history.includes(row))) {
          expect(changes.undoneAfterSeq).toBeLessThan(then.cursor.seq);
        }
      }
    }
  });
  await fc.assert(property, { seed: 5, numRuns: Number(process.env.LAKEWEIR_RUNS ?? 15) });
}, 240_000);
