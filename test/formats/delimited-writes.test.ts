import { expect, test } from 'vitest';
import { delimitedWrites } from '../../src/formats/delimited-writes.js';
import { UTC } from '../../src/time/time-zone.js';
import { EXAMPLES } from '../columns/examples.js';
import { metamodelOf, saved } from './reading.js';

const press = { key: ['device'], columns: { device: 'string', heat: 'double', note: 'string' } };
const writes = (table: object, file: string): AsyncGenerator<Buffer> =>
  delimitedWrites(saved('w.csv', file), metamodelOf(table), UTC);

async function linesOf(table: object, file: string): Promise<string> {
  let lines = '';
  for await (const batch of writes(table, file)) lines += batch;
  return lines;
}

test.each(EXAMPLES)('%s %j', async (type, text, json) => {
  const file = `id,v\n1,"${text.replaceAll('"', '""')}"\n`;
  expect(await linesOf({ columns: { id: 'int', v: type } }, file)).toBe(`{"id":1,"v":${json}}\n`);
});

test('an empty cell is not written', async () => {
  expect(await linesOf(press, 'Heat;Device\n1,5;a\n;b\n')).toBe(
    '{"device":"a","heat":1.5}\n{"device":"b"}\n',
  );
});

test.each([
  ['heat\n1\n', /line 1: the header lacks device/],
  ['device,haet\na,1\n', /"haet" is not a known column. Did you mean heat/],
  ['device,heat\n,1\n', /line 2, column device: .*key/],
  ['device;heat\na;1.234\n', /may be 1.234 or 1234\. (?!.*decimalMark)/],
  [`device,heat\n${'a,1\n'.repeat(20_000)}a,hot\n`, /line 20002, column heat: "hot"/],
])('gives nothing of a bad file (%#)', async (file, message) => {
  await expect(writes(press, file).next()).rejects.toThrow(message);
});
