import { UsageError } from '../diagnostics/errors.js';
import { didYouMean, quoted } from '../diagnostics/wording.js';

/** The part of a topology that a user named. */
export function lookUp<Part>(parts: ReadonlyMap<string, Part>, noun: string, name: string): Part {
  const part = parts.get(name);
  if (part !== undefined) return part;
  throw new UsageError(
    `The topology has no ${noun} ${quoted(name)}.${didYouMean(name, [...parts.keys()])}`,
  );
}
