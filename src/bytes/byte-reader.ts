import { BadDataError } from '../diagnostics/errors.js';
import { checkUtf8 } from './byte-runs.js';

export const NO_BYTES: Buffer = Buffer.alloc(0);

const endsEarly = (): BadDataError => new BadDataError('the data ends early');

/** Reads what a `ByteWriter` wrote, and never past `end`. */
export class ByteReader {
  bytes: Buffer = NO_BYTES;
  at = 0;
  end = 0;

  open(bytes: Buffer, start = 0, end = bytes.length): this {
    // Storing a young object in an old one costs a call to the collector.
    if (bytes !== this.bytes) this.bytes = bytes;
    this.at = start;
    this.end = end;
    return this;
  }

  /** Passes over bytes, and returns where they start. */
  skip(count: number): number {
    const start = this.at;
    if (count < 0 || count > this.end - start) throw endsEarly();
    this.at = start + count;
    return start;
  }

  byte(): number {
    if (this.at >= this.end) throw endsEarly();
    return this.bytes[this.at++]!;
  }

  /** A varint that a number holds exactly. */
  varint(): number {
    const { bytes, at, end } = this;
    // Most are lengths and tags, of one byte or two.
    const first = at < end ? bytes[at]! : 0x80;
    if (first < 0x80) {
      this.at = at + 1;
      return (first >> 1) ^ -(first & 1);
    }
    const second = at + 1 < end ? bytes[at + 1]! : 0x80;
    if (second < 0x80) {
      this.at = at + 2;
      return (((first & 0x7f) >> 1) | (second << 6)) ^ -(first & 1);
    }
    return this.#longerVarint();
  }

  /** A 64-bit varint: a bigint only where a number would round. */
  long(): number | bigint {
    const { bytes, end } = this;
    let at = this.at;
    let low = 0;
    for (let shift = 0; shift < 28 && at < end; shift += 7) {
      const byte = bytes[at++]!;
      low |= (byte & 0x7f) << shift;
      if (byte >= 0x80) continue;
      this.at = at;
      return (low >> 1) ^ -(low & 1);
    }
    let high = 0;
    for (let shift = 0; shift < 28 && at < end; shift += 7) {
      const byte = bytes[at++]!;
      high |= (byte & 0x7f) << shift;
      if (byte >= 0x80) continue;
      // A number holds 53 bits, and the sign takes one of these.
      if (high >= 2 ** 25) break;
      this.at = at;
      const half = high * 2 ** 27 + (low >> 1);
      return low & 1 ? -half - 1 : half;
    }
    return this.#bigLong();
  }

  float(): number {
    return this.bytes.readFloatLE(this.skip(4));
  }

  double(): number {
    return this.bytes.readDoubleLE(this.skip(8));
  }

  /** Bytes after their length. */
  sized(): Buffer {
    const start = this.skip(this.varint());
    return this.bytes.subarray(start, this.at);
  }

  /** Passes over bytes after their length, which must be UTF-8, and returns where they start. */
  skipString(): number {
    const start = this.skip(this.varint());
    checkUtf8(this.bytes, start, this.at);
    return start;
  }

  #longerVarint(): number {
    const value = this.long();
    if (typeof value === 'bigint') throw new BadDataError(`${value} is out of range`);
    return value;
  }

  #bigLong(): number | bigint {
    let zigzag = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.byte();
      zigzag |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80 && zigzag < 2n ** 64n) {
        const value = (zigzag >> 1n) ^ -(zigzag & 1n);
        return Number.isSafeInteger(Number(value)) ? Number(value) : value;
      }
    }
    throw new BadDataError('a number is longer than 64 bits');
  }
}
