import type { Column } from '../columns/column-type.js';
import type { TimeZone } from '../time/time-zone.js';
import { BadFileError, type SourceFile } from './batch.js';
import { Content } from './content.js';
import { CsvTable } from './csv-table.js';
import { HeaderMatcher } from './headers.js';
import { naming, TypedTable } from './typed-table.js';

/** A table has none of a metamodel's settings, so advice on those would mislead. */
const OWN_ADVICE: readonly (readonly [RegExp, string])[] = [
  [/ (?:Add (?:decimalMark|format)|If it is one).*/s, ' Spell values like 1234.5 or 2026-03-04.'],
  [/ If it means no value.*/s, ' For no value, leave the cell empty.'],
  [/ (?:Remove it, or add|Name the column).*/s, ' Remove it.'],
  [/ (?:Save the file as UTF-8|If this is text), (?:or )?declare.*/s, ' Save the file as UTF-8.'],
  [/, or declare its aliases.*/s, '.'],
];

export interface WriteTable {
  readonly columns: readonly Column[];
  readonly key: readonly string[];
}

export interface WriteRow {
  readonly line: number;
  /** By column, as `parseCell` reads them. Null for an empty cell. */
  readonly values: readonly (string | null)[];
}

type TakeRows = (rows: readonly WriteRow[]) => void;

async function readRows(
  file: SourceFile,
  { columns, key }: WriteTable,
  zone: TimeZone,
  take: TakeRows,
): Promise<void> {
  const matcher = new HeaderMatcher(columns, false, 'Rename or remove it.');
  const csv = await CsvTable.open(await Content.open(file.path), matcher, undefined);
  const typed = new TypedTable(file.name, csv, matcher, {}, zone);
  typed.demand(key);
  const keyAt = key.map((name) => columns.findIndex((column) => column.name === name));
  for await (const rows of typed.rows()) {
    take(
      rows.map(({ source, values, fault }) => {
        const emptyKey = keyAt.findIndex((at) => values?.[at] === null);
        if (values && emptyKey < 0) return { line: source.line, values };
        const empty = { column: key[emptyKey], cause: 'it is empty, but is part of the key.' };
        throw new BadFileError(file.name, typed.reason(source, fault ?? empty));
      }),
    );
  }
}

/**
 * Hands over a delimited file's rows in batches, up to a BadFileError that names its first fault.
 * The header may name any of the table's columns, and must name its key.
 */
export async function readDelimitedWrites(
  file: SourceFile,
  table: WriteTable,
  zone: TimeZone,
  take: TakeRows,
): Promise<void> {
  await naming(file.name, () => readRows(file, table, zone, take)).catch((error) => {
    if (!(error instanceof BadFileError)) throw error;
    const advise = (text: string, [theirs, own]: (typeof OWN_ADVICE)[number]): string =>
      text.replace(theirs, own);
    throw new BadFileError(file.name, OWN_ADVICE.reduce(advise, error.message));
  });
}
