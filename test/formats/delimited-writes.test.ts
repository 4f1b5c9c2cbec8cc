import { expect, test } from 'vitest';
import { readDelimitedWrites, type WriteRow } from '../../src/formats/delimited-writes.js';
import { UTC } from '../../src/time/time-zone.js';
import { EXAMPLES } from '../columns/examples.js';
import { metamodelOf, saved } from './reading.js';

const press = { key: ['device'], columns: { device: 'string', heat: 'double', note: 'string' } };

async function rowsOf(table: object, file: string | Buffer): Promise<WriteRow[]> {
  const taken: WriteRow[] = [];
  await readDelimitedWrites(saved('w.csv', file), metamodelOf(table), UTC, (rows) =>
    taken.push(...rows),
  );
  return taken;
}

test.each(EXAMPLES)('%s %j', async (type, text, json) => {
  const file = `id,v\n1,"${text.replaceAll('"', '""')}"\n`;
  expect(await rowsOf({ columns: { id: 'int', v: type } }, file)).toEqual([
    { line: 2, values: ['1', json.startsWith('"') ? JSON.parse(json) : json] },
  ]);
});

test('an empty cell is not written', async () => {
  expect(await rowsOf(press, 'Heat;Device\n1,5;a\n\n;b\n')).toEqual([
    { line: 2, values: ['a', '1.5', null] },
    { line: 4, values: ['b', null, null] },
  ]);
});

test('a late value settles how the earlier ones are spelt, and each row comes once', async () => {
  const file = `device;heat\n${'a;7\n'.repeat(20_000)}a;1.234\n${'a;7\n'.repeat(20_000)}a;2,5\n`;
  const heats = (await rowsOf(press, file)).map(({ values }) => values[1]);
  expect(heats).toHaveLength(40_002);
  expect(heats.filter((heat) => heat !== '7')).toEqual(['1234', '2.5']);
});

test.each([
  ['heat\n1\n', /line 1: the header lacks device/],
  ['device,haet\na,1\n', /"haet" is not a known column. Did you mean heat/],
  ['device,heat\na,n/a\n', /"n\/a" is not a double. For no value, leave the cell empty.$/],
  ['foo,bar\n1,2\n', /no header.*Add a header.$/],
  [Buffer.from('device\nZoë\n', 'latin1'), /line 2: .*Save the file as UTF-8.$/],
  ['device,heat\n,1\n', /line 2, column device: .*key/],
  ['device;heat\na;1.234\n', /may be 1.234 or 1234\. (?!.*decimalMark)/],
  [`device,heat\n${'a,1\n'.repeat(20_000)}a,hot\n`, /line 20002, column heat: "hot"/],
])('names the first fault (%#)', async (file, message) => {
  await expect(rowsOf(press, file)).rejects.toThrow(message);
});
