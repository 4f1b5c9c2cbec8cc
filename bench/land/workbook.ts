import { writeFile } from 'node:fs/promises';
import type { JS } from '@duckdb/node-api';
import { zipSync } from 'fflate';
import type { DuckDb } from '../../src/duckdb/duckdb.js';

const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const DAY_MS = 86_400_000;
const SERIAL_OF_1970 = 25_569;

function links(targets: Record<string, string>): string {
  const each = Object.entries(targets).map(
    ([type, target]) =>
      `<Relationship Id="${type}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${each.join('')}</Relationships>`;
}

/** Lays rows out as Excel does: shared strings, and dates as styled numbers. No text needs escapes. */
export async function writeWorkbook(database: DuckDb, select: string, path: string): Promise<void> {
  const strings = new Map<string, number>();
  const cell = (value: JS, reference: string): string => {
    if (typeof value === 'string') {
      if (!strings.has(value)) strings.set(value, strings.size);
      return `<c r="${reference}" t="s"><v>${strings.get(value)}</v></c>`;
    }
    return value instanceof Date
      ? `<c r="${reference}" s="1"><v>${value.getTime() / DAY_MS + SERIAL_OF_1970}</v></c>`
      : `<c r="${reference}"><v>${value}</v></c>`;
  };
  let line = 0;
  const row = (values: JS[]): string => {
    line++;
    const cells = values.map((value, at) => cell(value, String.fromCharCode(65 + at) + line));
    return `<row r="${line}" spans="1:${values.length}">${cells.join('')}</row>`;
  };
  const sheet = [row((await database.describe(select)).map(({ name }) => name))];
  for await (const rows of database.stream(select)) sheet.push(rows.map(row).join(''));

  const parts = {
    '_rels/.rels': links({ officeDocument: 'xl/workbook.xml' }),
    'xl/_rels/workbook.xml.rels': links({
      worksheet: 'worksheets/sheet1.xml',
      styles: 'styles.xml',
      sharedStrings: 'sharedStrings.xml',
    }),
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATIONSHIPS}"><sheets><sheet name="orders" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
    'xl/styles.xml': `<styleSheet ${MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
    'xl/sharedStrings.xml': `<sst ${MAIN}>${[...strings.keys()].map((text) => `<si><t>${text}</t></si>`).join('')}</sst>`,
    'xl/worksheets/sheet1.xml': `<worksheet ${MAIN}><sheetData>${sheet.join('')}</sheetData></worksheet>`,
  };
  const files = Object.entries(parts).map(([name, xml]) => [name, Buffer.from(xml)]);
  await writeFile(path, zipSync(Object.fromEntries(files), { level: 1 }));
}
