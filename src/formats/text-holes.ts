/** Takes single lines out of a proved text, and finds where they are. */
import { bytesOf, type Span, withFile } from './file-bytes.js';
import { matchEnd } from './line-matcher.js';
import type { Mark } from './stretch-scan.js';
import { countLineEnds } from './table.js';
import type { Hole, ProvedText } from './text-slices.js';

export interface TakenLine {
  readonly hole: Hole;
  readonly text: string;
  /** In the file, including those inside values. */
  readonly lineEndsBefore: number;
}

export interface Sifted {
  /** It has no holes. */
  readonly text: ProvedText;
  readonly taken: readonly TakenLine[];
}

/** What lies between each two marks. */
const stretchesOf = (marks: readonly Mark[]): (Span & { first: number; next: number })[] =>
  marks.slice(1).map(({ position, lines }, at) => ({
    ...{ start: marks[at]!.position, end: position },
    ...{ first: marks[at]!.lines, next: lines },
  }));

/** Copies a text without its holes, if it has any. */
export async function withoutHoles(text: ProvedText, copyPath: string): Promise<Sifted> {
  const { holes, opening, closing } = text;
  if (holes.length === 0) return { text, taken: [] };
  const taken: TakenLine[] = [];
  const marks = text.marks.slice(0, 1);
  let lineEnds = countLineEnds(String(opening));
  let takenBytes = 0;

  /** Returns the pieces that stay. */
  const takeHoles = (bytes: Buffer, { start, end }: Span): Buffer[] => {
    const kept: Buffer[] = [];
    let from = 0;
    for (let hole = holes[taken.length]; hole && hole.start < end; hole = holes[taken.length]) {
      kept.push(bytes.subarray(from, hole.start - start));
      lineEnds += countLineEnds(kept.at(-1)!.toString('latin1'));
      from = hole.end - start;
      taken.push({
        hole,
        text: bytes.toString('utf8', hole.start - start, from),
        lineEndsBefore: lineEnds,
      });
      lineEnds += countLineEnds(taken.at(-1)!.text);
      takenBytes += hole.end - hole.start;
    }
    if (taken.length < holes.length) lineEnds += countLineEnds(bytes.toString('latin1', from));
    return [...kept, bytes.subarray(from)];
  };

  await withFile(text.path, 'r', (source) =>
    withFile(copyPath, 'w', async (copy) => {
      await copy.writeFile(opening);
      for (const stretch of stretchesOf(text.marks)) {
        const kept = takeHoles(await bytesOf(source, stretch), stretch);
        await copy.writeFile(kept.length === 1 ? kept[0]! : Buffer.concat(kept));
        const mark = { position: stretch.end - takenBytes, lines: stretch.next - taken.length };
        if (mark.position > marks.at(-1)!.position) marks.push(mark);
      }
      await copy.writeFile(closing);
    }),
  );
  return { text: { ...text, path: copyPath, marks, holes: [] }, taken };
}

/** Where some lines are. Their numbers rise, count from 0, and pass over the holes. */
export async function findLines(text: ProvedText, numbers: readonly number[]): Promise<Span[]> {
  const row = new RegExp(text.row!, 'y');
  const holeStarts = new Set(text.holes.map(({ start }) => start));
  const found: Span[] = [];
  await withFile(text.path, 'r', async (file) => {
    let holesSoFar = 0;
    for (const stretch of stretchesOf(text.marks)) {
      let number = stretch.first - holesSoFar;
      while ((text.holes[holesSoFar]?.start ?? Infinity) < stretch.end) holesSoFar++;
      const isAhead = (): boolean =>
        (numbers[found.length] ?? Infinity) < stretch.next - holesSoFar;
      if (!isAhead()) continue;
      const lines = (await bytesOf(file, stretch)).toString('latin1');
      for (let at = 0; at < lines.length && isAhead();) {
        const rowEnd = matchEnd(row, lines, at);
        // The last line may lack its end.
        const end = rowEnd > at ? rowEnd : lines.length;
        const start = stretch.start + at;
        if (!holeStarts.has(start) && number++ === numbers[found.length])
          found.push({ start, end: stretch.start + end });
        at = end;
      }
    }
  });
  return found;
}
