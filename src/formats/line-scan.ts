/**
 * Proves that every line of a file has one form, and finds the parts that are always spelled
 * plainly. A regular expression does that several times faster than checks in SQL.
 */
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { bytesAt, type Span } from './file-bytes.js';
import {
  LineMatcher,
  type LinePart,
  type LinePattern,
  PIECE_BYTES,
  type Scanned,
} from './line-matcher.js';
import type { OddLine, Tolerance } from './odd-lines.js';
import { type Mark, type Reached, type Stretch, scanStretch } from './stretch-scan.js';

export interface LineForm {
  readonly parts: readonly LinePart[];
  /** The pattern of a line with its end, given one for each part, which it holds once and in order. */
  line(parts: readonly string[]): string;
  /** What the last line may lack. */
  readonly lineEnd: string;
}

export interface OddLineJudge {
  readonly tolerance: Tolerance;
  /** Which of some odd lines are to be holes. The others must be of the form. */
  areHoles(lines: readonly string[]): Promise<boolean[]>;
}

export interface ScanOptions {
  readonly judge?: OddLineJudge | undefined;
  readonly start?: number;
  readonly end?: number;
  /** How many threads share the work. By default, as many as pay. */
  readonly threads?: number;
}

export interface ScannedFile extends Pick<Scanned, 'isPlain'> {
  /** From the first line's start to the last one's end. */
  readonly marks: readonly Mark[];
  /** The lines that are to be cut out, in order. Nothing is proved of them. */
  readonly holes: readonly Span[];
}

/** A thread can't load TypeScript, so the sources use the built file too. */
const THREAD = new URL('../../dist/formats/scan-thread.js', import.meta.url);
/** About this much is scanned in the time that a thread takes to start. */
const THREAD_START_BYTES = 24 * 2 ** 20;
/** In which a cut is looked for among long lines. */
const LONG_PIECE_BYTES = 2 ** 20;
const MAX_THREADS = 4;
/** V8 compiles no pattern for a line of many more. */
const MAX_PARTS = 1000;

/** The pattern of exactly this text, in UTF-8. */
export const bytesPattern = (text: string): string =>
  Buffer.from(text).toString('hex').replace(/../g, '\\x$&');

const threadsFor = (bytes: number): number =>
  Math.min(availableParallelism(), MAX_THREADS, Math.floor(bytes / (2 * THREAD_START_BYTES)));

/** The cuts are guesses, since a line feed may be inside a value. */
async function cutInto(whole: Stretch, count: number): Promise<Stretch[]> {
  const { path, pattern, start, end } = whole;
  const starts = [start];
  for (let cut = 1; cut < count; cut++) {
    const near = start + Math.floor(((end - start) * cut) / count);
    const matcher = new LineMatcher(pattern);
    const offsetIn = async (bytes: number): Promise<number> =>
      matcher.likelyStart(await bytesAt(path, near, Math.min(bytes, end - near)));
    let offset = await offsetIn(PIECE_BYTES);
    if (offset < 0) offset = await offsetIn(LONG_PIECE_BYTES);
    if (offset >= 0 && near + offset > starts.at(-1)!) starts.push(near + offset);
  }
  return starts.map((from, at) => {
    const next = starts[at + 1];
    return { ...whole, start: from, ...(next && { end: next, lastLineEnd: undefined }) };
  });
}

/** What the stretches give, up to the first that stops short. The next one's start is then unproven. */
async function scanSideBySide([first, ...others]: readonly Stretch[]): Promise<Reached[]> {
  const threads = others.map((workerData) => new Worker(THREAD, { workerData, execArgv: [] }));
  const answers = Promise.all(threads.map((thread) => once(thread, 'message')));
  // Nobody waits for them after a bad line in the first stretch.
  answers.catch(() => {});
  try {
    const reached = [await scanStretch(first!)];
    for (const [at, { start }] of others.entries()) {
      if (reached.at(-1)!.position !== start) break;
      reached.push((await answers)[at]![0]);
    }
    return reached;
  } finally {
    for (const thread of threads) void thread.terminate();
  }
}

/** Takes the odd lines that stay after all. Undefined if one of them is not of the form. */
async function judgeOdd(
  pattern: LinePattern,
  odd: readonly OddLine[],
  judge: OddLineJudge | undefined,
): Promise<Omit<ScannedFile, 'marks'> | undefined> {
  const areHoles = (await judge?.areHoles(odd.map(({ text }) => text))) ?? [];
  const matcher = new LineMatcher({ ...pattern, tolerance: undefined });
  if (!odd.every(({ text }, at) => areHoles[at] || matcher.take(Buffer.from(text)) > 0))
    return undefined;
  const holes = odd.filter((_, at) => areHoles[at]).map(({ start, end }) => ({ start, end }));
  return { isPlain: matcher.isPlain, holes };
}

/** Undefined if a line between these bytes is neither of the form nor a hole, or is not UTF-8. */
export async function scanLines(
  path: string,
  { parts, line, lineEnd }: LineForm,
  options: ScanOptions = {},
): Promise<ScannedFile | undefined> {
  if (parts.length > MAX_PARTS) return undefined;
  const { start = 0, end = (await stat(path)).size, threads = threadsFor(end - start) } = options;
  const tolerance = options.judge?.tolerance;
  const pattern = { parts, around: line(parts.map(() => '\0')).split('\0'), tolerance };
  const whole = { path, pattern, start, end, lastLineEnd: lineEnd };
  const reached = await scanSideBySide(await cutInto(whole, threads));
  // After a wrong cut this reads the rest. A file with too many odd lines stops it again.
  const { position } = reached.at(-1)!;
  if (position < end) reached.push(await scanStretch({ ...whole, start: position }));
  if (reached.at(-1)!.position < end) return undefined;
  const odd = reached.flatMap((stretch) => stretch.odd);
  const judged = await judgeOdd(pattern, odd, options.judge);
  if (!judged) return undefined;
  const marks: Mark[] = [{ position: start, lines: 0 }];
  for (const stretch of reached) {
    const before = marks.at(-1)!.lines;
    for (const mark of stretch.marks) marks.push({ ...mark, lines: before + mark.lines });
  }
  return {
    marks,
    holes: judged.holes,
    isPlain: parts.map((_, at) => [...reached, judged].every(({ isPlain }) => isPlain[at])),
  };
}
