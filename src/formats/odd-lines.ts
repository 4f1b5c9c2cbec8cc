import type { Span } from './file-bytes.js';

/** A few lines may be passed over, so that one bad row neither ends a scan nor loosens its parts. */
export interface Tolerance {
  /** It matches any one row with its end, good or bad. */
  readonly rowPattern: string;
  /** How many more bad rows the batch may have. */
  readonly allowance: number;
}

/** A line that a scan has passed over, for its text to be judged. */
export interface OddLine extends Span {
  readonly text: string;
}

/** With more, reading the whole file row by row costs little more. */
export const MAX_BAD_ROWS = 100_000;
/** So many are passed over even where no bad row is allowed, which lets one be named quickly. */
const FREE_LINES = 32;
/** A line of the form may well be good. Past these, its spelling is taken for a habit of the file. */
const MAX_LINES_OF_FORM = 2000;
const MAX_SHARE_OF_FORM = 0.02;
/** For each kind of line. */
const MAX_BYTES = 2 ** 24;

/** The lines that the scan of one stretch passes over, and its room for more. */
export class OddLines {
  readonly lines: OddLine[] = [];
  readonly #allowance: number;
  readonly #ofForm = { count: 0, bytes: 0 };
  readonly #malformed = { count: 0, bytes: 0 };

  constructor(allowance: number) {
    this.#allowance = allowance;
  }

  /** Takes a line's bytes, as Latin-1. Returns false if there is no room. */
  add(bytes: string, start: number, isOfForm: boolean, linesBefore: number): boolean {
    const kind = isOfForm ? this.#ofForm : this.#malformed;
    const most = isOfForm
      ? Math.min(MAX_LINES_OF_FORM, linesBefore * MAX_SHARE_OF_FORM)
      : MAX_BAD_ROWS;
    if (kind.count >= FREE_LINES + Math.min(this.#allowance, most) || kind.bytes >= MAX_BYTES)
      return false;
    kind.count++;
    kind.bytes += bytes.length;
    this.lines.push({
      start,
      end: start + bytes.length,
      text: String(Buffer.from(bytes, 'latin1')),
    });
    return true;
  }
}
