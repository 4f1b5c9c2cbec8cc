import { CronPattern } from 'croner';
import { z } from 'zod';

function isCronPattern(text: string): boolean {
  try {
    return new CronPattern(text) !== undefined;
  } catch {
    return false;
  }
}

export const cronPattern = z
  .string()
  .refine(isCronPattern, 'A schedule has five cron fields, like "0 2 * * *" for 02:00 each day.');
