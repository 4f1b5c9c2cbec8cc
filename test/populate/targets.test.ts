// The contract that both targets meet.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { previewLocalTableClear } from '../../src/app/local-tables.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { formatScaled } from '../../src/columns/exact-number.js';
import { formsOf } from '../../src/columns/type-forms.js';
import { sqlString } from '../../src/duckdb/sql-text.js';
import { EXAMPLES } from '../columns/examples.js';
import { POSTGRES, Shop, SQLITE, STOCK, TARGETS } from './shop.js';

/** A type, a value as DuckDB reads it, and the value as Lakeweir prints it. */
const VALUES: readonly (readonly [type: string, text: string, printed?: string])[] = [
  ...EXAMPLES.map(([type, , json]) => [type, json[0] === '"' ? JSON.parse(json) : json] as const),
  ...['\\N', '\\.', 'NULL', 'a\tb\r\n', '\\t', "'", ' 007 ', '\ufeffx', 'x'.repeat(1_500_000)].map(
    (text) => ['string', text] as const,
  ),
  ['long', '-99999999999999'],
  ['long', '999999999999999'],
  ['long', '9007199254740991'],
  ['long', '-9007199254740993'],
  ['double', 'NaN'],
  ['double', 'Infinity'],
  ['double', '5e-324'],
  ['double', '1.7976931348623157e+308'],
  ['double', '9007199254740994'],
  ['decimal(2,2)', '-0.05'],
  ['decimal(38,0)', '9'.repeat(38)],
  ['decimal(38,38)', `0.${'0'.repeat(37)}1`],
  ['timestamp', '0001-01-01T00:00:00.000001Z'],
];

const valuesOf = (rows: readonly (readonly string[])[]): string =>
  `VALUES ${rows.map((row) => `(${row})`)}`;

