const short = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });
const SECONDS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

export const whole = (number: number): string => Math.round(number).toLocaleString('en-US');

export const compact = (number: number): string => short.format(number);

export const counted = (count: number, noun: string): string =>
  `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const [unit, seconds] = SECONDS.find(([, each]) => ms >= each * 1000) ?? ['s', 1];
  const amount = ms / 1000 / seconds;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${unit}`;
}

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

/** To the second, and in UTC like every time that Lakeweir prints. */
export const moment = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC`;
