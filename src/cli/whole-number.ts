import { InvalidArgumentError } from 'commander';

/** Parses an option's value. Both limits are included. */
export const wholeNumber =
  (least: number, most?: number) =>
  (text: string): number => {
    const number = /^\d{1,15}$/.test(text) ? Number(text) : Number.NaN;
    if (number >= least && number <= (most ?? Infinity)) return number;
    const range = most === undefined ? `, ${least} or more` : ` from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number${range}.`);
  };
