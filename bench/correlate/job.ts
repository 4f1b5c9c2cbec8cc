import type { Workload } from './workload.js';

/** How many writes bring a row's columns. */
export const WRITES_PER_KEY = 4;

/** How many keys get all their columns, and how many of them wait at a time. */
export interface Load {
  readonly keys: number;
  readonly pending: number;
  /** Writes a second, where they are paced. */
  readonly rate?: number;
}

/** One side's run of one case. */
export interface Job {
  /** Unique to the run, and the start of each of its topics' names. */
  readonly name: string;
  readonly input: string;
  readonly output: string;
  readonly brokers: readonly string[];
  readonly registry: string;
  readonly writeSchemaId: number;
  readonly tupleSchemaId: number;
  readonly workload: Workload;
  readonly warmUp: Load;
  readonly timed: Load;
  /** For the side's own files. */
  readonly folder: string;
}
