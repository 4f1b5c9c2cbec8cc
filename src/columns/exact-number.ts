import { MAX_PRECISION } from './column-type.js';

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

/** Big-endian and as short as can be, as Avro stores a decimal. */
export function toTwosComplement(value: bigint): Buffer {
  const size = ((value < 0n ? ~value : value).toString(2).length >> 3) + 1;
  const hex = BigInt.asUintN(size * 8, value).toString(16);
  return Buffer.from(hex.padStart(size * 2, '0'), 'hex');
}

export const fromTwosComplement = (bytes: Buffer, start: number, end: number): bigint =>
  BigInt.asIntN((end - start) * 8, BigInt(`0x0${bytes.toString('hex', start, end)}`));
