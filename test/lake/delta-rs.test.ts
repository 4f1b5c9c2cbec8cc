import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseColumnType } from '../../src/columns/column-type.js';
import { logPath } from '../../src/lake/delta-actions.js';
import { python } from '../services/available.js';
import { runTool } from '../services/tool.js';
import { read, STOCK, type StockRow, TestStage } from './test-stage.js';

const interpreter = await python('deltalake', 'pyarrow');

interface Found {
  readonly rows: Record<string, unknown>[];
  readonly offset: number | null;
}

async function readWithDeltaRs(folder: string, versions: readonly number[]): Promise<Found[]> {
  const script = join(import.meta.dirname, 'read-delta.py');
  return JSON.parse(await runTool(interpreter!, [script, folder, ...versions.map(String)]));
}

test.skipIf(!interpreter)('delta-rs reads the same rows after every kind of commit', async () => {
  const lake = new TestStage();
  const expected = new Map<number, unknown[][]>();
  const expectNow = async (rows: readonly (readonly unknown[])[]): Promise<void> => {
    expected.set(
      (await lake.stage.view()).head.version,
      rows.map(([sku, qty, note]) => [sku, qty, note]),
    );
  };

  await lake.commit('append', [['a', 1]]);
  await lake.commit('append', [['b', 2]]);
  await expectNow([
    ['a', 1],
    ['b', 2],
  ]);
  const { head } = await lake.stage.view();
  await lake.stage.transact(head, (each) =>
    each.commit({ kind: 'append', offsets: { 'input/0': 7 } }),
  );
  const rows: StockRow[] = [['c', 3]];
  await lake.commit('overwrite', rows);
  await expectNow(rows);
  for (let qty = 0; qty < 50; qty++) {
    rows.push(['d', qty]);
    await lake.commit('append', [['d', qty]]);
  }
  await expectNow(rows);
  expect(await lake.stage.compact()).toBe(51);
  await expectNow(rows);

  const columns = [{ name: 'note', type: { kind: 'string' as const } }, ...STOCK.columns];
  const wider = new TestStage({ ...STOCK, columns }, lake.folder);
  const added = await wider.commitSelect(
    'append',
    "SELECT 'e' AS sku, 5 AS qty, 'new' AS note, false AS _deleted",
  );
  const view = await wider.stage.view();
  const reverted = await wider.stage.revert(view.at({ ...view.cursor, seq: 5 }), []);
  expected.set(added.version, [...rows.map((row) => [...row, undefined]), ['e', 5, 'new']]);
  expected.set(
    reverted.version,
    rows.slice(0, 3).map((row) => [...row, undefined]),
  );

  const check = async (versions: number[]): Promise<Found[]> => {
    const found = await readWithDeltaRs(lake.folder, versions);
    const plain = found.map((each) =>
      each.rows.map(({ sku, qty, note }) => [sku, qty, note ?? undefined]),
    );
    expect(plain).toEqual(versions.map((version) => expected.get(version)));
    return found;
  };
  await check([...expected.keys()]);

  // Without the early commits, only the checkpoint can tell either reader what came before it.
  await wider.stage.sweep({ retentionMs: 0, readers: [] });
  expect(readdirSync(lake.folder).filter((name) => name.startsWith('part-'))).toHaveLength(1);
  for (let version = 0; version < 50; version++)
    rmSync(join(lake.folder, logPath(version, 'json')));
  expect((await check([reverted.version]))[0]!.offset).toBe(7);
  const reopened = await new TestStage({ ...STOCK, columns }, lake.folder).stage.view();
  expect(reopened.head.offsets).toEqual({ 'input/0': 7 });
  expect(await read(reopened.heldRows())).toEqual(rows.slice(0, 3));
});

test.skipIf(!interpreter)('delta-rs reads every type exactly', async () => {
  const values = [
    ['boolean', 'true', true],
    ['int', '-2147483648', -2147483648],
    ['long', '9007199254740991', 9007199254740991],
    ['double', '0.1', 0.1],
    ['decimal(4,2)', '-12.30', '-12.30'],
    ['decimal(38,1)', `${'9'.repeat(37)}.9`, `${'9'.repeat(37)}.9`],
    ['date', '0001-01-01', '0001-01-01'],
    ['timestamp', '2026-03-04 10:00:00.000001+02', '2026-03-04 08:00:00.000001+00:00'],
    ['string', 'Café €', 'Café €'],
  ] as const;
  const columns = values.map(([type], index) => ({
    name: `c${index}`,
    type: parseColumnType(type)!,
  }));
  const lake = new TestStage({ name: 'types', key: [], columns });
  await lake.commitSelect(
    'append',
    `SELECT ${values.map(([, text], index) => `'${text}' AS c${index}`)}, false AS _deleted`,
  );
  const [found] = await readWithDeltaRs(lake.folder, [0]);
  expect(Object.values(found!.rows[0]!)).toEqual([
    ...values.map(([, , value]) => value),
    ...['2026-03-04', 'f', '2026-03-04 00:00:00+00:00', 1, false],
  ]);
});
