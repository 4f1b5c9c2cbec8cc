import type { Servers } from '../harness/servers.js';
import type { CaseResult, SuiteOptions } from '../harness/suite.js';

export interface CaseOptions extends SuiteOptions {
  servers(): Promise<Servers>;
}

export type Case = (options: CaseOptions) => Promise<Omit<CaseResult, 'case'>>;

export interface Size {
  readonly count: number;
  readonly rounds: number;
  readonly isSmall: boolean;
}

/** Mostly start-up. */
const SMALL_COUNT = 1000;
const ROUNDS = 3;

/** A case on a large input, and as `NAME-small` on a small one. */
export function inBothSizes(
  name: string,
  largeCount: number,
  run: (size: Size, options: CaseOptions) => ReturnType<Case>,
): Record<string, Case> {
  const at =
    (count: number, isSmall: boolean): Case =>
    (options) =>
      run({ count: Math.ceil(count * options.scale), rounds: ROUNDS, isSmall }, options);
  return { [`${name}-small`]: at(SMALL_COUNT, true), [name]: at(largeCount, false) };
}
