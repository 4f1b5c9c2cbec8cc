import { isQuotedInJson } from '../columns/cell.js';
import type { Column } from '../columns/column-type.js';
import type { TimeZone } from '../time/time-zone.js';
import { BadFileError, type SourceFile } from './batch.js';
import { Content } from './content.js';
import { CsvTable } from './csv-table.js';
import { HeaderMatcher } from './headers.js';
import { naming, type TypedRow, TypedTable } from './typed-table.js';

/** A table has none of a metamodel's settings, so advice on those would mislead. */
const SETTINGS_ADVICE =
  / (?:Add (?:decimalMark|format)|If it means no value|If it is one|Remove it, or add|Name the column).*/s;

export interface WriteTable {
  readonly columns: readonly Column[];
  readonly key: readonly string[];
}

async function openChecked(
  file: SourceFile,
  { columns, key }: WriteTable,
  zone: TimeZone,
): Promise<TypedTable> {
  const matcher = new HeaderMatcher(columns, false, 'Rename or remove it.');
  const csv = await CsvTable.open(await Content.open(file.path), matcher, undefined);
  const typed = new TypedTable(file.name, csv, matcher, {}, zone);
  typed.demand(key);
  const keyAt = key.map((name) => columns.findIndex((column) => column.name === name));
  for await (const rows of typed.rows()) {
    for (const { source, values, fault } of rows) {
      const column = key[keyAt.findIndex((at) => values?.[at] === null)];
      if (!fault && column === undefined) continue;
      const reason = typed.reason(
        source,
        fault ?? { column, cause: 'it is empty, but is part of the key.' },
      );
      throw new BadFileError(file.name, reason);
    }
  }
  return typed;
}

/**
 * A delimited file's rows as writes, in batches of JSON Lines. The header may name any of the
 * table's columns, and must name its key; an empty cell is left out. The whole file is checked
 * before the first batch, and a BadFileError names its first fault.
 */
export async function* delimitedWrites(
  file: SourceFile,
  table: WriteTable,
  zone: TimeZone,
): AsyncGenerator<Buffer> {
  const typed = await naming(file.name, () => openChecked(file, table, zone)).catch((error) => {
    if (!(error instanceof BadFileError)) throw error;
    const cause = error.message.replace(
      SETTINGS_ADVICE,
      ' Spell values like 1234.5 or 2026-03-04, and leave out totals.',
    );
    throw new BadFileError(
      file.name,
      `${cause}\nNothing was published. Fix the file and write it again.`,
    );
  });
  const labels = table.columns.map(({ name }) => `${JSON.stringify(name)}:`);
  const lineOf = ({ values, source, fault }: TypedRow): string => {
    if (!values)
      throw new BadFileError(
        file.name,
        `${typed.reason(source, fault!)} The file changed while it was read.`,
      );
    let members = '';
    for (let at = 0; at < values.length; at++) {
      const text = values[at];
      if (text === null) continue;
      const json = isQuotedInJson(table.columns[at]!.type, text!) ? JSON.stringify(text) : text;
      members += `${members === '' ? '' : ','}${labels[at]}${json}`;
    }
    return `{${members}}\n`;
  };
  for await (const rows of typed.rows()) {
    if (rows.length > 0) yield Buffer.from(rows.map(lineOf).join(''));
  }
}
