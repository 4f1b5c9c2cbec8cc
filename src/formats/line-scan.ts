/**
 * Proves that every line of a file has one form, and finds the parts that are always spelled
 * plainly. A regular expression does that several times faster than checks in SQL.
 */
import { isUtf8 } from 'node:buffer';
import { open } from 'node:fs/promises';

/** Patterns over bytes, with no capturing group. None may match one text in two ways. */
export interface LinePart {
  /** Absent where no spelling is plain. */
  readonly plain?: string | undefined;
  /** Every spelling that is allowed, the plain ones included. */
  readonly any: string;
}

export interface LineForm {
  readonly parts: readonly LinePart[];
  /** The pattern of a line with its end, given one for each part, which it holds once and in order. */
  line(parts: readonly string[]): string;
  /** What the last line may lack. */
  readonly lineEnd: string;
}

export interface Scanned {
  readonly lines: number;
  /** By part: whether it is plain in every line. */
  readonly isPlain: readonly boolean[];
}

/** More than the longest line that DuckDB takes. */
const BUFFER_BYTES = 2 ** 22;
/** So much text stays in the processor's cache. */
const PIECE_BYTES = 2 ** 16;
/** V8 compiles no pattern for a line of many more. */
const MAX_PARTS = 1000;

/** The pattern of exactly this text, in UTF-8. */
export const bytesPattern = (text: string): string =>
  Buffer.from(text).toString('hex').replace(/../g, '\\x$&');

/** Where a match at a place ends, which is that place if there is none. */
function matchEnd(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

class LineMatcher implements Scanned {
  lines = 0;
  readonly isPlain: boolean[];
  readonly #form: LineForm;
  readonly #anyLine: RegExp;
  #plainLine: RegExp;

  constructor(form: LineForm) {
    this.#form = form;
    this.isPlain = form.parts.map(({ plain }) => plain !== undefined);
    this.#anyLine = new RegExp(
      this.#line(({ any }) => any),
      'y',
    );
    this.#plainLine = this.#compile();
  }

  /** How many of the bytes, from the first, are whole lines of the form. */
  take(bytes: Buffer): number {
    let taken = 0;
    for (;;) {
      const length =
        this.#takeText(bytes.toString('latin1', taken, taken + PIECE_BYTES)) ||
        this.#takeText(bytes.toString('latin1', taken));
      if (length === 0) return taken;
      taken += length;
    }
  }

  #takeText(text: string): number {
    for (let at = 0; ; ) {
      const end = matchEnd(this.#plainLine, text, at);
      if (end > at) this.lines++;
      else if (matchEnd(this.#anyLine, text, at) > at) this.#loosenFor(text, at);
      else return at;
      at = end;
    }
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
    this.#plainLine = this.#compile();
  }

  #compile(): RegExp {
    const line = this.#line(({ plain, any }, at) => (this.isPlain[at] ? plain! : any));
    return new RegExp(line, 'y');
  }

  #line(patternOf: (part: LinePart, at: number) => string): string {
    return this.#form.line(this.#form.parts.map((part, at) => `(?:${patternOf(part, at)})`));
  }
}

/** Undefined if a line between these bytes is not of the form, or is not UTF-8. */
export async function scanLines(
  path: string,
  form: LineForm,
  start = 0,
  end = Infinity,
): Promise<Scanned | undefined> {
  if (form.parts.length > MAX_PARTS) return undefined;
  const matcher = new LineMatcher(form);
  const buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  const file = await open(path);
  try {
    for (let position = start; ; ) {
      const length = Math.max(Math.min(BUFFER_BYTES, end - position), 0);
      const { bytesRead } = await file.read(buffer, 0, length, position);
      const bytes = buffer.subarray(0, bytesRead);
      const taken = matcher.take(bytes);
      if (taken === 0) {
        const last = Buffer.concat([bytes, Buffer.from(form.lineEnd)]);
        const isLast = bytesRead < BUFFER_BYTES && isUtf8(last);
        const fits = bytesRead === 0 || (isLast && matcher.take(last) === last.length);
        return fits ? matcher : undefined;
      }
      if (!isUtf8(bytes.subarray(0, taken))) return undefined;
      position += taken;
    }
  } finally {
    await file.close();
  }
}
