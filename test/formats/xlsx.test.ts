import * as fc from 'fast-check';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { BadFileError } from '../../src/formats/batch.js';
import { read } from './reading.js';

const STYLES = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/>
  <numFmt numFmtId="165" formatCode="[Red]0.00&quot; days&quot;"/></numFmts>
  <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="21"/></cellXfs></styleSheet>`;
const STRINGS =
  '<sst><si><r><t>a_x000D_</t></r><r><t>&amp;b</t></r><rPh><t>guide</t></rPh></si><si><t>Zoë _x0041_</t></si></sst>';

const text = (value: string): string => `<c t="inlineStr"><is><t>${value}</t></is></c>`;
const number = (value: string, style = 0): string => `<c s="${style}"><v>${value}</v></c>`;
const sheet = (rows: string[], after = ''): string =>
  `<worksheet><sheetData>${rows.map((row) => `<row>${row}</row>`).join('')}</sheetData>${after}</worksheet>`;

function workbook(sheets: Record<string, string>, properties = ''): Uint8Array {
  const names = Object.keys(sheets);
  const link = (type: string, target: string): string =>
    `<Relationship Id="${target}" Type="x/${type}" Target="${target}.xml"/>`;
  const parts = {
    '_rels/.rels': `<Relationships>${link('officeDocument', 'xl/workbook')}</Relationships>`,
    'xl/workbook.xml': `<workbook>${properties}${names.map((name) => `<sheet name="${name}" r:id="${name}"/>`).join('')}</workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${link('styles', 'styles')}${link('sharedStrings', 'strings')}${names.map((name) => link('worksheet', name)).join('')}</Relationships>`,
    'xl/styles.xml': STYLES,
    'xl/strings.xml': STRINGS,
    ...Object.fromEntries(names.map((name) => [`xl/${name}.xml`, sheets[name]!])),
  };
  return zipSync(
    Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, Buffer.from(xml)])),
    { mtime: '2026-01-01' },
  );
}

const oneCell = async (cell: string, type: string, properties?: string): Promise<unknown> =>
  (await read({ columns: { v: type } }, workbook({ one: sheet([text('v'), cell]) }, properties)))
    .rows[0]![0];

test.each([
  ['<c t="s"><v>0</v></c>', 'string', 'a\r&b'],
  ['<c t="b"><v>1</v></c>', 'boolean', true],
  ['<c><f>A9</f><v>0.30000000000000004</v></c>', 'decimal(9,2)', '0.30'],
  [number('0.30000000000000004'), 'double', 0.30000000000000004],
  [number('1234.5599999999999', 3), 'decimal(9,2)', '1234.56'],
  [number('420', 2), 'string', '00420'],
  [number('46085', 1), 'date', '2026-03-04'],
  [number('46085.333333333336', 1), 'timestamp', '2026-03-04T08:00:00.000Z'],
  [number('46085.00000005787', 1), 'timestamp', '2026-03-04T00:00:00.005Z'],
  [number('59.5', 1), 'timestamp', '1900-02-28T12:00:00.000Z'],
  [number('-12.5'), 'string', '-12.5'],
  [number('12.50'), 'string', '12.5'],
  [number('0.75', 4), 'string', '18:00:00'],
  [text('4 Mar 2026'), 'date', '2026-03-04'],
])('reads %s as %s', async (cell, type, value) => {
  expect(await oneCell(cell, type)).toEqual(value);
});

test("reads the old Mac's dates", async () => {
  expect(await oneCell(number('44623', 1), 'date', '<workbookPr date1904="1"/>')).toBe(
    '2026-03-04',
  );
});

test.each([
  ['<c t="e"><v>#N/A</v></c>', 'string', /row 2, column v: #N\/A stands in place of a value/],
  ['<c><f>A9</f></c>', 'int', /formula/],
  [number('1.23456789012346E+17'), 'long', /only 15 digits/],
  [number('12.345'), 'decimal(9,2)', /"12.345"/],
  [number('60', 1), 'date', /impossible date/],
  [number('46085', 1), 'int', /not an int/],
])('refuses %s as %s', async (cell, type, message) => {
  await expect(oneCell(cell, type)).rejects.toThrow(message);
});

test('rows as spreadsheets write them are read like any others', async () => {
  const rows = [
    '<c r="A1" t="inlineStr"><is><t>a</t></is></c><c r="B1" t="inlineStr"><is><t>b</t></is></c>',
    '<c r="A2" t="s"><v>1</v></c><c r="B2" s="1"><v>46085</v></c>',
    '<c r="A3" s="2"><f t="shared" si="0"/><v>420</v></c><c r="B3" s="1"/>',
    '<c r="A4" t="inlineStr"><is><t>x &amp; y</t></is></c>',
    '<c r="B5" t="inlineStr"><is><t>2026_x002D_03-05</t></is></c>',
  ].map((cells, at) => `<row r="${at + 1}" spans="1:2">${cells}</row>`);
  const comment = '<!-- </row><row r="9"><c r="A9"><v>9</v></c></row> -->';
  const one = `<worksheet><sheetData>${rows.join('')}${comment}<row>${number('7')}</row></sheetData></worksheet>`;
  expect((await read({ columns: { a: 'string', b: 'date' } }, workbook({ one }))).rows).toEqual([
    ['Zoë A', '2026-03-04'],
    ['00420', null],
    ['x & y', null],
    [null, '2026-03-05'],
    ['7', null],
  ]);
});

const stock = { columns: { sku: 'string', qty: 'int' } };
const data = sheet(
  [
    text('Stock'),
    '',
    text('SKU') + text('Qty'),
    text('A') + number('1'),
    '<c r="B5"><v>2</v></c>',
    '<c s="1"/>',
  ],
  '<mergeCells><mergeCell ref="A4:A5"/></mergeCells>',
);

test('finds the sheet and its header, and fills merged cells down', async () => {
  expect((await read(stock, workbook({ notes: sheet([text('sku')]), data }))).rows).toEqual([
    ['A', 1],
    ['A', 2],
  ]);
});

test('asks which of two fitting sheets is meant', async () => {
  const file = workbook({ march: data, april: sheet([text('sku') + text('qty'), text('B')]) });
  await expect(read(stock, file)).rejects.toThrow(/"march" and "april" fit equally well.*sheet:/);
  expect((await read({ ...stock, sheet: 'April' }, file)).rows).toEqual([['B', null]]);
  await expect(read({ ...stock, sheet: 'aprl' }, file)).rejects.toThrow(/Did you mean april/);
});

test('refuses a value beyond the header, another zip file, and a cut one', async () => {
  const wide = workbook({ one: sheet([text('sku'), text('A') + text('x')]) });
  await expect(read(stock, wide)).rejects.toThrow(/row 2: "x" is in field 2/);
  await expect(read(stock, zipSync({ 'a.csv': Buffer.from('sku') }))).rejects.toThrow(
    /no xlsx workbook/,
  );
  await expect(read(stock, wide.subarray(0, -30))).rejects.toThrow(/cut short/);
});

test('a damaged workbook is refused, or gives the same rows', async () => {
  const file = workbook({ data });
  await fc.assert(
    fc.property(fc.nat(file.length - 1), fc.nat(255), async (at, byte) => {
      await read(stock, Buffer.from(file).fill(byte, at, at + 1)).then(
        ({ rows }) =>
          expect(rows).toEqual([
            ['A', 1],
            ['A', 2],
          ]),
        (error) => expect(error).toBeInstanceOf(BadFileError),
      );
    }),
    { seed: 7, numRuns: 100 },
  );
});
