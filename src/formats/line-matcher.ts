import { type OddLine, OddLines, type Tolerance } from './odd-lines.js';

/** Patterns over bytes, with no capturing group. None may match one text in two ways. */
export interface LinePart {
  /** Absent where no spelling is plain. */
  readonly plain?: string | undefined;
  /** Every spelling that is allowed, the plain ones included. */
  readonly any: string;
}

/** The form of a line, as data that a thread can be given. */
export interface LinePattern {
  readonly parts: readonly LinePart[];
  /** The patterns before, between and after the parts. */
  readonly around: readonly string[];
  readonly tolerance?: Tolerance | undefined;
}

export interface Scanned {
  readonly lines: number;
  /** By part: whether it is plain in every line but the odd ones. */
  readonly isPlain: readonly boolean[];
  /** They count as lines. */
  readonly odd: readonly OddLine[];
}

/** So much text stays in the processor's cache. */
export const PIECE_BYTES = 2 ** 16;

/** The line that a piece cuts is matched twice, so a piece has at least about so many. */
const PIECE_LINES = 16;

/** A call of a pattern costs half as much as a short line, so one takes this many. */
const RUN_LINES = 32;

/** Where a match at a place ends, which is that place if there is none. */
export function matchEnd(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

/** Undefined if a line is too much for a pattern's stack. */
function unlessTooLong(match: () => number): number | undefined {
  try {
    return match();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export class LineMatcher implements Scanned {
  lines = 0;
  readonly isPlain: boolean[];
  readonly #odd: OddLines | undefined;
  readonly #form: LinePattern;
  readonly #anyLine: RegExp;
  readonly #anyRow: RegExp;
  /** Of a recent line. */
  #lineBytes = 0;
  #plainLine!: RegExp;
  #plainRun!: RegExp;

  constructor(form: LinePattern) {
    this.#form = form;
    this.isPlain = form.parts.map(({ plain }) => plain !== undefined);
    this.#anyLine = new RegExp(
      this.#line(({ any }) => any),
      'y',
    );
    this.#anyRow = new RegExp(form.tolerance?.rowPattern ?? '(?!)', 'y');
    this.#odd = form.tolerance && new OddLines(form.tolerance.allowance);
    this.#compile();
  }

  get odd(): OddLine[] {
    return this.#odd?.lines ?? [];
  }

  /** How many of the bytes, from the first, are whole lines of the form or odd ones. */
  take(bytes: Buffer, position = 0): number {
    let taken = 0;
    for (;;) {
      const pieceEnd = taken + Math.max(PIECE_BYTES, PIECE_LINES * this.#lineBytes);
      const length =
        this.#takeText(bytes.toString('latin1', taken, pieceEnd), position + taken) ||
        this.#takeText(bytes.toString('latin1', taken), position + taken);
      if (length === 0) return taken;
      taken += length;
    }
  }

  /** The first place after a line feed at which a line of the form may start, or -1. */
  likelyStart(bytes: Buffer): number {
    const text = bytes.toString('latin1');
    for (let at = text.indexOf('\n') + 1; at > 0; at = text.indexOf('\n', at) + 1) {
      if ((unlessTooLong(() => matchEnd(this.#anyLine, text, at)) ?? at) > at) return at;
    }
    return -1;
  }

  #takeText(text: string, position: number): number {
    const [lines, oddLines] = [this.lines, this.odd.length];
    const length = unlessTooLong(() => this.#takeLines(text, position));
    if (length !== undefined) return length;
    this.lines = lines;
    this.odd.length = oddLines;
    return 0;
  }

  #takeLines(text: string, position: number): number {
    for (let at = 0; ;) {
      // A run that fails is undone byte by byte, so none is tried that is unlikely to fit.
      const mayFit = text.length - at > RUN_LINES * this.#lineBytes;
      const runEnd = mayFit ? matchEnd(this.#plainRun, text, at) : at;
      if (runEnd > at) {
        this.lines += RUN_LINES;
        at = runEnd;
        continue;
      }
      // One of these lines is odd, or the text ends among them.
      for (let left = RUN_LINES; left > 0; left--) {
        let end = matchEnd(this.#plainLine, text, at);
        if (end === at) end = this.#takeOdd(text, at, position);
        if (end === at) return at;
        this.lines++;
        this.#lineBytes = end - at;
        at = end;
      }
    }
  }

  /** Where a line ends that is not plain, which is its start if it can't be taken. */
  #takeOdd(text: string, start: number, position: number): number {
    const formEnd = matchEnd(this.#anyLine, text, start);
    const isOfForm = formEnd > start;
    const end = isOfForm ? formEnd : matchEnd(this.#anyRow, text, start);
    if (
      end > start &&
      this.#odd?.add(text.slice(start, end), position + start, isOfForm, this.lines)
    )
      return end;
    if (isOfForm) this.#loosenFor(text, start);
    return formEnd;
  }

  /** Gives up on the parts that one line of the form doesn't spell plainly. */
  #loosenFor(text: string, start: number): void {
    const marked = new RegExp(
      this.#line(({ plain = '(?!)', any }) => `${plain}|(?:${any})()`),
      'y',
    );
    marked.lastIndex = start;
    const [, ...marks] = marked.exec(text)!;
    for (const [at, mark] of marks.entries()) this.isPlain[at] &&= mark === undefined;
    this.#compile();
  }

  #compile(): void {
    const line = this.#line(({ plain, any }, at) => (this.isPlain[at] ? plain! : any));
    this.#plainLine = new RegExp(line, 'y');
    this.#plainRun = new RegExp(`(?:${line}){${RUN_LINES}}`, 'y');
  }

  #line(patternOf: (part: LinePart, at: number) => string): string {
    const { parts, around } = this.#form;
    return String.raw({ raw: around }, ...parts.map((part, at) => `(?:${patternOf(part, at)})`));
  }
}
