import { printedText } from '../../columns/cell.js';
import type { Column } from '../../columns/column-type.js';
import { BadDataError } from '../../diagnostics/errors.js';
import { didYouMean } from '../../diagnostics/wording.js';
import { printedValues } from '../../events/printed-row.js';
import type { TimeZone } from '../../time/time-zone.js';
import { jsonOf, textOf } from './given-value.js';

export type GivenRow = Readonly<Record<string, unknown>>;

export interface Result {
  /** One printed row each. */
  readonly lines: readonly string[];
  /** As far as their types are known. */
  readonly columns: readonly Column[];
  readonly isOrdered: boolean;
  /** A column in which a part of the text is enough. */
  readonly byPhrase?: string;
}

export interface Difference {
  /** The expected row that it is about, if any. */
  readonly row?: number;
  readonly message: string;
}

/** So that 1.5 equals a decimal 1.50, and a time with an offset the same instant in UTC. */
function canonical(text: string, column: Column | undefined, zone: TimeZone): string {
  if (!column) return text;
  try {
    return printedText(column.type, text, zone);
  } catch (error) {
    if (error instanceof BadDataError) return text;
    throw error;
  }
}

/** Tells how a printed row differs in the columns that an expected one names. */
function checkerOf(
  expected: GivenRow,
  { columns, byPhrase }: Result,
  zone: TimeZone,
): (actual: Map<string, string>) => string[] {
  const wanted = Object.entries(expected).map(([name, value]) => {
    const column = columns.find((each) => each.name === name);
    const text = value === null ? null : canonical(textOf(value), column, zone);
    return { name, column, shown: jsonOf(value), text };
  });
  return (actual) =>
    wanted.flatMap(({ name, column, shown, text }) => {
      const json = actual.get(name);
      if (json === undefined)
        return `there is no column ${name}.${didYouMean(name, [...actual.keys()])}`;
      const found: string | null =
        json === 'null' ? null : json[0] === '"' ? JSON.parse(json) : json;
      const isEqual =
        found === text ||
        (found !== null &&
          text !== null &&
          (name === byPhrase ? found.includes(text) : canonical(found, column, zone) === text));
      return isEqual ? [] : `${name} is ${json}, not ${shown}`;
    });
}

/** By actual row, the expected one that it is; as many as can be paired. A loose expectation may fit several. */
function pairUp(
  expectedCount: number,
  actualCount: number,
  fits: (expected: number, actual: number) => boolean,
): (number | undefined)[] {
  const owners = new Array<number | undefined>(actualCount).fill(undefined);
  const place = (expected: number, tried: Set<number>): boolean => {
    let actual = owners.findIndex((owner, each) => owner === undefined && fits(expected, each));
    if (actual < 0) {
      actual = owners.findIndex(
        (owner, each) => !tried.has(each) && fits(expected, each) && place(owner!, tried.add(each)),
      );
    }
    if (actual >= 0) owners[actual] = expected;
    return actual >= 0;
  };
  for (let expected = 0; expected < expectedCount; expected++) place(expected, new Set());
  return owners;
}

export function compareRows(
  expected: readonly GivenRow[],
  result: Result,
  zone: TimeZone,
): Difference[] {
  const actual = result.lines.map(printedValues);
  const checkers = expected.map((row) => checkerOf(row, result, zone));
  const faults = (row: number, each: number): string[] => checkers[row]!(actual[each]!);
  const fits = (row: number, each: number): boolean => faults(row, each).length === 0;
  if (expected.length === actual.length && expected.every((_, row) => fits(row, row))) return [];

  const owners = pairUp(expected.length, actual.length, fits);
  const spare = [...owners.keys()].filter((each) => owners[each] === undefined);
  const differences: Difference[] = [];
  for (const row of expected.keys()) {
    if (owners.includes(row)) continue;
    const [nearest] = spare.toSorted(
      (one, other) => faults(row, one).length - faults(row, other).length,
    );
    if (nearest === undefined) {
      differences.push({ row, message: `missing ${jsonOf(expected[row])}` });
      continue;
    }
    spare.splice(spare.indexOf(nearest), 1);
    differences.push({
      row,
      message: `${faults(row, nearest).join('; ')} in ${result.lines[nearest]}`,
    });
  }
  for (const each of spare) differences.push({ message: `unexpected ${result.lines[each]}` });
  if (differences.length > 0 || !result.isOrdered) return differences;
  const row = expected.findIndex((_, each) => !fits(each, each));
  return [{ row, message: `out of order: here came ${result.lines[row]}` }];
}