describe.each(TARGETS)('$target', (target) => {
  test('keeps every value exactly, in a first load and in a merge', async () => {
    const types = [...new Set(VALUES.map(([type]) => type))];
    const columns = Object.fromEntries(types.map((type, at) => [`c${at}`, type]));
    const shop = await Shop.open(target, {
      entity: { key: ['id'], columns: { id: 'int', ...columns } },
    });
    const cell = (type: string, text: string | null): string =>
      `${text === null ? 'NULL' : sqlString(text)}::${formsOf(parseColumnType(type)!).duckdb}`;
    const rows = VALUES.map(([own, text]) => types.map((type) => (type === own ? text : null)));
    const values = valuesOf(
      rows.map((row, id) => [`${id}`, ...row.map((text, at) => cell(types[at]!, text))]),
    );
    for (const _ of ['load', 'merge']) {
      await shop.stageSelect('append', `FROM (${values}) t(id, ${Object.keys(columns)})`);
      const { lastInsertedAt } = await shop.populate();
      expect(await shop.view()).toEqual(rows.map((row, id) => [`${id}`, ...row, lastInsertedAt]));
    }
  });

  test('keeps random doubles, longs and strings exactly', async () => {
    const columns = { id: 'int', x: 'double', n: 'long', s: 'string' };
    const shop = await Shop.open(target, { entity: { key: ['id'], columns } });
    const text = fc.string({
      unit: fc.oneof(
        fc.constantFrom(...'\\N\t\n\r"'),
        fc.string({ unit: 'grapheme', maxLength: 1 }),
      ),
    });
    const short = fc
      .tuple(fc.integer(), fc.nat(12))
      .map(([digits, at]) => Number(`${digits}e-${at}`));
    const double = fc.oneof(fc.double(), short);
    const row = fc.tuple(double, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), text);
    const rows = (await fc.sample(row, { seed: 4, numRuns: 2000 })).map((each, id) =>
      [id, ...each].map(String),
    );
    await shop.stageSelect(
      'append',
      `FROM (${valuesOf(rows.map((each) => each.map(sqlString)))}) t(id, x, n, s)`,
    );
    await shop.populate();
    expect((await shop.view()).map((each) => each.slice(0, 4))).toEqual(rows);
  });

  test('keeps random decimals, dates and timestamps exactly', async () => {
    const sizes = [
      [1, 0],
      [3, 3],
      [9, 4],
      [12, 2],
      [18, 5],
      [38, 0],
      [38, 17],
      [38, 38],
    ] as const;
    const decimals = sizes.map(([precision, scale]) => {
      const unscaled = fc.integer({ min: 1, max: precision }).chain((digits) => {
        const most = 10n ** BigInt(digits) - 1n;
        return fc.bigInt(-most, most);
      });
      return [
        `decimal(${precision},${scale})`,
        unscaled.map((each) => formatScaled(each, scale)),
      ] as const;
    });
    const range = {
      min: new Date('0001-01-01Z'),
      max: new Date('9999-12-31Z'),
      noInvalidDate: true,
    };
    const instant = fc.date(range).map((date) => date.toISOString());
    const fields = [
      ...decimals,
      ['date', instant.map((text) => text.slice(0, 10))],
      ['timestamp', instant.map((text) => text.replace('Z', '007Z'))],
    ] as const;
    const columns = Object.fromEntries(fields.map(([type], at) => [`c${at}`, type]));
    const shop = await Shop.open(target, {
      entity: { key: ['id'], columns: { id: 'int', ...columns } },
    });
    const row = fc.tuple(...fields.map(([, values]) => values));
    const rows = (await fc.sample(row, { seed: 5, numRuns: 1000 })).map((each, id) => [
      `${id}`,
      ...each,
    ]);
    await shop.stageSelect(
      'append',
      `FROM (${valuesOf(rows.map((each) => each.map(sqlString)))}) t(id, ${Object.keys(columns)})`,
    );
    await shop.populate();
    expect((await shop.view()).map((each) => each.slice(0, -1))).toEqual(rows);
  });

  test('tells status, copies only what is new, and applies deletes', async () => {
    const shop = await Shop.open(target);
    await shop.stageRows('append', [
      ['a', 1],
      ['b', 2],
      ['a', 3],
    ]);
    expect(await shop.status()).toEqual({
      localTable: 'shelf',
      source: 'stock',
      lastInsertedAt: '1990-01-01T00:00:00.000Z',
      newRecords: 2,
      upTo: 3,
      running: null,
      paused: false,
    });
    await shop.populate();
    // The clock stands still, so these rows share their _staged_at with those already copied.
    shop.nowMs -= 1000;
    await shop.stageRows('append', [
      ['b', -1],
      ['c', 4],
    ]);
    expect(await shop.populate()).toMatchObject({ inserted: 1, removed: 1, upTo: 5 });
    expect(await shop.view()).toEqual([
      ['a', '3', '2026-03-04T00:00:01.000Z'],
      ['c', '4', '2026-03-04T00:00:01.001Z'],
    ]);
    expect(await shop.populate()).toMatchObject({ inserted: 0, removed: 0 });
    expect(await shop.status()).toMatchObject({
      newRecords: 0,
      lastInsertedAt: '2026-03-04T00:00:01.001Z',
    });
  });

  test('an overwrite removes keys, and a clear brings them back as they were', async () => {
    const shop = await Shop.open(target);
    await shop.stageRows('overwrite', [
      ['a', 1],
      ['b', 2],
    ]);
    const { lastInsertedAt } = await shop.populate();
    const before = await shop.view();
    await shop.stageRows('overwrite', [['b', 5]]);
    await shop.populate();
    expect(await shop.stock()).toEqual([['b', 5]]);
    await expect(shop.database.sql(`INSERT INTO shelf SELECT * FROM shelf`)).rejects.toThrow(
      /unique/i,
    );

    expect(await shop.clear(lastInsertedAt)).toMatchObject({
      removed: 1,
      inserted: 2,
      paused: true,
    });
    expect(await shop.view()).toEqual(before);
    expect(await shop.status()).toMatchObject({ lastInsertedAt, newRecords: 1 });
  });

  test('a clear is exact to the microsecond, in any offset', async () => {
    const shop = await Shop.open(target);
    await shop.stageRows('append', [['a', 1]]);
    await shop.populate();
    expect(await shop.clear('2026-03-04T05:45:01.000001+05:45')).toMatchObject({
      removed: 0,
      paused: false,
    });
    expect(await shop.clear('2026-03-03T16:00:00.999999-08:00')).toMatchObject({ removed: 1 });
  });

  test('a clear is refused when the table has changed since its preview', async () => {
    const shop = await Shop.open(target);
    const start = shop.tick();
    const { version } = await previewLocalTableClear(shop.workspace, 'shelf', start);
    await shop.stageRows('append', [['a', 1]]);
    await shop.populate();
    await expect(shop.clear(start, version)).rejects.toThrow('has changed since the counts');
    expect(await shop.count()).toBe(1);
  });

  test('a history gets every staged row, deletes too, and loses reverted ones', async () => {
    const shop = await Shop.open(target, { table: { keep: 'history' } });
    await shop.stageRows('overwrite', [['a', 1]]);
    await shop.stageRows('overwrite', [['a', 2]]);
    await shop.stageRows('append', [['a', -1]]);
    const before = await shop.stageRows('append', [['z', 9]]);
    await shop.populate();
    await shop.revert(before);
    expect(await shop.populate()).toMatchObject({ inserted: 0, removed: 1 });
    expect((await shop.view()).map((row) => row.slice(0, 5))).toEqual([
      ['a', '1', '2026-03-04', '1', 'false'],
      ['a', '2', '2026-03-04', '2', 'false'],
      ['a', '-1', '2026-03-04', '3', 'true'],
    ]);
  });

  test('chooses, renames and filters, even where two columns swap names', async () => {
    const table = { columns: [{ qty: 'sku' }, { sku: 'qty' }, '_file'], where: 'qty > 1 -- some' };
    const shop = await Shop.open(target, { table });
    await shop.stageRows('append', [
      ['a', 1],
      ['b', 2],
      ['c', 3],
    ]);
    const { lastInsertedAt } = await shop.populate();
    await shop.stageRows('append', [
      ['a', 5],
      ['b', 0],
    ]);
    await shop.populate();
    const rows = (): Promise<unknown> =>
      shop.database.sql('SELECT qty, sku, _file FROM shelf ORDER BY 1');
    expect(await rows()).toEqual([
      ['a', 5, 'f'],
      ['c', 3, 'f'],
    ]);
    await shop.clear(lastInsertedAt);
    expect(await rows()).toEqual([
      ['b', 2, 'f'],
      ['c', 3, 'f'],
    ]);
  });

  test("adds a source's new column", async () => {
    const shop = await Shop.open(target);
    await shop.stageRows('append', [['a', 1]]);
    await shop.populate();
    await shop.configure({ entity: { ...STOCK, columns: { order: 'string', ...STOCK.columns } } });
    await shop.stageSelect('append', `SELECT 'b' AS sku, 2 AS qty, 'x' AS "order"`);
    await shop.populate();
    expect(await shop.database.sql('SELECT sku, "order" FROM shelf ORDER BY 1')).toEqual([
      ['a', null],
      ['b', 'x'],
    ]);
  });

  test.each([
    [{ columns: ['sku'], where: 'qty > 1' }, 'its where has changed'],
    [{ columns: ['sku', 'qty'] }, 'copied without qty'],
    [{ columns: ['sku'], keep: 'history' }, 'its keep has changed'],
  ])('refuses the change to %j until a rebuild', async (table, fault) => {
    const shop = await Shop.open(target, { table: { columns: ['sku'] } });
    await shop.stageRows('append', [['a', 2]]);
    const { lastInsertedAt } = await shop.populate();
    await shop.configure({ table });
    await expect(shop.populate()).rejects.toThrow(new RegExp(`${fault}.*\n.*--rebuild`));
    expect(await shop.populate({ rebuild: true })).toMatchObject({ inserted: 1, removed: 1 });
    await expect(shop.clear(lastInsertedAt)).rejects.toThrow('rebuilt since');
  });

  test('never touches a table that it did not create, even in the place of its own', async () => {
    const shop = await Shop.open(target);
    await shop.stageRows('append', [['a', 1]]);
    await shop.populate();
    await shop.database.sql('DROP TABLE shelf');
    await shop.database.sql('CREATE TABLE shelf (sku text, qty integer, _inserted_at text)');
    await shop.database.sql(`INSERT INTO shelf VALUES ('mine', 7, '2030')`);
    await expect(shop.populate()).rejects.toThrow('did not create');
    await expect(shop.populate({ rebuild: true })).rejects.toThrow('did not create');
    await expect(shop.clear('2020-01-01T00:00Z')).rejects.toThrow('did not create');
    expect(await shop.stock()).toEqual([['mine', 7]]);

    await shop.database.sql('DROP TABLE shelf');
    await shop.populate();
    expect(await shop.stock()).toEqual([['a', 1]]);
  });

  test("a row that the owner's own index refuses undoes the whole run", async () => {
    const shop = await Shop.open(target, { entity: { columns: STOCK.columns } });
    await shop.stageRows('append', [['first', 70_000]]);
    await shop.populate();
    await shop.database.sql('CREATE UNIQUE INDEX mine ON shelf (qty)');
    await shop.stageMany('append', 200_000);
    await expect(shop.populate()).rejects.toThrow(/unique/i);
    expect(await shop.stock()).toEqual([['first', 70_000]]);
  });

  test('a where that fails on a row is named, and changes nothing', async () => {
    const shop = await Shop.open(target, { table: { where: 'sku::INTEGER > 0' } });
    await shop.stageRows('append', [
      ['1', 1],
      ['a', 2],
    ]);
    await expect(shop.populate()).rejects.toThrow(/shelf, reading stock: .*'a'.*\nCheck its where/);
    expect(await shop.view()).toEqual([]);
  });

  test('a whole-number key stays unique, in whatever order its rows come', async () => {
    const shop = await Shop.open(target, { entity: { ...STOCK, key: ['qty'] } });
    await shop.stageRows('append', [
      ['a', 1],
      ['b', 2],
      ['x', -3],
    ]);
    const { lastInsertedAt } = await shop.populate();
    await shop.stageRows('overwrite', [
      ['c', 9],
      ['d', 0],
      ['e', 9],
    ]);
    await shop.populate();
    await shop.stageRows('append', [['f', 0]]);
    await shop.populate();
    expect(await shop.stock()).toEqual([
      ['e', 9],
      ['f', 0],
    ]);
    await shop.clear(lastInsertedAt);
    expect(await shop.stock()).toEqual([
      ['a', 1],
      ['b', 2],
    ]);
    await expect(shop.database.sql('INSERT INTO shelf SELECT * FROM shelf')).rejects.toThrow(
      /unique/i,
    );
  });

  test('refuses records in a newer format', async () => {
    const shop = await Shop.open(target);
    await shop.populate();
    await shop.database.sql(
      `UPDATE _lakeweir_runs SET record = replace(record, '"format":2', '"format":3')`,
    );
    await expect(shop.populate()).rejects.toThrow('newer Lakeweir');
  });

  test("Stage keeps what a history hasn't had, and a gap is never silent", async () => {
    const shop = await Shop.open(target, { table: { keep: 'history' } });
    const overwriteTwice = async (): Promise<void> => {
      await shop.stageRows('overwrite', [['b', 2]]);
      await shop.stageRows('overwrite', [['c', 3]]);
    };
    await overwriteTwice();
    await shop.sweep();
    expect(await shop.populate()).toMatchObject({ inserted: 2 });

    await overwriteTwice();
    await shop.sweep([]);
    await expect(shop.populate()).rejects.toThrow(/without a gap.*removed after the retention/);
    expect(await shop.count()).toBe(2);
  });

  test('refuses a Stage that was made anew', async () => {
    const shop = await Shop.open(target);
    await shop.stageRows('append', [['a', 1]]);
    await shop.populate();
    rmSync(join(shop.workspace.dataFolder, 'lake'), { recursive: true });
    await shop.stageRows('append', [['b', 2]]);
    await expect(shop.populate()).rejects.toThrow('made anew');
    await expect(shop.clear('2020-01-01T00:00Z')).rejects.toThrow('made anew');
  });

  test.each(['current', 'history'])(
    'a clear of %s rows names the earliest time that works',
    async (keep) => {
      const shop = await Shop.open(target, { table: { keep } });
      const times: string[] = [];
      for (const qty of [1, 2, 3, 4, 5]) {
        await shop.stageRows('overwrite', [['a', qty]]);
        times.push((await shop.populate()).lastInsertedAt);
        if (qty === 4) await shop.sweep();
      }
      // Batch 4 is the oldest that Stage has. A history only needs to load it again.
      const earliest = times[keep === 'current' ? 3 : 2]!;
      await expect(shop.clear(times[0]!)).rejects.toThrow(
        `earliest time that works is ${earliest}.`,
      );
      await shop.clear(earliest);
      expect((await shop.stock()).at(-1)).toEqual(['a', keep === 'current' ? 4 : 3]);
    },
  );
});

