/** Reads the fields of `exportedLines`, each from its place in a text of many lines. */

/** A double holds a whole number of so many digits exactly. */
const MAX_DOUBLE_DIGITS = 15;
const BACKSLASH = 0x5c;
export const MINUS = 0x2d;
export const POINT = 0x2e;
export const ZERO = 0x30;
const NINE = 0x39;
const UNESCAPED: Record<string, string> = { '\\\\': '\\', '\\t': '\t', '\\n': '\n', '\\r': '\r' };

export function fieldEnd(text: string, start: number, isLast: boolean): number {
  const end = text.indexOf(isLast ? '\n' : '\t', start);
  if (end < 0) throw new Error('An exported line has too few fields.');
  return end;
}

export const isNullAt = (text: string, start: number): boolean =>
  text.charCodeAt(start) === BACKSLASH && text[start + 1] === 'N';

export const hasEscapes = (text: string): boolean => text.includes('\\') && /\\[^N]/.test(text);

export const unescaped = (field: string): string =>
  field.replace(/\\./g, (pair) => UNESCAPED[pair]!);

/** Its text, where a number can't hold it. */
export function integerAt(text: string, start: number, end: number): number | string {
  const isNegative = text.charCodeAt(start) === MINUS;
  let value = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) {
    value = value * 10 + (text.charCodeAt(at) - ZERO);
  }
  if (value > Number.MAX_SAFE_INTEGER) return text.slice(start, end);
  return isNegative ? -value : value;
}

const doubleOf = (field: string): number =>
  field === 'inf' ? Infinity : field === '-inf' ? -Infinity : Number(field);

/** A short plain number is a quotient of two exact doubles, which division rounds as parsing does. */
export function doubleAt(text: string, start: number, end: number): number {
  if (end - start > MAX_DOUBLE_DIGITS) return doubleOf(text.slice(start, end));
  const isNegative = text.charCodeAt(start) === MINUS;
  let digits = 0;
  let divisor = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) {
    const code = text.charCodeAt(at);
    if (code > NINE) return doubleOf(text.slice(start, end));
    if (code !== POINT) digits = digits * 10 + (code - ZERO);
    divisor = code === POINT ? 1 : divisor * 10;
  }
  return (isNegative ? -digits : digits) / (divisor || 1);
}
