import { NO_BYTES } from '../bytes/byte-reader.js';
import { checkUtf8, equalBytes, plainTextEnd } from '../bytes/byte-runs.js';
import { MAX_TAIL_DIGITS, nearestDouble } from '../columns/nearest-double.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { ValueKind } from './row-shape.js';

const code = (character: string): number => character.charCodeAt(0);
const QUOTE = code('"');
const BACKSLASH = code('\\');
const ZERO = code('0');
const MINUS = code('-');
const PLUS = code('+');
const POINT = code('.');
const OPEN_OBJECT = code('{');
const CLOSE_OBJECT = code('}');
const COLON = code(':');
const COMMA = code(',');
const OPEN_LIST = code('[');
const CLOSE_LIST = code(']');
const LITERALS = ['true', 'false', 'null'];
const SMALL_E = code('e');
const CAPITAL_E = code('E');
/** The least number of 15 digits. */
const FULL_HEAD = 1e14;
/** With more, a number may be small enough to print with an exponent. */
const PLAIN_DECIMALS = 6;

/**
 * Finds JSON values in bytes. JSON.parse would round long numbers before a column could check
 * them, and builds objects that nothing here needs.
 */
export class JsonScanner {
  bytes: Buffer = NO_BYTES;
  /** The last name's or value's bytes; a string's without its quotes. */
  start = 0;
  end = 0;
  /** The last string had escapes, so its bytes are not its text. */
  escaped = false;
  /** The last number as the nearest double, where that is quick to find; else NaN. */
  plainNumber = 0;
  /** It had over 15 digits, so it may be whole though its text is not. */
  isRounded = false;
  /** No white space, escape or number so far is other than `JSON.stringify` would have it. */
  isTerse = true;

  #head = 0;
  #tail = 0;
  #tailDigits = 0;
  #origin = 0;
  #at = 0;
  #limit = 0;
  #isFirst = true;

  /** Starts on bytes that must be one object. Returns where its brace is. */
  open(bytes: Buffer, start: number, end: number): number {
    this.#start(bytes, start, end);
    this.#expect(OPEN_OBJECT);
    return this.#at - 1;
  }