describe('where the databases differ', () => {
  const stageOdd = (shop: Shop): Promise<unknown> =>
    shop.stageSelect('append', `SELECT 'a' || chr(0) || 'b' AS note, '-0'::DOUBLE AS x`);
  const entity = { columns: { note: 'string', x: 'double' } };

  test('SQLite keeps a NUL, and has one zero', async () => {
    const shop = await Shop.open(SQLITE, { entity });
    await stageOdd(shop);
    await shop.populate();
    expect((await shop.view())[0]!.slice(0, 2)).toEqual(['a\0b', '0']);
  });

  test.skipIf(POSTGRES.missing).each(['double precision', 'numeric', 'integer', 'text'])(
    'PostgreSQL reads a long rightly into a column that its owner has made %s',
    async (type) => {
      const shop = await Shop.open(POSTGRES, { entity: { columns: { n: 'long', day: 'date' } } });
      await shop.populate();
      await shop.database.sql(`ALTER TABLE shelf ALTER n TYPE ${type}`);
      await shop.stageSelect('append', `SELECT 7 AS n, DATE '2026-03-04' AS day`);
      await shop.populate();
      expect(
        await shop.database.sql("SELECT n::text, to_char(day, 'YYYY-MM-DD') FROM shelf"),
      ).toEqual([['7', '2026-03-04']]);
    },
  );

  test.skipIf(POSTGRES.missing)('PostgreSQL keeps -0, and refuses a NUL by name', async () => {
    const shop = await Shop.open(POSTGRES, { entity });
    await stageOdd(shop);
    await expect(shop.populate()).rejects.toThrow(
      'column note: "a\\u0000b" holds the character NUL',
    );
    await shop.configure({ entity, table: { columns: ['x'] } });
    await shop.populate();
    expect((await shop.view())[0]![0]).toBe('-0');
  });
});
