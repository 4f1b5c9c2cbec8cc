/** DuckDB can't start in the middle of a text file, so a slice is a copy of some of its lines. */
import { type FileHandle, rm } from 'node:fs/promises';
import type { SlicedText } from './batch.js';
import { bytesAt, type Span, withFile } from './file-bytes.js';
import type { Mark } from './stretch-scan.js';

/** A line that is cut out of what DuckDB reads. */
export interface Hole extends Span {
  readonly isTotals?: boolean;
}

/** A file whose lines a scan has proved, but for its holes. */
export interface ProvedText {
  readonly path: string;
  /** The first is where the lines start, and the last where they end. */
  readonly marks: readonly Mark[];
  /** In order. DuckDB can read only a copy without them. */
  readonly holes: readonly Hole[];
  /** It matches any one row with its end. Without it, no row can be cut out. */
  readonly rowPattern: string | undefined;
  /** Otherwise some may be blank. */
  readonly isRowPerLine: boolean;
  /** What makes a file of some lines, before and after them. */
  readonly opening: Buffer | string;
  readonly closing: string;
  /** The few bytes that end a line only where another follows. */
  readonly separator?: RegExp | undefined;
}

/** It stays in the processor's cache. */
const COPY_BYTES = 2 ** 19;
const SEPARATOR_BYTES = 3;

/** Writes a file like the text's own. Each piece of its lines is written before the next is asked for. */
export const writeLike = (
  text: ProvedText,
  path: string,
  linesFrom: (source: FileHandle) => AsyncIterable<Buffer>,
): Promise<void> =>
  withFile(text.path, 'r', (source) =>
    withFile(path, 'w', async (copy) => {
      await copy.writeFile(text.opening);
      for await (const piece of linesFrom(source)) await copy.writeFile(piece);
      await copy.writeFile(text.closing);
    }),
  );

async function copyLines(text: ProvedText, start: number, next: number, to: string): Promise<void> {
  const last = await bytesAt(text.path, Math.max(next - SEPARATOR_BYTES, start), SEPARATOR_BYTES);
  const end = next - (text.separator?.exec(last.toString('latin1'))?.[0].length ?? 0);
  const buffer = Buffer.allocUnsafe(COPY_BYTES);
  await writeLike(text, to, async function* (source) {
    for (let at = start; at < end; at += COPY_BYTES) {
      const { bytesRead } = await source.read(buffer, 0, Math.min(COPY_BYTES, end - at), at);
      yield buffer.subarray(0, bytesRead);
    }
  });
}

/** The marks that come closest to cutting the text into equal parts. */
function cutsOf(marks: readonly Mark[], count: number): Mark[] {
  const [start, end] = [marks[0]!.position, marks.at(-1)!.position];
  const cuts = Array.from({ length: count + 1 }, (_, cut) => {
    const distance = ({ position }: Mark): number =>
      Math.abs(position - start - ((end - start) * cut) / count);
    return marks.reduce((best, mark) => (distance(mark) < distance(best) ? mark : best));
  });
  return [...new Set(cuts)];
}

/** The copies' paths start with `copyPath`. A SELECT from a file may be limited to its first rows. */
export function slicedText(
  text: ProvedText,
  copyPath: string,
  selectFrom: (path: string, rows?: number) => string,
): SlicedText {
  return {
    bytes: text.marks.at(-1)!.position,
    cut(count) {
      const cuts = cutsOf(text.marks, count);
      return cuts.slice(0, -1).map(({ position, lines }, at) => ({
        rowsBefore: lines,
        async read(use) {
          const next = cuts[at + 1]!;
          // The first needs no copy if its rows can be counted off.
          if (at === 0 && text.isRowPerLine) return use(selectFrom(text.path, next.lines));
          const path = `${copyPath}-${at}`;
          try {
            await copyLines(text, position, next.position, path);
            return await use(selectFrom(path));
          } finally {
            await rm(path, { force: true });
          }
        },
      }));
    },
  };
}
