/** Cuts the holes out of a proved text. */
import { bytesOf, type Span } from './file-bytes.js';
import { countLineEnds } from './table.js';
import { stretchesOf } from './text-lines.js';
import { type Hole, type ProvedText, writeLike } from './text-slices.js';

export interface CutLine {
  readonly hole: Hole;
  readonly text: string;
  /** In the file, including those inside values. */
  readonly lineEndsBefore: number;
}

/** Copies a text without its holes, if it has any. */
export async function withoutHoles(
  text: ProvedText,
  copyPath: string,
): Promise<{ rest: ProvedText; cut: CutLine[] }> {
  const { holes, opening } = text;
  if (holes.length === 0) return { rest: text, cut: [] };
  const cut: CutLine[] = [];
  const marks = text.marks.slice(0, 1);
  let lineEnds = countLineEnds(String(opening));
  let cutBytes = 0;

  const cutFrom = (bytes: Buffer, { start, end }: Span): Buffer => {
    const kept: Buffer[] = [];
    let from = 0;
    for (let hole = holes[cut.length]; hole && hole.start < end; hole = holes[cut.length]) {
      kept.push(bytes.subarray(from, hole.start - start));
      lineEnds += countLineEnds(kept.at(-1)!.toString('latin1'));
      from = hole.end - start;
      const line = bytes.toString('utf8', hole.start - start, from);
      cut.push({ hole, text: line, lineEndsBefore: lineEnds });
      lineEnds += countLineEnds(line);
      cutBytes += hole.end - hole.start;
    }
    if (cut.length < holes.length) lineEnds += countLineEnds(bytes.toString('latin1', from));
    return kept.length === 0 ? bytes : Buffer.concat([...kept, bytes.subarray(from)]);
  };

  await writeLike(text, copyPath, async function* (source) {
    for (const stretch of stretchesOf(text.marks)) {
      yield cutFrom(await bytesOf(source, stretch), stretch);
      const mark = { position: stretch.end - cutBytes, lines: stretch.nextLine - cut.length };
      if (mark.position > marks.at(-1)!.position) marks.push(mark);
    }
  });
  return { rest: { ...text, path: copyPath, marks, holes: [] }, cut };
}
