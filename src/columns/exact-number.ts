import type { ByteWriter } from '../bytes/byte-writer.js';
import { MAX_PRECISION } from './column-type.js';

/** The most that a Buffer reads into a number, or writes from one. */
export const SHORT_DECIMAL_BYTES = 6;
/** So many digits are worked out in 32 bits. */
export const LOW_DIGITS = 9;
/** Those that a double holds exactly. */
export const POWERS_OF_TEN: readonly number[] = Array.from({ length: 23 }, (_, power) =>
  Number(`1e${power}`),
);
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;

export const NUMBER_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** A number's text times 10^scale; undefined unless that is whole and has at most 38 digits. */
export function parseScaled(text: string, scale: number): bigint | undefined {
  const match = NUMBER_TEXT.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = match;
  const digits = (whole + fraction).replace(/^0+/, '');
  if (digits === '') return 0n;
  const length = digits.length + Number(exponent) + scale - fraction.length;
  if (length < 1 || length > MAX_PRECISION || /[1-9]/.test(digits.slice(length))) return undefined;
  return BigInt(sign + digits.slice(0, length).padEnd(length, '0'));
}

export function formatScaled(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** As `formatScaled`, for a safe integer and a scale up to `LOW_DIGITS`. It makes no string, which would take most of the time. */
export function writeScaled(unscaled: number, scale: number, out: ByteWriter): void {
  if (unscaled < 0) out.byte(MINUS);
  const size = Math.abs(unscaled);
  const lowDigits = scale || (size >= 2 ** 31 ? LOW_DIGITS : 0);
  const unit = POWERS_OF_TEN[lowDigits]!;
  const high = Math.floor(size / unit);
  out.digits(high);
  if (scale > 0) out.byte(POINT);
  out.reserve(lowDigits);
  const { bytes, length } = out;
  let low = (size - high * unit) | 0;
  for (let at = length + lowDigits; at > length; low = (low / 10) | 0)
    bytes[--at] = ZERO + (low % 10);
  out.length += lowDigits;
}

export function writeWhole(value: number | bigint, out: ByteWriter): void {
  if (typeof value === 'number') writeScaled(value, 0, out);
  else out.ascii(String(value));
}

/** Big-endian and as short as can be, as Avro stores a decimal. */
export function toTwosComplement(value: bigint): Buffer {
  const size = ((value < 0n ? ~value : value).toString(2).length >> 3) + 1;
  const hex = BigInt.asUintN(size * 8, value).toString(16);
  return Buffer.from(hex.padStart(size * 2, '0'), 'hex');
}

/** As `toTwosComplement`, for a number that fits `SHORT_DECIMAL_BYTES`. */
export function writeTwosComplement(value: number, out: ByteWriter): void {
  let size = 1;
  for (let limit = 0x80; value >= limit || value < -limit; limit *= 0x100) size++;
  out.reserve(size);
  out.length = out.bytes.writeIntBE(value, out.length, size);
}

export const fromTwosComplement = (bytes: Buffer, start: number, end: number): bigint =>
  BigInt.asIntN((end - start) * 8, BigInt(`0x0${bytes.toString('hex', start, end)}`));
