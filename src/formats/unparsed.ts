/** A shorter start of a row is tried again with each piece. */
const LONG_ROW = 2 ** 16;

/** The text that a parser has been given, but has made no rows of yet. */
export class Unparsed {
  #text = '';
  #triedLength = 0;

  /** All of the text with a further piece, or undefined while a long row waits for more. Call `keep` next. */
  with(piece: string, isLast: boolean): string | undefined {
    this.#text += piece;
    // Trying a long row again after each piece would take quadratic time.
    const waits = this.#triedLength > LONG_ROW && this.#text.length < 2 * this.#triedLength;
    return waits && !isLast ? undefined : this.#text;
  }

  keep(rest: string): void {
    this.#text = rest;
    this.#triedLength = rest.length;
  }
}
