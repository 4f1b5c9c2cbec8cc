import { putBytes, putSized, putVarint, type View, viewOf } from './byte-runs.js';

export const MAX_VARINT_BYTES = 5;
const SHORT_TEXT = 24;
/** Within these, a number holds a value's zigzag form. */
const [LEAST_EXACT, MOST_EXACT] = [-(2n ** 52n), 2n ** 52n];

/** How many bytes `ByteWriter.varint` takes for a 32-bit value. */
export const varintSize = (value: number): number =>
  ((38 - Math.clz32((value << 1) ^ (value >> 31) || 1)) / 7) | 0;

/** A buffer that grows. Varints are zigzag, as in both Avro and Kafka's records. */
export class ByteWriter {
  bytes: Buffer;
  length = 0;
  #view: View;
  #capacity = 0;

  constructor(capacity = 256) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
    this.#view = viewOf(this.bytes);
    this.#capacity = capacity;
  }

  /** Goes on in another's buffer, as if it had written that many of its bytes. */
  adopt(bytes: Buffer, length: number): void {
    this.length = length;
    if (bytes === this.bytes) return;
    this.bytes = bytes;
    this.#view = viewOf(bytes);
    this.#capacity = bytes.length;
  }

  /** Makes room for more bytes, and gives the view to put them in. `bytes` may be another buffer afterwards. */
  reserve(count: number): View {
    if (this.length + count > this.#capacity) this.#grow(count);
    return this.#view;
  }

  byte(value: number): void {
    this.reserve(1).setUint8(this.length++, value);
  }

  varint(value: number): void {
    if ((value | 0) !== value) this.#wideVarint(value);
    else this.length = putVarint(this.reserve(MAX_VARINT_BYTES), this.length, value);
  }

  /** A whole number's decimal digits. */
  digits(value: number): void {
    const small = value & 0x7fffffff;
    if (value !== small) {
      this.ascii(String(value));
      return;
    }
    let count = 1;
    for (let rest = small; rest >= 10; rest = (rest / 10) | 0) count++;
    this.reserve(count);
    this.length += count;
    const bytes = this.bytes;
    for (let at = this.length, rest = small; count > 0; count--, rest = (rest / 10) | 0) {
      bytes[--at] = 0x30 + (rest % 10);
    }
  }

  bigVarint(value: bigint): void {
    if (value > LEAST_EXACT && value < MOST_EXACT) {
      this.varint(Number(value));
      return;
    }
    let rest = (value << 1n) ^ (value >> 63n);
    for (; rest > 0x7fn; rest >>= 7n) this.byte(Number(rest & 0x7fn) | 0x80);
    this.byte(Number(rest));
  }

  /** Little-endian, as in Avro. */
  double(value: number): void {
    this.reserve(8).setFloat64(this.length, value, true);
    this.length += 8;
  }

  copy(from: Buffer, start: number, end: number): void {
    this.length = putBytes(this.reserve(end - start), this.length, from, start, end);
  }

  /** For a buffer that is used once. `copy` would first make a view of it. */
  append(from: Uint8Array): void {
    this.reserve(from.length);
    this.bytes.set(from, this.length);
    this.length += from.length;
  }

  /** Bytes after their length, as an Avro string or a Kafka key. */
  sized(from: Buffer, start: number, end: number): void {
    const view = this.reserve(MAX_VARINT_BYTES + end - start);
    this.length = putSized(view, this.length, from, start, end);
  }

  ascii(text: string): void {
    this.reserve(text.length);
    const bytes = this.bytes;
    for (let index = 0; index < text.length; index++) {
      bytes[this.length + index] = text.charCodeAt(index);
    }
    this.length += text.length;
  }

  utf8(text: string): void {
    this.reserve(text.length * 3);
    const { bytes, length } = this;
    let count = 0;
    // For short ASCII, a loop beats a call into the runtime.
    if (text.length <= SHORT_TEXT) {
      for (; count < text.length && text.charCodeAt(count) < 0x80; count++)
        bytes[length + count] = text.charCodeAt(count);
    }
    this.length += count === text.length ? count : bytes.write(text, length);
  }

  /** What has been written. Valid until the writer is next changed. */
  view(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  #wideVarint(value: number): void {
    if (Math.abs(value) >= 2 ** 52) {
      this.bigVarint(BigInt(value));
      return;
    }
    // In two parts, so that the loops work on integers.
    const zigzag = value < 0 ? -2 * value - 1 : 2 * value;
    let high = (zigzag / 2 ** 28) | 0;
    const low = (zigzag - high * 2 ** 28) | 0;
    this.reserve(8);
    const bytes = this.bytes;
    let at = this.length;
    for (let shift = 0; shift < 28; shift += 7) bytes[at++] = (low >> shift) | 0x80;
    for (; high > 0x7f; high >>= 7) bytes[at++] = high | 0x80;
    bytes[at++] = high;
    this.length = at;
  }

  #grow(count: number): void {
    const grown = Buffer.allocUnsafeSlow(Math.max(this.bytes.length * 2, this.length + count));
    this.bytes.copy(grown, 0, 0, this.length);
    this.adopt(grown, this.length);
  }
}