  /** Starts on an object or a list, and returns whether it is a list. */
  openNested(bytes: Buffer, start: number, end: number): boolean {
    this.#start(bytes, start, end);
    if (this.#take(OPEN_LIST)) return true;
    this.#expect(OPEN_OBJECT);
    return false;
  }

  /** Finds the next field's name, after which `value` must be called. False at the object's end. */
  nextField(): boolean {
    if (!this.#nextBefore(CLOSE_OBJECT)) return false;
    this.#name();
    return true;
  }

  /** As `nextField`, but only if the next bytes are this label: a comma, a quoted name and a colon. */
  takeLabel(label: Buffer): boolean {
    const from = this.#isFirst ? 1 : 0;
    const end = this.#at + label.length - from;
    if (end > this.#limit || !equalBytes(this.bytes, this.#at, end, label, from, label.length))
      return false;
    this.#at = end;
    this.#isFirst = false;
    return true;
  }

  /** Whether the list has another item, for which `value` must be called. */
  nextItem(): boolean {
    return this.#nextBefore(CLOSE_LIST);
  }

  value(): ValueKind | 'null' {
    const first = this.#peek();
    if (first === QUOTE) return this.#string();
    if (first === MINUS || (first >= ZERO && first <= ZERO + 9)) return this.#number();
    if (first === OPEN_OBJECT || first === OPEN_LIST) return this.#nested();
    const literal = LITERALS.find((each) => code(each) === first) ?? '';
    this.start = this.#at;
    this.end = Math.min(this.#at + literal.length, this.#limit);
    this.escaped = false;
    if (literal === '' || !this.#spells(literal)) throw this.#broken('expected a value');
    this.#at = this.end;
    return literal === 'null' ? 'null' : 'boolean';
  }

  /** The last name's or value's text. */
  text(): string {
    const raw = this.bytes.toString('utf8', this.start, this.end);
    return this.escaped ? (this.#parse(`"${raw}"`) as string) : raw;
  }

  #start(bytes: Buffer, start: number, end: number): void {
    this.bytes = bytes;
    this.#origin = start;
    this.#limit = end;
    const hasByteOrderMark =
      bytes[start] === 0xef && end - start > 3 && bytes.readUintBE(start, 3) === 0xefbbbf;
    this.#at = hasByteOrderMark ? start + 3 : start;
    this.#isFirst = true;
    this.isTerse = !hasByteOrderMark;
  }

  #nextBefore(closing: number): boolean {
    if (this.#take(closing)) {
      if (this.#peek() >= 0) throw this.#broken('expected the end');
      return false;
    }
    if (!this.#isFirst) this.#expect(COMMA);
    this.#isFirst = false;
    return true;
  }

  #take(punctuation: number): boolean {
    if (this.#peek() !== punctuation) return false;
    this.#at++;
    return true;
  }

  #expect(punctuation: number): void {
    if (!this.#take(punctuation))
      throw this.#broken(`expected ${String.fromCharCode(punctuation)}`);
  }

  #string(): 'string' {
    this.#expect(QUOTE);
    const bytes = this.bytes;
    let at = plainTextEnd(bytes, this.#at, this.#limit);
    let seenBits = 0;
    this.escaped = false;
    for (const limit = this.#limit; at < limit; at++) {
      const byte = bytes[at]!;
      if (byte === QUOTE || byte < 0x20) break;
      seenBits |= byte;
      if (byte === BACKSLASH) {
        this.escaped = true;
        this.isTerse = false;
        at++;
      }
    }
    this.start = this.#at;
    this.end = this.#at = at;
    if (at >= this.#limit || bytes[at] !== QUOTE) throw this.#broken('a string is not closed');
    if (seenBits >= 0x80) checkUtf8(bytes, this.start, at);
    // Parsing checks the escapes, also in a value that nobody asks for.
    if (this.escaped) this.text();
    this.#at++;
    return 'string';
  }

  #spells(literal: string): boolean {
    let index = 0;
    while (
      this.start + index < this.end &&
      this.bytes[this.start + index] === literal.charCodeAt(index)
    )
      index++;
    return index === literal.length;
  }

  #number(): 'number' {
    this.start = this.#at;
    this.escaped = false;
    const negative = this.#takeByte(MINUS);
    this.#head = this.#tail = this.#tailDigits = 0;
    if (!this.#takeByte(ZERO)) this.#digits();
    const fractionDigits = this.#takeByte(POINT) ? this.#digits() : 0;
    const size = nearestDouble(this.#head, this.#tail, this.#tailDigits, fractionDigits);
    this.isRounded = this.#tailDigits > 0;
    const hasExponent = this.#takeByte(SMALL_E) || this.#takeByte(CAPITAL_E);
    if (hasExponent) {
      if (!this.#takeByte(MINUS)) this.#takeByte(PLUS);
      this.#digits();
    }
    this.plainNumber = hasExponent ? Number.NaN : negative ? -size : size;
    const hasSpareZero =
      fractionDigits > 0 ? this.bytes[this.#at - 1] === ZERO : negative && size === 0;
    if (hasExponent || hasSpareZero || this.isRounded || fractionDigits > PLAIN_DECIMALS)
      this.isTerse = false;
    this.end = this.#at;
    return 'number';
  }

  /** Passes over one or more digits. They join the head while that is exact, and then the tail. */
  #digits(): number {
    const { bytes } = this;
    const limit = this.#limit;
    const start = this.#at;
    let at = start;
    let head = this.#head;
    for (; at < limit; at++) {
      const digit = bytes[at]! - ZERO;
      if (digit < 0 || digit > 9) break;
      if (head < FULL_HEAD) head = head * 10 + digit;
      else if (++this.#tailDigits <= MAX_TAIL_DIGITS) this.#tail = this.#tail * 10 + digit;
    }
    if (at === start) throw this.#broken('expected a digit');
    this.#at = at;
    this.#head = head;
    return at - start;
  }

  /** Checks all that it passes over. It keeps its own stack, as the nesting may be deeper than the engine's. */
  #nested(): 'list' | 'object' {
    const start = this.#at;
    const closings: number[] = [];
    for (;;) {
      const first = this.#peek();
      let isFirst = first === OPEN_OBJECT || first === OPEN_LIST;
      if (isFirst) {
        closings.push(first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_LIST);
        this.#at++;
      } else {
        this.value();
      }
      for (; closings.length > 0 && this.#take(closings.at(-1)!); isFirst = false) closings.pop();
      if (closings.length === 0) break;
      if (this.#peek() < 0) throw this.#broken('a bracket is not closed');
      if (!isFirst) this.#expect(COMMA);
      if (closings.at(-1) === CLOSE_OBJECT) this.#name();
    }
    this.start = start;
    this.end = this.#at;
    this.escaped = false;
    return this.bytes[start] === OPEN_LIST ? 'list' : 'object';
  }

  #name(): void {
    this.#string();
    this.#expect(COLON);
  }

  #parse(json: string): unknown {
    try {
      return JSON.parse(json);
    } catch {
      throw this.#broken('a value is malformed');
    }
  }

  #takeByte(byte: number): boolean {
    if (this.#at >= this.#limit || this.bytes[this.#at] !== byte) return false;
    this.#at++;
    return true;
  }

  /** The next byte that is not white space; -1 at the end. */
  #peek(): number {
    for (; this.#at < this.#limit; this.#at++) {
      const byte = this.bytes[this.#at]!;
      if (byte > 0x20) return byte;
      if (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) return byte;
      this.isTerse = false;
    }
    return -1;
  }

  #broken(cause: string): BadDataError {
    return new BadDataError(`not a JSON object: ${cause} at byte ${this.#at - this.#origin + 1}`);
  }
}
