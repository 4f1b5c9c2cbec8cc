import { closest, distance } from 'fastest-levenshtein';

const MAX_QUOTED_LENGTH = 60;

/** A user's value as a message shows it: quoted, escaped and short. */
export const quoted = (text: string): string =>
  JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);

const MAX_SLIPS = 2;

/** A word cut short is many edits away from the name that was meant. */
function nearestName(wrong: string, valid: readonly string[]): string {
  const nearest = closest(wrong, valid);
  const longer = valid.filter((name) => name.toLowerCase().includes(wrong.toLowerCase()));
  const isSlip = distance(wrong, nearest) <= MAX_SLIPS;
  return isSlip || longer.length === 0 ? nearest : closest(wrong, longer);
}

/** A sentence, with a space before it, that offers the valid name nearest to a wrong one. */
export const didYouMean = (wrong: string, valid: readonly string[]): string =>
  valid.length === 0
    ? ''
    : ` Did you mean ${nearestName(wrong.slice(0, MAX_QUOTED_LENGTH), valid)}?`;

/** Like 1,234,567. The first call of toLocaleString would cost a command 10 ms. */
export const withCommas = (count: number): string =>
  String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',');

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${withCommas(count)} ${count === 1 ? noun : plural}`;

/** A URL without its user, password and query, which may hold secrets. */
export const withoutSecrets = (url: string): string =>
  url.replace(/\/\/.*@/, '//').replace(/\?.*/, '');

export const withFullStop = (text: string): string => text.replace(/[^.?]$/, '$&.');
