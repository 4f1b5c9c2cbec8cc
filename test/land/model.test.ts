import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { revert } from '../../src/app/land-operations.js';
import { csv, LakeProject } from './lake-project.js';

const skuOf = (row: string): string => row[0]!;
const isDelete = (row: string): boolean => row.endsWith('-1');

/** Delta processing, a row at a time. Rows are like `A1`. */
function staged(held: readonly string[], files: readonly string[][], hasKey: boolean): string[] {
  const rows = [...held];
  const count = (some: readonly string[], row: string): number =>
    some.filter((each) => each === row).length;
  for (const file of files) {
    for (const [line, row] of file.entries()) {
      const isNew = hasKey
        ? rows.findLast((each) => skuOf(each) === skuOf(row)) !== row
        : count(file.slice(0, line + 1), row) > count(rows, row);
      if (isNew) rows.push(row);
    }
  }
  return rows;
}

const current = (held: readonly string[]): string[] =>
  held.filter(
    (row, at) => !isDelete(row) && !held.slice(at + 1).some((each) => skuOf(each) === skuOf(row)),
  );

const row = fc
  .tuple(fc.constantFrom(...'ABCD'), fc.constantFrom(-1, 1, 2))
  .map((parts) => parts.join(''));
const step = fc.record({
  action: fc.constantFrom('intraday', 'intraday', 'intraday', 'end-of-day', 'revert'),
  files: fc.array(fc.array(row, { maxLength: 6 }), { minLength: 1, maxLength: 3 }),
  pick: fc.nat(),
});

test.each([
  { hasKey: true, delta: true },
  { hasKey: false, delta: true },
  { hasKey: true, delta: false },
])(
  'Stage follows a naive model: %j',
  async ({ hasKey, delta }) => {
    const property = fc.property(fc.array(step, { minLength: 5, maxLength: 10 }), async (steps) => {
      const project = new LakeProject(
        hasKey ? { delta, deleteWhen: 'qty < 0' } : { delta, key: [] },
      );
      const standing: { batch: number; before: string[] }[] = [];
      let held: string[] = [];
      let batch = 0;
      for (const [index, { action, files, pick }] of steps.entries()) {
        if (action === 'revert') {
          const [undone] = standing.splice(pick % Math.max(standing.length, 1));
          if (undone) await revert(project.opened, 'stock', undone.batch);
          held = undone?.before ?? held;
          continue;
        }
        standing.push({ batch: ++batch, before: held });
        const kept = action === 'intraday' ? held : [];
        const isAsItIs = !delta || (action === 'end-of-day' && files.length === 1);
        held = isAsItIs ? [...kept, ...files.flat()] : staged(kept, files, hasKey);
        const named = files.map((rows, part) => [
          `s${index}_p${part + 9}.csv`,
          csv(rows.join(' ')),
        ]);
        const [outcome] = await project.ingest(Object.fromEntries(named), {
          mode: action,
          force: true,
        });
        const counts = { batch, read: files.flat().length, staged: held.length - kept.length };
        expect(outcome).toMatchObject({ batch: { record: counts } });
      }
      expect(await project.rows('stage.stock')).toBe(held.join(' '));
      expect(await project.rows()).toBe((hasKey ? current(held) : held).join(' '));
    });
    await fc.assert(property, {
      seed: 11,
      numRuns: Number(process.env.LAKEWEIR_RUNS ?? (delta ? 5 : 2)),
    });
  },
  240_000,
);

test.each([[['id']], [[]]])(
  'a change is seen where hashes collide, with the key %j',
  async (key) => {
    const project = new LakeProject({
      mode: 'intraday',
      key,
      columns: { id: 'int', rowid: 'string' },
    });
    // DuckDB gives these 676 texts only 256 hashes.
    const letters = [...'abcdefghijklmnopqrstuvwxyz'];
    const texts = letters.flatMap((one) =>
      letters.map((other) => `1,aaaaaaa${one}bbbbbbb${other}\n`),
    );
    await project.ingest({ 'a.csv': `id,rowid\n${texts.slice(0, 300).join('')}` });
    await project.ingest({ 'b.csv': `id,rowid\n${texts.slice(300).join('')}` });
    expect(await project.query('SELECT count(*) AS rows FROM stage.stock')).toEqual([
      { rows: 676 },
    ]);
  },
);

test('a file that is read on several threads keeps its order', async () => {
  const project = new LakeProject({ key: [] });
  const rows = 400_000;
  const lines = Array.from({ length: rows }, (_, line) => `${'x'.repeat(60)},${line}\n`);
  await project.ingest({ 'a.csv': `sku,qty\n${lines.join('')}` });
  const inOrder = 'FROM stock QUALIFY qty + 1 = row_number() OVER (ORDER BY _seq)';
  expect(await project.query(`SELECT count(*) AS rows FROM (${inOrder})`)).toEqual([{ rows }]);
});
