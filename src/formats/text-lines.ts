/** Finds single lines of a proved text, by way of its marks. */
import { bytesAt, type Span } from './file-bytes.js';
import { matchEnd } from './line-matcher.js';
import type { Mark } from './stretch-scan.js';
import type { ProvedText } from './text-slices.js';

/** What lies between two marks. */
interface MarkedStretch extends Span {
  readonly firstLine: number;
  readonly nextLine: number;
}

export const stretchesOf = (marks: readonly Mark[]): MarkedStretch[] =>
  marks.slice(1).map((next, at) => ({
    start: marks[at]!.position,
    end: next.position,
    firstLine: marks[at]!.lines,
    nextLine: next.lines,
  }));

/** Its bytes, and where in them each line starts and the last one ends. */
async function split(
  { path, rowPattern }: ProvedText,
  { start, end }: Span,
): Promise<[Buffer, number[]]> {
  const row = new RegExp(rowPattern!, 'y');
  const bytes = await bytesAt(path, start, end - start);
  const lines = bytes.toString('latin1');
  const edges = [0];
  for (let at = 0; at < lines.length; edges.push(at)) {
    const rowEnd = matchEnd(row, lines, at);
    // The last line may lack its end.
    at = rowEnd > at ? rowEnd : lines.length;
  }
  return [bytes, edges];
}

/** Where some lines are. Their numbers rise, count from 0, and pass over the holes. */
export async function findLines(text: ProvedText, numbers: readonly number[]): Promise<Span[]> {
  const holeStarts = new Set(text.holes.map(({ start }) => start));
  const found: Span[] = [];
  let holesSoFar = 0;
  for (const stretch of stretchesOf(text.marks)) {
    let number = stretch.firstLine - holesSoFar;
    while ((text.holes[holesSoFar]?.start ?? Infinity) < stretch.end) holesSoFar++;
    if ((numbers[found.length] ?? Infinity) >= stretch.nextLine - holesSoFar) continue;
    const [, edges] = await split(text, stretch);
    for (let at = 1; at < edges.length; at++) {
      const start = stretch.start + edges[at - 1]!;
      if (!holeStarts.has(start) && number++ === numbers[found.length])
        found.push({ start, end: stretch.start + edges[at]! });
    }
  }
  return found;
}

/** The last lines that pass a test, in order. Holes count too. */
export async function lastLines(
  text: ProvedText,
  count: number,
  passes: (line: string) => boolean,
): Promise<(Span & { text: string })[]> {
  const found = [];
  for (const { start, end } of stretchesOf(text.marks).reverse()) {
    const [bytes, edges] = await split(text, { start, end });
    for (let at = edges.length - 1; at > 0; at--) {
      const [from, to] = [edges[at - 1]!, edges[at]!];
      const line = bytes.toString('utf8', from, to);
      if (passes(line)) found.unshift({ start: start + from, end: start + to, text: line });
      if (found.length === count) return found;
    }
  }
  return found;
}
