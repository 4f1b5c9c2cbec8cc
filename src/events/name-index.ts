import { equalBytes, hashBytes } from '../bytes/byte-runs.js';
import type { JsonScanner } from './json-scanner.js';

/** Small enough for V8 to keep as an integer. */
const hashOf = (bytes: Buffer, start: number, end: number): number =>
  hashBytes(bytes, start, end, 0) >>> 2;

/** Numbers names, and finds a scanner's last name among them, nearly always with no string made. */
export class NameIndex {
  readonly #names: Buffer[] = [];
  readonly #byHash = new Map<number, number>();
  readonly #byText = new Map<string, number>();

  /** It gets the next number, from 0. */
  add(name: string): void {
    const bytes = Buffer.from(name);
    this.#byHash.set(hashOf(bytes, 0, bytes.length), this.#names.length);
    this.#byText.set(name, this.#names.length);
    this.#names.push(bytes);
  }

  /** Whether the scanner's last name has this number. False also for one that has escapes. */
  matches(index: number, { bytes, start, end, escaped }: JsonScanner): boolean {
    if (escaped || index >= this.#names.length) return false;
    const name = this.#names[index]!;
    return equalBytes(bytes, start, end, name, 0, name.length);
  }

  /** -1 for any other name. */
  numberOf(scanner: JsonScanner): number {
    if (!scanner.escaped) {
      const guess = this.#byHash.get(hashOf(scanner.bytes, scanner.start, scanner.end));
      if (guess === undefined) return -1;
      if (this.matches(guess, scanner)) return guess;
    }
    return this.#byText.get(scanner.text()) ?? -1;
  }
}
