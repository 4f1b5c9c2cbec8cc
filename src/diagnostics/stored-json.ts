import type { z } from 'zod';
import { LakeweirError, newerFormat } from './errors.js';

export const damaged = (what: string): LakeweirError =>
  new LakeweirError(
    `${what} is damaged, or something other than Lakeweir wrote to it. Restore it from a backup.`,
  );

/** Reads JSON that Lakeweir stored. With a `version`, JSON that has a higher one is refused as newer. */
export function parseStored<Value>(
  bytes: Buffer | string | null,
  what: string,
  schema: z.ZodType<Value>,
  version = Number.POSITIVE_INFINITY,
): Value {
  let stored: { version?: unknown } | null;
  try {
    stored = JSON.parse(String(bytes));
  } catch {
    throw damaged(what);
  }
  if (typeof stored?.version === 'number' && stored.version > version) throw newerFormat(what);
  const { success, data } = schema.safeParse(stored);
  if (!success) throw damaged(what);
  return data;
}
