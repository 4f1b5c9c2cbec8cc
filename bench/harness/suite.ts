import type { Usage } from './usage.js';

export type Side = 'lakeweir' | 'peer';

export interface SuiteOptions {
  /** Multiplies the size of the input; 1 is the size that the targets are set for. */
  readonly scale: number;
  /** The cases to run, from the suite's `cases`. */
  readonly cases: readonly string[];
  /** The sides to run. A comparison needs both. */
  readonly sides: readonly Side[];
  /** An empty folder, removed when the suite ends. */
  readonly scratch: string;
}

export interface CaseResult {
  readonly case: string;
  /** How much work each side did, such as 10,000,000 `writes`. */
  readonly count: number;
  /** What `seconds` are, such as `p99`, when they are not the time that the work took. */
  readonly measure?: string;
  readonly unit: string;
  /** The least `speedup`, the peer's seconds over Lakeweir's, that meets the goal. */
  readonly target: number;
  /** The largest share of the peer's peak memory that meets the goal. */
  readonly memoryShare?: number | undefined;
  /** What Lakeweir must stay under, whatever the peer does. With these, `target` may be 0. */
  readonly limits?: { readonly seconds?: number; readonly residentBytes?: number };
  readonly peerName: string;
  readonly lakeweir?: Usage | undefined;
  readonly peer?: Usage | undefined;
  /** Further figures, for `--json`. */
  readonly details?: Record<string, unknown>;
}

/** What `bench/<name>/suite.ts` exports as `suite`. */
export interface Suite {
  readonly cases: readonly string[];
  /** Yields each case as it ends. Throws when a side's output is wrong. */
  run(options: SuiteOptions): AsyncIterable<CaseResult>;
}
