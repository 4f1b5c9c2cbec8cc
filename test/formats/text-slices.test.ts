import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { SlicedText } from '../../src/formats/batch.js';
import { BatchReader } from '../../src/formats/batch-reader.js';
import { UTC } from '../../src/time/time-zone.js';
import { databaseIn, folder, metamodelOf, saved } from './reading.js';

const NUMBERS = Array.from({ length: 200 }, (_, number) => number);
const METAMODEL = metamodelOf({ columns: { a: { type: 'string', trim: false }, n: 'int' } });
/** At the start of a file, it would be taken for a byte-order mark. */
const TEXT = '\ufeffx';

const csv = (header: string, lineEnd: string, last = lineEnd): string =>
  [header, ...NUMBERS.map((n) => `${TEXT},${n}`)].join(lineEnd) + last;
const objects = NUMBERS.map((n) => ({ a: TEXT, n }));
const jsonLines = objects.map((object) => JSON.stringify(object));

async function withText(file: string, use: (text: SlicedText) => Promise<void>): Promise<void> {
  const reader = await BatchReader.create(await databaseIn(), METAMODEL, UTC, {
    quickFromBytes: 0,
  });
  await reader.read([saved('f', file)], folder, async ({ text }) => {
    await use(text!);
    return NUMBERS.length;
  });
}

test.each([
  ['CSV', csv('a,n', '\n')],
  ['CSV with a mark, and without its last line end', csv('\ufeffa,n', '\r\n', '')],
  ['CSV with titles and carriage returns', csv('Stock\r\ra,n', '\r')],
  ['CSV with blank lines', csv('a,n', '\n\n')],
  ['JSON Lines', jsonLines.join('\n')],
  ['JSON Lines with blank lines', jsonLines.join('\r\n\r\n')],
  ['a JSON array on one line', JSON.stringify(objects)],
  ['an indented JSON array', JSON.stringify(objects, null, 2).replaceAll('\n', '\r\n')],
  ['a JSON array with its commas first', ` [ ${jsonLines.join('\n, ')}\n]\n`],
])('slices of %s are even, and have each row once and in order', async (_, file) => {
  const database = await databaseIn();
  await withText(file, async (text) => {
    for (const count of [1, 2, 5]) {
      const all: object[] = [];
      let lastNumber = 0;
      for (const { rowsBefore, read } of text.cut(count)) {
        const rows = await read((select) => database.rows(`SELECT a, n FROM (${select})`));
        expect(Math.abs(rows.length - NUMBERS.length / count)).toBeLessThan(10);
        expect(rowsBefore).toBeGreaterThanOrEqual(lastNumber);
        lastNumber = rowsBefore + rows.length;
        all.push(...rows);
      }
      expect(all).toEqual(objects);
    }
  });
});

test('a copy lasts only while its slice is read, even if that fails', async () => {
  const copies = (): string[] =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => /slice/.test(name));
  await withText(csv('a,n', '\n'), async (text) => {
    const fail = async (): Promise<void> => {
      throw new Error(`${copies().length} copy`);
    };
    await expect(text.cut(2)[1]!.read(fail)).rejects.toThrow('1 copy');
    expect(copies()).toEqual([]);
  });
});
