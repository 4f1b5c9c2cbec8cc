/** A double's shortest text has up to 17 digits, and parsing that through a string is slow. */
import { POWERS_OF_TEN } from './exact-number.js';

export const MAX_TAIL_DIGITS = 4;

const SPLITTER = 2 ** 27 + 1;
/** Far more than the relative error of a correction. */
const DOUBT = 2 ** -30;

function upperHalf(value: number): number {
  const scaled = value * SPLITTER;
  return scaled - (scaled - value);
}

/** What the rounded product of two doubles lacks, exactly, by Dekker's method. */
function productError(one: number, other: number): number {
  const oneHigh = upperHalf(one);
  const otherHigh = upperHalf(other);
  const oneLow = one - oneHigh;
  const otherLow = other - otherHigh;
  return (
    oneHigh * otherHigh - one * other + oneHigh * otherLow + oneLow * otherHigh + oneLow * otherLow
  );
}

/**
 * The double nearest to a number whose digits are `head`, of up to 15, then `tail`. NaN where it
 * can't be sure, and for a whole number with a tail, which a column may refuse to round.
 */
export function nearestDouble(
  head: number,
  tail: number,
  tailDigits: number,
  fractionDigits: number,
): number {
  if (fractionDigits >= POWERS_OF_TEN.length) return Number.NaN;
  const divisor = POWERS_OF_TEN[fractionDigits]!;
  // Both operands are exact, so the division rounds just as parsing the text would.
  if (tailDigits === 0) return head / divisor;
  if (tailDigits > MAX_TAIL_DIGITS || fractionDigits === 0) return Number.NaN;
  const scale = POWERS_OF_TEN[tailDigits]!;
  const high = head * scale;
  const low = productError(head, scale) + tail;
  const guess = (high + low) / divisor;
  const correction = (high - guess * divisor + low - productError(guess, divisor)) / divisor;
  const nearest = guess + correction * (1 + DOUBT);
  return nearest === guess + correction * (1 - DOUBT) ? nearest : Number.NaN;
}
