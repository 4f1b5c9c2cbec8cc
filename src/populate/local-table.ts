import { type Column, typeName } from '../columns/column-type.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { allColumns, type StageShape } from '../lake/stage-shape.js';

export interface LocalTableOptions {
  readonly name: string;
  readonly keep: 'current' | 'history';
  /** All of the source's by default. */
  readonly columns?: readonly { readonly name: string; readonly from: string }[] | undefined;
  /** DuckDB SQL, in the source's column names. */
  readonly where?: string | undefined;
}

export interface CopiedColumn extends Column {
  /** Its name in Stage. */
  readonly from: string;
}

/** All that decides which rows and columns a table has. It is stored beside the table. */
export interface LocalTable {
  readonly name: string;
  readonly source: string;
  readonly keep: 'current' | 'history';
  /** `_inserted_at` comes after these. */
  readonly columns: readonly CopiedColumn[];
  /** Empty unless the table holds one row for each of its source's keys. */
  readonly key: readonly string[];
  readonly where: string | undefined;
  /** Every column that the source has, copied or not. */
  readonly sourceColumns: readonly string[];
}

export const INSERTED_AT: Column = { name: '_inserted_at', type: { kind: 'timestamp' } };

export const columnsOf = (table: LocalTable): Column[] => [...table.columns, INSERTED_AT];

export const keyColumnsOf = ({ key, columns }: LocalTable): CopiedColumn[] =>
  key.map((name) => columns.find((column) => column.name === name)!);

export function defineLocalTable(options: LocalTableOptions, source: StageShape): LocalTable {
  const { name, keep, where } = options;
  const unrenamed = (names: readonly string[]): { name: string; from: string }[] =>
    names.map((each) => ({ name: each, from: each }));
  const isHistory = keep === 'history';
  const chosen =
    options.columns ??
    unrenamed([...source.columns.map((each) => each.name), ...(isHistory ? ['as_of_date'] : [])]);
  // A key comes many times in a history, which needs these to tell its rows apart.
  const own = isHistory ? ['_seq', ...(source.key.length > 0 ? ['_deleted'] : [])] : [];
  const types = new Map(allColumns(source).map((column) => [column.name, column.type]));
  const columns = [...chosen, ...unrenamed(own)].map((each) => ({
    ...each,
    type: types.get(each.from)!,
  }));
  const key = isHistory
    ? []
    : source.key.map((from) => columns.find((column) => column.from === from)!.name);
  return { name, source: source.name, keep, columns, key, where, sourceColumns: [...types.keys()] };
}

/** The columns that a stored table lacks. */
export const addedColumns = (stored: LocalTable, wanted: LocalTable): CopiedColumn[] =>
  wanted.columns.filter(({ name }) => !stored.columns.some((column) => column.name === name));

function changeBeyondReach(stored: LocalTable, wanted: LocalTable): string | undefined {
  for (const setting of ['source', 'keep', 'where'] as const) {
    if (stored[setting] !== wanted[setting]) return `its ${setting} has changed`;
  }
  if (stored.key.toSorted().join() !== wanted.key.toSorted().join()) return 'its key has changed';
  for (const { name, from, type } of stored.columns) {
    const now = wanted.columns.find((column) => column.name === name);
    if (!now) return `it has the column ${name}, which the topology now leaves out`;
    if (now.from !== from || typeName(now.type) !== typeName(type)) {
      return `its column ${name} has another source or type now`;
    }
  }
  // A column that is new to the source is null in every earlier row, so it can just be added.
  const late = addedColumns(stored, wanted).find(({ from }) => stored.sourceColumns.includes(from));
  return late && `the rows that it has were copied without ${late.name}`;
}

export const rebuildAdvice = (table: LocalTable): string =>
  `run "lakeweir populate ${table.name} --rebuild" to replace the table with what Stage holds now`;

/** Refuses a topology under which the table's rows would no longer equal their source. */
export function checkUnchanged(stored: LocalTable, wanted: LocalTable): void {
  const change = changeBeyondReach(stored, wanted);
  if (change === undefined) return;
  throw new LakeweirError(
    `Local table ${wanted.name}: ${change}.\nUndo that change, or ${rebuildAdvice(wanted)}.`,
  );
}
