/** An expected failure. Its message names the place, the cause and the remedy, and needs no stack. */
export class LakeweirError extends Error {
  override readonly name: string = this.constructor.name;
}

/** The command line was wrong. */
export class UsageError extends LakeweirError {}

/** One record or value can't be used. A retry would fail the same way. */
export class BadDataError extends LakeweirError {}

/** A broker, registry or database is away. The work is retried, never dead-lettered. */
export class OutageError extends LakeweirError {}

export const newerFormat = (what: string): LakeweirError =>
  new LakeweirError(`${what} was written by a newer Lakeweir. Upgrade to open it.`);

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

/** The `code` of a system or PostgreSQL error. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error ? String(error.code) : undefined;

/** A failed system call. Its message names its own cause. */
export const isSystemError = (error: unknown): error is NodeJS.ErrnoException =>
  error instanceof Error && 'syscall' in error;

/** Anything else is a bug, and needs its stack. */
export const isExpected = (error: unknown): error is Error =>
  error instanceof LakeweirError || isSystemError(error);
