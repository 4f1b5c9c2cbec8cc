import { quoted } from '../diagnostics/wording.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import type { TimeZone } from '../time/time-zone.js';
import type { SourceFile } from './batch.js';
import { ColumnProfile, type Guess } from './column-profile.js';
import { Content } from './content.js';
import { looseName } from './headers.js';
import type { ColumnRules, FileOptions } from './metamodel.js';
import { openTable } from './open-table.js';
import { isBlank, UnreadableError } from './table.js';
import { naming } from './typed-table.js';

export interface Inference {
  readonly columns: readonly ColumnRules[];
  readonly options: FileOptions;
  /** What a person should check, by the name of a column or an option. */
  readonly columnDoubts: ReadonlyMap<string, string>;
  readonly optionDoubts: ReadonlyMap<string, string>;
}

const MAX_COLUMNS = 2000;
/** Leaves room for a number that tells two names apart. */
const MAX_NAME_LENGTH = 56;

/** A valid name that is like a text. */
export function nameLike(text: string, fallback: string): string {
  const name = text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .slice(0, MAX_NAME_LENGTH)
    .replace(/^_|_$/g, '');
  return name === '' ? fallback : name.replace(/^\d/, 'n_$&');
}

function namesFor(headers: readonly string[]): Pick<ColumnRules, 'name' | 'aliases'>[] {
  // Stage adds a column of this name itself. A header that is a valid name keeps it.
  const taken = new Set(['as_of_date']);
  const names = headers.map((header, at) => {
    const wanted = nameLike(header, `column_${at + 1}`);
    let name = wanted;
    for (let number = 2; taken.has(name) || (name !== header && headers.includes(name)); number++) {
      name = `${wanted}_${number}`;
    }
    taken.add(name);
    return name;
  });
  const spellings = [...headers, ...names].map(looseName);
  return names.map((name, at) => {
    const loose = looseName(name);
    const isClear =
      loose === spellings[at] && spellings.filter((each) => each === loose).length === 2;
    return isClear || name === headers[at] ? { name } : { name, aliases: [headers[at]!] };
  });
}

/** A metamodel that loads the file. Every row is read. Throws a BadFileError. */
export const inferMetamodel = (
  file: SourceFile,
  database: DuckDb,
  given: FileOptions,
  zone: TimeZone,
): Promise<Inference> =>
  naming(file.name, async () => {
    const content = await Content.open(file.path, given.encoding);
    const table = await openTable(content, database, undefined, given);
    const options: { -readonly [Key in keyof FileOptions]: FileOptions[Key] } = { ...given };
    const optionDoubts = new Map<string, string>();
    const leaveOut = (what: string): void => {
      options.extraColumns = 'ignore';
      optionDoubts.set('extraColumns', `Leaves out ${what}.`);
    };

    const profiles = new Map<string, ColumnProfile>();
    const profilesOf = (
      names: readonly string[],
      line: number | undefined,
    ): (ColumnProfile | undefined)[] =>
      names.map((name, at) => {
        const header = name.trim();
        if (header === '') return undefined;
        if (names.indexOf(name) < at)
          throw new UnreadableError(`${quoted(name)} names two columns. Rename one.`, line);
        if (!profiles.has(header))
          profiles.set(header, new ColumnProfile(zone, table.delimiter === undefined));
        if (profiles.size > MAX_COLUMNS)
          throw new UnreadableError(`it has over ${MAX_COLUMNS} columns.`, line);
        return profiles.get(header);
      });
    let last = table.header?.names ?? [];
    let byPosition = profilesOf(last, table.header?.line);
    for await (const rows of table.rows()) {
      for (const { names, cells, line, fault, isTotals } of rows) {
        if (isTotals) {
          options.totalsRow = 'skip';
          optionDoubts.set('totalsRow', 'The last row looks like totals. If it is data, say keep.');
          continue;
        }
        if (fault) throw new UnreadableError(fault, line);
        if (names !== last) [last, byPosition] = [names, profilesOf(names, line)];
        cells.forEach((cell, at) => {
          if (byPosition[at]) byPosition[at].add(cell);
          else if (!isBlank(cell)) leaveOut('values that have no header');
        });
      }
    }

    const types = new Map(
      table.header?.names.map((name, at) => [name.trim(), table.header?.types?.[at]]),
    );
    for (const [header, { faults }] of profiles) {
      const unusable = [...faults].find((fault) => !fault.startsWith('#'));
      if (unusable) {
        leaveOut(`${header}, which holds ${unusable}`);
        profiles.delete(header);
      } else if (faults.size > 0) {
        options.nullValues = [...new Set([...(options.nullValues ?? []), ...faults])];
        optionDoubts.set('nullValues', 'Cells with these errors load as empty.');
      }
    }
    if (profiles.size === 0) {
      throw new UnreadableError(
        `it has no column that can be loaded. ${optionDoubts.get('extraColumns') ?? ''}`.trim(),
      );
    }

    const all = [...profiles.values()];
    const onlyWith = (mark: 0 | 1): number =>
      all.filter(({ numbers }) => numbers[mark].fits && !numbers[1 - mark]!.fits).length;
    const mark =
      onlyWith(1) > onlyWith(0) || (onlyWith(0) === 0 && table.delimiter === ';') ? 1 : 0;
    const isOpen = all.some(
      ({ numbers, hasTwoValues }) => hasTwoValues && numbers[0].fits && numbers[1].fits,
    );
    if (isOpen || (mark === 1 && onlyWith(1) > 0)) options.decimalMark = mark === 1 ? ',' : '.';
    if (isOpen && onlyWith(mark) === 0)
      optionDoubts.set('decimalMark', 'Check this: the numbers fit the other mark too.');

    const columnDoubts = new Map<string, string>();
    const headers = [...profiles.keys()];
    const columns = namesFor(headers).map(({ name, aliases }, at): ColumnRules => {
      const stated = types.get(headers[at]!);
      const { type, format, doubt }: Guess = stated ? { type: stated } : all[at]!.guess(mark);
      if (doubt) columnDoubts.set(name, doubt);
      return { name, type, aliases, format };
    });
    return { columns, options, columnDoubts, optionDoubts };
  });
